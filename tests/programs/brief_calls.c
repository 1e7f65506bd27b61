/* Computes before calls that the tracer times only now and then. One site of those is slow, because of a callback.
 * Prints the seconds that the computation and the slow calls took by the program's own clock. */
#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 300, QUERIES = 50 };

static double compute(double seconds)
{
    double start = MPI_Wtime(), now = start;
    while (now < start + seconds)
        now = MPI_Wtime();
    return now - start;
}

static int delete_slowly(MPI_Datatype type, int key, void *value, void *total)
{
    (void)type, (void)key, (void)value;
    *(double *)total += compute(0.001);
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    double computing = 0, freeing = 0;
    int key, size;
    MPI_Init(&argc, &argv);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_slowly, &key, &freeing);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Datatype type;
        computing += compute(0.002);
        MPI_Type_contiguous(1 + round, MPI_INT, &type);
        for (int query = 0; query < QUERIES; query++)
            MPI_Type_size(type, &size);
        MPI_Type_set_attr(type, key, NULL);
        MPI_Type_free(&type);
    }
    printf("{\"computing\": %f, \"freeing\": %f}\n", computing, freeing);
    return MPI_Finalize();
}
