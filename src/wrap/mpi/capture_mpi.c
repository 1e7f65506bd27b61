#include "wrap/mpi/capture_mpi.h"

int64_t ask_place(struct handle *known, MPI_Comm comm)
{
    int64_t place = place_of(rank_of(comm), peers_of(comm));
    if (known != NULL)
        known->fact = place;
    return place;
}

int64_t ask_size(struct handle *known, MPI_Datatype datatype)
{
    if (known != NULL && known->fact >= 0)
        return known->fact;
    MPI_Count size = 0;
    if (datatype == MPI_DATATYPE_NULL || PMPI_Type_size_x(datatype, &size) != MPI_SUCCESS || size < 0)
        return 0;
    if (known != NULL)
        known->fact = size;
    return size;
}

int64_t encode_failure(int error)
{
    int class = MPI_ERR_UNKNOWN;
    PMPI_Error_class(error, &class);
    return named_encode(CONSTANTS(MPI_ERROR_CONSTANTS), class == MPI_SUCCESS ? MPI_ERR_UNKNOWN : class);
}
