/* Rank 0 sends many large messages through a buffer with room for one. It waits for each to leave through calls that
 * the tracer does not see, so a replay without delays fills the buffer. */
#include <mpi.h>
#include <stddef.h>

enum { BYTES = 1 << 20, MESSAGES = 100 };

int main(void)
{
    static char payload[BYTES], room[BYTES + BYTES / 2];
    MPI_Request request, persistent;
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend_init(payload, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &persistent);
    for (int i = 0; i < MESSAGES; i++) {
        if (rank == 1) {
            MPI_Recv(payload, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else if (i % 3 == 0) {
            MPI_Bsend(payload, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        } else if (i % 3 == 1) {
            MPI_Ibsend(payload, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else {
            MPI_Start(&persistent);
            MPI_Wait(&persistent, MPI_STATUS_IGNORE);
        }
        PMPI_Buffer_detach(&(void *){NULL}, &(int){0});
        PMPI_Buffer_attach(room, sizeof room);
    }
    MPI_Request_free(&persistent);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    return MPI_Finalize();
}
