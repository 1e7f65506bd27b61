/* Loops whose trip counts are random. Usage: uneven_loops pair|tags
 *
 * With `pair`, rank 0 sends and rank 1 receives, and other ranks only pass the barriers. With `tags`, each rank's loop
 * sends to nobody, with a tag that counts up. */
#include <mpi.h>
#include <stdint.h>
#include <string.h>

enum { STEPS = 600 };

int main(int argc, char **argv)
{
    int rank, tag = 0, has_tags = argc > 1 && strcmp(argv[1], "tags") == 0;
    uint64_t state = 7;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        for (int trips = 8 + (int)(state >> 59); trips > 0; trips--) {
            if (has_tags)
                MPI_Send(&step, 1, MPI_INT, MPI_PROC_NULL, tag++, MPI_COMM_WORLD);
            else if (rank == 0)
                MPI_Send(&step, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
            else if (rank == 1)
                MPI_Recv(&tag, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
