/* Sends round a communicator whose ranks are the world's in reverse, with a derived type and a persistent request.
 * World rank r sends 5 messages of 48 bytes, and then 3 of 8, to world rank r - 1. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, size;
    double out[6] = {0}, in[6];
    MPI_Comm reversed;
    MPI_Datatype triple;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_rank(reversed, &rank);
    MPI_Type_contiguous(3, MPI_DOUBLE, &triple);
    MPI_Type_commit(&triple);
    for (int i = 0; i < 5; i++) {
        MPI_Irecv(in, 2, triple, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &requests[0]);
        MPI_Send(out, 2, triple, (rank + 1) % size, i, reversed);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    MPI_Recv_init(in, 1, MPI_DOUBLE, (rank + size - 1) % size, 9, reversed, &requests[0]);
    MPI_Send_init(out, 1, MPI_DOUBLE, (rank + 1) % size, 9, reversed, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Finalize();
    return 0;
}
