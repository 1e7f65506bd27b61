#include "wrap/pnetcdf/capture_pnetcdf.h"

/* A file's object has its ncid as its id. A variable's id also has 1 + its varid in the upper half. */
static int64_t variable_id(const struct object *file, int varid)
{
    return ((int64_t)varid + 1) << 32 | file->id;
}

static int ncid_of(const struct object *object)
{
    return (int)(object->id & INT32_MAX);
}

static __attribute__((noinline)) struct object *adopt_file(const struct library *nc, int ncid)
{
    char name[OBJECT_PATH_ROOM], path[OBJECT_PATH_ROOM];
    int length = 0;
    if (nc->ncmpi_inq_path(ncid, &length, NULL) != NC_NOERR || length >= OBJECT_PATH_ROOM ||
        nc->ncmpi_inq_path(ncid, &length, name) != NC_NOERR)
        return NULL;
    path_of_file_name(name, true, path, OBJECT_PATH_ROOM);
    return object_add_in(nc, ncid, path, LAYER_PNETCDF, "");
}

struct object *nc_find_file(const struct library *nc, int ncid)
{
    struct object *file = ncid < 0 ? NULL : object_find(nc, ncid);
    return LIKELY(file != NULL) || ncid < 0 ? file : adopt_file(nc, ncid);
}

static int64_t size_of_type(int type)
{
    static const uint8_t SIZES[] = {
        [NC_BYTE] = 1,  [NC_CHAR] = 1,   [NC_SHORT] = 2, [NC_INT] = 4,   [NC_FLOAT] = 4, [NC_DOUBLE] = 8,
        [NC_UBYTE] = 1, [NC_USHORT] = 2, [NC_UINT] = 4,  [NC_INT64] = 8, [NC_UINT64] = 8};
    return (size_t)type < COUNT_OF(SIZES) ? SIZES[type] : 0;
}

/* `elements` counts one record. Only the first MOST_DIMENSIONS dimensions are kept, but `elements` covers all. */
static void read_extent(struct object *variable, int varid, int rank)
{
    const struct library *nc = variable->library;
    int ncid = ncid_of(variable), unlimited = -1, few[MOST_DIMENSIONS];
    struct blob many = rank <= MOST_DIMENSIONS ? NO_BLOB : blob_make((size_t)rank * sizeof *few);
    int *dimensions = rank <= MOST_DIMENSIONS ? few : (int *)many.data;
    if (dimensions == NULL)
        return;
    nc->ncmpi_inq_var(ncid, varid, NULL, NULL, NULL, dimensions, NULL);
    nc->ncmpi_inq_unlimdim(ncid, &unlimited);
    variable->extent.rank = rank;
    variable->extent.elements = 1;
    for (int i = 0; i < rank; i++) {
        int64_t length = 0;
        if (dimensions[i] == unlimited)
            variable->record_dimension = unlimited;
        else if (nc->ncmpi_inq_dimlen(ncid, dimensions[i], &length) == NC_NOERR)
            variable->extent.elements = wrapping_mul(variable->extent.elements, (uint64_t)length);
        if (i < MOST_DIMENSIONS)
            variable->extent.dims[i] = length;
    }
    blob_free(many);
}

static __attribute__((noinline)) struct object *adopt_variable(const struct object *file, int varid)
{
    char name[NC_MAX_NAME + 1];
    int type, rank;
    if (file->library->ncmpi_inq_var(ncid_of(file), varid, name, &type, &rank, NULL, NULL) != NC_NOERR)
        return NULL;
    struct object *variable = object_add(file->library, variable_id(file, varid), &file->file, name);
    if (variable == NULL)
        return NULL;
    variable->type = type;
    variable->type_size = size_of_type(type);
    read_extent(variable, varid, rank);
    return variable;
}

struct object *nc_find_variable(const struct object *file, int varid)
{
    if (file == NULL || varid < 0 || varid == INT32_MAX)
        return NULL;
    struct object *variable = object_find(file->library, variable_id(file, varid));
    return LIKELY(variable != NULL) ? variable : adopt_variable(file, varid);
}

void nc_track_file(struct call *call, const struct library *nc, const int *ncid, const char *path)
{
    if (!call->ok)
        return;
    const struct object *stale = object_find(nc, *ncid);
    if (stale != NULL)
        objects_forget(nc, stale->file.path);
    capture_opened_object(call, object_add_in(nc, *ncid, path, LAYER_PNETCDF, ""));
}

struct object *nc_track_variable(struct call *call, const struct object *file, const int *varid)
{
    struct object *variable = call->ok && varid != NULL ? nc_find_variable(file, *varid) : NULL;
    capture_opened_object(call, variable);
    return variable;
}

struct nc_totals nc_capture_closing(struct call *call, const struct library *nc, int ncid)
{
    struct nc_totals totals = {0, 0};
    const struct object *file = nc_find_file(nc, ncid);
    capture_container(call, file);
    if (file == NULL)
        return totals;
    nc->ncmpi_inq_get_size(ncid, &totals.read);
    nc->ncmpi_inq_put_size(ncid, &totals.written);
    objects_forget(nc, file->file.path);
    return totals;
}

