#include "replay/mpi/large_count_workaround.h"

#if MPI_VERSION >= 4

/* A constructor's arguments. The sizes, counts and displacements are in `large` if it was a large-count one. */
struct contents {
    int combiner;
    MPI_Count int_count, address_count, large_count, type_count;
    int *ints;
    MPI_Aint *addresses;
    MPI_Count *large;
    MPI_Datatype *types;
};

static struct contents envelope_of(MPI_Datatype datatype)
{
    struct contents of = {.combiner = MPI_COMBINER_NAMED};
    PMPI_Type_get_envelope_c(datatype, &of.int_count, &of.address_count, &of.large_count, &of.type_count, &of.combiner);
    return of;
}

static void release(MPI_Datatype *datatype)
{
    struct contents of = envelope_of(*datatype);
    if (of.type_count > 0 || of.large_count > 0)
        PMPI_Type_free(datatype);
}

static MPI_Aint extent_of(MPI_Datatype datatype)
{
    MPI_Aint bound, extent = 0;
    PMPI_Type_get_extent(datatype, &bound, &extent);
    return extent;
}

/* Returns a vector of `count` items, even if that exceeds INT_MAX. */
static MPI_Datatype repeated(MPI_Count count, MPI_Aint stride, MPI_Datatype item)
{
    enum { PIECE = 1 << 30 };
    MPI_Datatype piece, parts[2], whole;
    /* Prefer a contiguous type, since MPI-IO keeps a list entry for each block of a vector. */
    if (count <= INT_MAX && stride == extent_of(item) && PMPI_Type_contiguous((int)count, item, &whole) == MPI_SUCCESS)
        return whole;
    if (count <= INT_MAX) {
        PMPI_Type_create_hvector((int)count, 1, stride, item, &whole);
        return whole;
    }
    piece = repeated(PIECE, stride, item);
    parts[1] = repeated(count % PIECE, stride, item);
    PMPI_Type_create_hvector((int)(count / PIECE), 1, stride * PIECE, piece, &parts[0]);
    PMPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, count / PIECE * PIECE * stride}, parts, &whole);
    PMPI_Type_free(&piece);
    PMPI_Type_free(&parts[0]);
    PMPI_Type_free(&parts[1]);
    return whole;
}

static MPI_Datatype vector_of(MPI_Count count, MPI_Count length, MPI_Aint stride, MPI_Datatype item)
{
    MPI_Datatype block = repeated(length, extent_of(item), item), vector = repeated(count, stride, block);
    PMPI_Type_free(&block);
    return vector;
}

/* The arguments of the indexed and struct constructors, in either form. */
struct blocks {
    const struct contents *of;
    size_t count;
    bool has_one_length, has_one_type, counts_items;
};

static MPI_Datatype blocks_of(struct replay *replay, struct blocks blocks)
{
    const struct contents *of = blocks.of;
    size_t first_place = 1 + (blocks.has_one_length ? 1 : blocks.count);
    int *lengths = ARENA_NEW(&replay->call_arena, int, blocks.count);
    MPI_Aint *places = ARENA_NEW(&replay->call_arena, MPI_Aint, blocks.count);
    MPI_Datatype *types = ARENA_NEW(&replay->call_arena, MPI_Datatype, blocks.count), whole;
    MPI_Aint unit = blocks.counts_items ? extent_of(of->types[0]) : 1;
    bool is_uniform = blocks.has_one_type;
    for (size_t i = 0; i < blocks.count; i++) {
        size_t at = 1 + (blocks.has_one_length ? 0 : i);
        MPI_Count length = of->large_count > 0 ? of->large[at] : of->ints[at];
        MPI_Datatype item = of->types[blocks.has_one_type ? 0 : i];
        places[i] = unit * (of->large_count > 0   ? of->large[first_place + i]
                            : blocks.counts_items ? of->ints[first_place + i]
                                                  : of->addresses[i]);
        lengths[i] = length > INT_MAX ? 1 : (int)length;
        types[i] = length > INT_MAX ? repeated(length, extent_of(item), item) : item;
        is_uniform &= length <= INT_MAX;
    }
    if (is_uniform)
        PMPI_Type_create_hindexed((int)blocks.count, lengths, places, of->types[0], &whole);
    else
        PMPI_Type_create_struct((int)blocks.count, lengths, places, types, &whole);
    for (size_t i = 0; i < blocks.count; i++)
        if (types[i] != of->types[blocks.has_one_type ? 0 : i])
            PMPI_Type_free(&types[i]);
    return whole;
}

static MPI_Count number_at(const struct contents *of, size_t large, size_t plain)
{
    return of->large_count > 0 ? of->large[large] : of->ints[plain];
}

static MPI_Datatype subarray_of(const struct contents *of)
{
    size_t dimensions = (size_t)of->ints[0];
    bool is_c_order = of->ints[of->int_count - 1] == MPI_ORDER_C;
    MPI_Aint stride = extent_of(of->types[0]), start = 0;
    MPI_Datatype inner, placed;
    PMPI_Type_dup(of->types[0], &inner);
    for (size_t i = 0; i < dimensions; i++) {
        size_t size = is_c_order ? dimensions - 1 - i : i, length = size + dimensions, first = length + dimensions;
        MPI_Datatype outer = repeated(number_at(of, length, 1 + length), stride, inner);
        PMPI_Type_free(&inner);
        inner = outer;
        start += number_at(of, first, 1 + first) * stride;
        stride *= number_at(of, size, 1 + size);
    }
    PMPI_Type_create_hindexed(1, &(int){1}, &start, inner, &placed);
    PMPI_Type_free(&inner);
    return placed;
}

