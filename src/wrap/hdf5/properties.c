/* Reads the properties that are recorded when an HDF5 file, dataset or attribute is opened or created. */
#include "wrap/hdf5/capture_hdf5.h"

struct file_access h5_file_access(const struct library *h5, hid_t fapl)
{
    struct file_access access = {.threshold = 1, .alignment = 1};
    if (fapl <= H5P_DEFAULT)
        return access;
    int error = errno;
    struct error_handler errors = h5_silence_errors(h5);
    unsigned long features = 0;
    if (h5->H5FDdriver_query != NULL)
        h5->H5FDdriver_query(h5->H5Pget_driver(fapl), &features);
    access.uses_mpi = features & H5FD_FEAT_HAS_MPI;
    h5->H5Pget_alignment(fapl, &access.threshold, &access.alignment);
    if (access.uses_mpi && h5->H5Pget_all_coll_metadata_ops != NULL && h5->H5Pget_coll_metadata_write != NULL) {
        h5->H5Pget_all_coll_metadata_ops(fapl, &access.reads_together);
        h5->H5Pget_coll_metadata_write(fapl, &access.writes_together);
    }
    h5_restore_errors(h5, errors);
    errno = error;
    return access;
}

void h5_put_file_access(struct call *call, const struct file_access *access)
{
    put(call, access->uses_mpi);
    put(call, access->reads_together != 0);
    put(call, access->writes_together != 0);
    put(call, access->threshold);
    put(call, access->alignment);
}

bool h5_may_ask(const struct library *h5, hid_t id, bool is_async)
{
    char connector[16] = "";
    return !is_async || h5->H5VLget_connector_name == NULL ||
           (h5->H5VLget_connector_name(id, connector, sizeof connector) > 0 && strcmp(connector, "native") == 0);
}

void h5_read_extent(const struct library *h5, hid_t space, struct extent *extent, int64_t *maxdims)
{
    int rank = h5->H5Sget_simple_extent_dims(space, extent->dims, maxdims);
    extent->rank = rank < 0 ? -1 : rank;
    extent->elements = rank < 0 ? 0 : h5->H5Sget_simple_extent_npoints(space);
}

static void read_type(struct object *object, hid_t type)
{
    object->type = object->library->H5Tget_class(type);
    object->type_size = (int64_t)object->library->H5Tget_size(type);
}

static void read_properties(struct object *object, hid_t properties, struct creation *creation)
{
    const struct library *h5 = object->library;
    object->layout = properties == H5P_DEFAULT ? H5D_CONTIGUOUS : h5->H5Pget_layout(properties);
    creation->filter_count = 0;
    if (object->layout != H5D_CHUNKED)
        return;
    object->chunk_rank = h5->H5Pget_chunk(properties, MOST_DIMENSIONS, object->chunk);
    for (int count = h5->H5Pget_nfilters(properties); creation->filter_count < count;) {
        unsigned index = (unsigned)creation->filter_count++;
        creation->filters[index] = h5->H5Pget_filter2(properties, index, NULL, NULL, NULL, 0, NULL, NULL);
    }
}

static void read_and_close_space(struct object *object, hid_t space, struct creation *creation)
{
    if (space < 0)
        return;
    h5_read_extent(object->library, space, &object->extent, creation->maxdims);
    object->library->H5Sclose(space);
}

static void ask_attribute(struct object *object, struct creation *creation)
{
    const struct library *h5 = object->library;
    hid_t type = h5->H5Aget_type(object->id);
    if (type >= 0) {
        read_type(object, type);
        h5->H5Tclose(type);
    }
    read_and_close_space(object, h5->H5Aget_space(object->id), creation);
}

static void ask_dataset(struct object *object, struct creation *creation)
{
    const struct library *h5 = object->library;
    hid_t type = h5->H5Dget_type(object->id);
    if (type < 0)
        return;
    read_type(object, type);
    /* The properties hold the fill value, which for these types HDF5 would fetch from the file. */
    bool varies = h5->H5Tdetect_class(type, H5T_VLEN) > 0 || h5->H5Tis_variable_str(type) > 0;
    h5->H5Tclose(type);
    hid_t properties = varies ? H5I_INVALID_HID : h5->H5Dget_create_plist(object->id);
    if (properties >= 0)
        read_properties(object, properties, creation);
    /* A virtual dataset would open its source files if it were asked for its dataspace. */
    read_and_close_space(
        object, object->layout == H5D_VIRTUAL ? h5->H5Pget_virtual_vspace(properties, 0) : h5->H5Dget_space(object->id),
        creation);
    if (properties >= 0)
        h5->H5Pclose(properties);
}

void h5_describe(struct object *object, const struct creation_ids *given, bool is_async, struct creation *creation)
{
    creation->filter_count = -1;
    if (object == NULL || (object->kind != H5I_DATASET && object->kind != H5_ATTRIBUTE))
        return;
    const struct library *h5 = object->library;
    struct error_handler errors = h5_silence_errors(h5);
    if (given != NULL) {
        read_type(object, given->type);
        h5_read_extent(h5, given->space, &object->extent, creation->maxdims);
        if (object->kind == H5I_DATASET)
            read_properties(object, given->properties, creation);
    } else if (h5_may_ask(h5, object->id, is_async)) {
        (object->kind == H5I_DATASET ? ask_dataset : ask_attribute)(object, creation);
    }
    h5_restore_errors(h5, errors);
}

void h5_put_type_and_extent(struct call *call, const struct object *object)
{
    put(call, object != NULL && object->type >= 0 ? encode_h5class(object->type) : CODE_UNKNOWN);
    put(call, object != NULL ? object->type_size : 0);
    put_numbers(call, object != NULL ? object->extent.dims : NULL, h5_rank(object));
}

void h5_put_storage(struct call *call, const struct object *object, const struct creation *creation)
{
    int filter_count = creation->filter_count;
    PUT_ARRAY(call, &creation->maxdims[0], h5_rank(object), encode_h5size);
    put(call, object != NULL && object->layout >= 0 ? encode_h5layout(object->layout) : CODE_UNKNOWN);
    put_numbers(call, object != NULL ? object->chunk : NULL, object != NULL ? object->chunk_rank : -1);
    PUT_ARRAY(call, &creation->filters[0], filter_count, encode_h5filter);
}
