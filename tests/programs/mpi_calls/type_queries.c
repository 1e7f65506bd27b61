/* Looking into datatypes, external packing, and the constructors that MPI has dropped. */
#include "calls.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void call_contents(MPI_Datatype type)
{
    MPI_Datatype inner;
    MPI_Aint addresses[4];
    int combiner;
#if defined LARGE && MPI_VERSION >= 4
    MPI_Count counts[4];
    CALL(MPI_Type_get_envelope_c, type, counts, counts + 1, counts + 2, counts + 3, &combiner);
    CALL(MPI_Type_get_contents_c, type, 4, 4, 4, 1, received, addresses, counts, &inner);
#else
    CALL(MPI_Type_get_envelope, type, received, received + 1, received + 2, &combiner);
    CALL(MPI_Type_get_contents, type, 4, 4, 1, received, addresses, &inner);
#endif
    CALL(MPI_Type_free, &inner);
}

static void call_old_constructors(void)
{
    MPI_Datatype vector, indexed, record;
    MPI_Aint bound;
    REMOVED(MPI_Address, MPI_Get_address, sent, &bound);
    REMOVED(MPI_Type_hvector, MPI_Type_create_hvector, 2, 1, 16, MPI_INT, &vector);
    REMOVED(MPI_Type_hindexed, MPI_Type_create_hindexed, 1, (int[]){2}, (MPI_Aint[]){8}, vector, &indexed);
    REMOVED(MPI_Type_struct, MPI_Type_create_struct, 1, (int[]){1}, (MPI_Aint[]){4}, &indexed, &record);
#ifndef MPI_ABI_VERSION
    CALL(MPI_Type_extent, record, &bound);
    CALL(MPI_Type_lb, record, &bound);
    CALL(MPI_Type_ub, record, &bound);
#endif
    call_contents(record);
    CALL(MPI_Type_free, &record);
    CALL(MPI_Type_free, &indexed);
    CALL(MPI_Type_free, &vector);
}

void call_type_queries(void)
{
    MPI_Datatype type;
    char name[MPI_MAX_OBJECT_NAME];
    byte_count size, position = 0;
    int length;
    SIZED(MPI_Pack_external_size, "external32", 3, MPI_INT, &size);
    SIZED(MPI_Pack_external, "external32", sent, 3, MPI_INT, received, size, &position);
    position = 0;
    SIZED(MPI_Unpack_external, "external32", received, size, &position, sent, 3, MPI_INT);
    CALL(MPI_Type_create_f90_integer, 5, &type);
    CALL(MPI_Type_create_f90_complex, 6, MPI_UNDEFINED, &type);
    CALL(MPI_Type_create_f90_real, 6, MPI_UNDEFINED, &type);
    CALL(MPI_Type_set_name, type, "single");
    CALL(MPI_Type_get_name, type, name, &length);
    CALL(MPI_Type_match_size, MPI_TYPECLASS_REAL, 8, &type);
    call_old_constructors();
}
