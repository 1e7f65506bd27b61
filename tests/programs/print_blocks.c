/* A PMPI tool that is not Rondo, for preloading. For each buffer that is written to a file, a rank appends a line to
 * $BLOCK_LOG.RANK with the length of each block, as MPI itself unpacks the datatype. */
#include "check.h"

#include <mpi.h>
#include <string.h>

int MPI_File_write_all(MPI_File file, const void *buffer, int count, MPI_Datatype type, MPI_Status *status)
{
    int rank, size, position = 0;
    MPI_Aint start, extent;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Type_size(type, &size);
    PMPI_Type_get_true_extent(type, &start, &extent);
    char path[4096], *ones = malloc((size_t)size), *memory = calloc((size_t)extent + 1, 1);
    snprintf(path, sizeof path, "%s.%02d", getenv("BLOCK_LOG"), rank);
    FILE *log = fopen(path, "a");
    CHECK(log != NULL && ones != NULL && memory != NULL);
    PMPI_Unpack(memset(ones, 1, (size_t)size), size, &position, memory - start, 1, type, MPI_COMM_SELF);
    for (MPI_Aint at = 0; at < extent; at += (MPI_Aint)strlen(memory + at) + 1)
        if (memory[at] != 0)
            fprintf(log, "%zu ", strlen(memory + at));
    CHECK(fputc('\n', log) != EOF && fclose(log) == 0);
    free(ones);
    free(memory);
    return PMPI_File_write_all(file, buffer, count, type, status);
}