int64_t nc_block_size(const struct object *variable, const int64_t *count)
{
    int64_t elements = 1;
    for (int i = 0; count != NULL && i < nc_rank(variable); i++)
        elements = wrapping_mul(elements, (uint64_t)count[i]);
    return elements;
}

int64_t nc_blocks_size(const struct object *variable, int blocks, int64_t *const *counts)
{
    int64_t elements = 0;
    for (int i = 0; i < blocks; i++)
        elements += nc_block_size(variable, counts != NULL && nc_rank(variable) > 0 ? counts[i] : NULL);
    return elements;
}

int64_t nc_whole_size(const struct object *variable)
{
    int64_t records = 1;
    if (variable->record_dimension >= 0)
        variable->library->ncmpi_inq_dimlen(ncid_of(variable), variable->record_dimension, &records);
    return wrapping_mul(variable->extent.elements, (uint64_t)records);
}

/* PnetCDF takes MPI_DATATYPE_NULL for an empty request, but MPI would abort when asked for its size. */
static bool is_null_type(const struct library *nc, const void *datatype)
{
    enum { IN_MPICH = 0x0c000000, IN_STANDARD_ABI = 0x200 };
    if (nc->ompi_mpi_datatype_null != NULL)
        return datatype == (const void *)nc->ompi_mpi_datatype_null;
    return (uint32_t)(uintptr_t)datatype == IN_MPICH || (uintptr_t)datatype == IN_STANDARD_ABI;
}

int64_t nc_type_size(const struct object *variable, const void *filetype)
{
    const struct library *nc = variable->library;
    int64_t bytes = 0;
    if (nc->PMPI_Type_size_x != NULL && !is_null_type(nc, filetype))
        nc->PMPI_Type_size_x(filetype, &bytes);
    return variable->type_size > 0 ? bytes / variable->type_size : 0;
}

void nc_put_dims(struct call *call, const struct object *variable)
{
    int rank = nc_rank(variable);
    put_numbers(call, rank >= 0 ? variable->extent.dims : NULL, rank <= MOST_DIMENSIONS ? rank : -1);
}

void nc_put_description(struct call *call, const struct object *variable)
{
    put(call, variable != NULL ? encode_nctype(variable->type) : CODE_UNKNOWN);
    put(call, variable != NULL ? variable->type_size : 0);
    nc_put_dims(call, variable);
}

/* Adds items to the array whose length is still to be put, and returns how many. */
static int put_list(struct call *call, const struct object *variable, int64_t *const *lists, int index)
{
    int rank = nc_rank(variable);
    for (int i = 0; i < rank; i++)
        put_item(call, 1, lists[index] != NULL ? lists[index][i] : 1);
    return rank < 0 ? 0 : rank;
}

void nc_put_lists(struct call *call, const struct object *variable, int blocks, int64_t *const *lists)
{
    int64_t length = call->ok && lists != NULL ? 0 : -1;
    for (int i = 0; length >= 0 && i < blocks; i++)
        length += put_list(call, variable, lists, i);
    put_length(call, length);
}

void nc_put_variable_lists(struct call *call, const struct object *file, int count, const int *varids,
                           int64_t *const *lists)
{
    int64_t length = call->ok && lists != NULL ? 0 : -1;
    for (int i = 0; length >= 0 && i < count; i++)
        length += put_list(call, nc_find_variable(file, varids[i]), lists, i);
    put_length(call, length);
}

void nc_put_variable_sizes(struct call *call, const struct object *file, int count, const int *varids,
                           int64_t *const *counts, bool is_whole)
{
    int64_t length = call->ok && count >= 0 ? count : -1;
    for (int i = 0; i < length; i++) {
        const struct object *variable = nc_find_variable(file, varids[i]);
        int64_t elements = variable == NULL ? 0
                           : is_whole       ? nc_whole_size(variable)
                                            : nc_block_size(variable, counts != NULL ? counts[i] : NULL);
        int64_t bytes = variable == NULL ? 0 : elements * variable->type_size;
        put_item(call, 1, bytes);
        call->bytes += bytes;
    }
    put_length(call, length);
    put(call, call->bytes);
}

void nc_save_requests(struct nc_requests *saved, const int *ids, int count)
{
    saved->ids = NULL;
    saved->many = NO_BLOB;
    if (ids == NULL || count <= 0)
        return;
    if (count > FEW_REQUESTS)
        saved->many = blob_make((size_t)count * sizeof *ids);
    saved->ids = count <= FEW_REQUESTS ? saved->few : (int *)saved->many.data;
    if (saved->ids != NULL)
        memcpy(saved->ids, ids, (size_t)count * sizeof *ids);
}

/* Unlike other arrays, these are stored even if the call failed, which is when they matter most. */
void nc_put_requests(struct call *call, const int *ids, int count)
{
    for (int i = 0; ids != NULL && i < count; i++)
        put_item(call, 1, ids[i]);
    put_length(call, count == 0 ? 0 : ids == NULL || count < 0 ? -1 : count);
}

void nc_drop_requests(struct nc_requests *saved)
{
    blob_free(saved->many);
}
