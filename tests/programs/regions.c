/* Nested regions and MPI_Pcontrol, around a barrier to which rank 0 comes late. */
#include <mpi.h>
#include <rondo/region.h>
#include <unistd.h>
int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    rondo_region_begin("solve");
    usleep(rank == 0 ? 200000 : 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(2);
    return rondo_region_end("solve") | (rondo_region_end(NULL) != -1) | MPI_Finalize();
}