static MPI_Datatype darray_of(struct replay *replay, const struct contents *of)
{
    enum { SIZE, RANK, DIMENSIONS, ARRAYS };
    size_t dimensions = (size_t)of->ints[DIMENSIONS];
    int *sizes = ARENA_NEW(&replay->call_arena, int, dimensions);
    const int *rest = of->ints + ARRAYS + (of->large_count > 0 ? 0 : dimensions);
    MPI_Datatype whole = MPI_DATATYPE_NULL;
    for (size_t i = 0; i < dimensions; i++) {
        if (number_at(of, i, ARRAYS + i) > INT_MAX)
            return whole;
        sizes[i] = (int)number_at(of, i, ARRAYS + i);
    }
    PMPI_Type_create_darray(of->ints[SIZE], of->ints[RANK], (int)dimensions, sizes, rest, rest + dimensions,
                            rest + 2 * dimensions, rest[3 * dimensions], of->types[0], &whole);
    return whole;
}

/* Returns a plain type that names the same bytes. Its lower bound and extent may differ. */
static MPI_Datatype rebuild(struct replay *replay, const struct contents *of)
{
    MPI_Datatype item = of->type_count > 0 ? of->types[0] : MPI_BYTE;
    struct blocks blocks = {of, .has_one_type = of->combiner != MPI_COMBINER_STRUCT};
    switch (of->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        return repeated(1, 0, item);
    case MPI_COMBINER_CONTIGUOUS:
        return repeated(number_at(of, 0, 0), extent_of(item), item);
    case MPI_COMBINER_VECTOR:
        return vector_of(number_at(of, 0, 0), number_at(of, 1, 1), number_at(of, 2, 2) * extent_of(item), item);
    case MPI_COMBINER_HVECTOR:
        return vector_of(number_at(of, 0, 0), number_at(of, 1, 1),
                         of->large_count > 0 ? of->large[2] : of->addresses[0], item);
    case MPI_COMBINER_SUBARRAY:
        return subarray_of(of);
    case MPI_COMBINER_DARRAY:
        return darray_of(replay, of);
    default:
        blocks.count = (size_t)number_at(of, 0, 0);
        blocks.has_one_length =
            of->combiner == MPI_COMBINER_INDEXED_BLOCK || of->combiner == MPI_COMBINER_HINDEXED_BLOCK;
        blocks.counts_items = of->combiner == MPI_COMBINER_INDEXED || of->combiner == MPI_COMBINER_INDEXED_BLOCK;
        return blocks.count > INT_MAX ? MPI_DATATYPE_NULL : blocks_of(replay, blocks);
    }
}

MPI_Datatype plain_type_of(struct replay *replay, MPI_Datatype datatype)
{
    struct contents of = envelope_of(datatype);
    if (of.type_count == 0 && of.large_count == 0)
        return datatype;
    of.ints = ARENA_NEW(&replay->call_arena, int, (size_t)of.int_count);
    of.addresses = ARENA_NEW(&replay->call_arena, MPI_Aint, (size_t)of.address_count);
    of.large = ARENA_NEW(&replay->call_arena, MPI_Count, (size_t)of.large_count);
    of.types = ARENA_NEW(&replay->call_arena, MPI_Datatype, (size_t)of.type_count);
    if (PMPI_Type_get_contents_c(datatype, of.int_count, of.address_count, of.large_count, of.type_count, of.ints,
                                 of.addresses, of.large, of.types) != MPI_SUCCESS)
        return datatype;
    bool needs_copy = of.large_count > 0;
    for (MPI_Count i = 0; i < of.type_count; i++) {
        MPI_Datatype plain = plain_type_of(replay, of.types[i]);
        needs_copy |= plain != of.types[i];
        if (plain != of.types[i])
            release(&of.types[i]);
        of.types[i] = plain;
    }
    MPI_Datatype bytes = needs_copy ? rebuild(replay, &of) : MPI_DATATYPE_NULL, plain_copy = datatype;
    for (MPI_Count i = 0; i < of.type_count; i++)
        release(&of.types[i]);
    if (bytes == MPI_DATATYPE_NULL)
        return datatype;
    MPI_Aint bound = 0, extent = 0, own_bound = 0, own_extent = 0;
    PMPI_Type_get_extent(datatype, &bound, &extent);
    PMPI_Type_get_extent(bytes, &own_bound, &own_extent);
    plain_copy = bytes;
    /* MPICH 4.0's MPI-IO counts an explicit lower bound twice, so the type is resized only where it must be. */
    if (own_bound != bound || own_extent != extent) {
        PMPI_Type_create_resized(bytes, bound, extent, &plain_copy);
        PMPI_Type_free(&bytes);
    }
    PMPI_Type_commit(&plain_copy);
    return plain_copy;
}

#else

MPI_Datatype plain_type_of(struct replay *replay, MPI_Datatype datatype)
{
    (void)replay;
    return datatype;
}

#endif
