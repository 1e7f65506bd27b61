/* runs_command [COMMAND]: an MPI program whose ranks each give their argument to system(). */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int status = argc > 1 ? system(argv[1]) : 0; /* NOLINT(cert-env33-c): that is its purpose */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status != 0;
}
