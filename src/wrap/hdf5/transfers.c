/* Records the selections, sizes and transfer modes of HDF5's reads and writes. */
#include "wrap/hdf5/capture_hdf5.h"

enum slab { SLAB_START, SLAB_STRIDE, SLAB_COUNT, SLAB_BLOCK, SLAB_ARRAYS };

/* A regular selection fills all the arrays of `slab`. Any other that is not empty has its bounding box as one block. */
struct selection {
    int64_t code, elements, blocks, type_size;
    bool is_regular, has_slab;
    struct extent extent;
    int64_t slab[SLAB_ARRAYS][MOST_DIMENSIONS];
};

static bool is_space(hid_t id)
{
    return id > H5S_PLIST;
}

static void read_bounds(const struct library *h5, hid_t space, struct selection *selection)
{
    int64_t *start = selection->slab[SLAB_START], *block = selection->slab[SLAB_BLOCK];
    selection->has_slab = h5->H5Sget_select_bounds(space, start, block) >= 0;
    for (int i = 0; selection->has_slab && i < selection->extent.rank; i++) {
        block[i] += 1 - start[i];
        selection->slab[SLAB_STRIDE][i] = selection->slab[SLAB_COUNT][i] = 1;
    }
}

static void read_hyperslabs(const struct library *h5, hid_t space, struct selection *selection)
{
    int64_t(*slab)[MOST_DIMENSIONS] = selection->slab;
    int64_t end[MOST_DIMENSIONS];
    selection->is_regular = h5->H5Sis_regular_hyperslab(space) > 0 &&
                            h5->H5Sget_regular_hyperslab(space, slab[SLAB_START], slab[SLAB_STRIDE], slab[SLAB_COUNT],
                                                         slab[SLAB_BLOCK]) >= 0;
    if (!selection->is_regular) {
        selection->blocks = h5->H5Sget_select_hyper_nblocks(space);
        read_bounds(h5, space, selection);
        return;
    }
    /* Only the bounds include what H5Soffset_simple added. */
    h5->H5Sget_select_bounds(space, slab[SLAB_START], end);
    selection->has_slab = true;
    selection->blocks = 1;
    for (int i = 0; i < selection->extent.rank; i++)
        if (slab[SLAB_STRIDE][i] != slab[SLAB_BLOCK][i])
            selection->blocks *= slab[SLAB_COUNT][i];
}

static void read_space(const struct library *h5, hid_t space, struct selection *selection)
{
    int type = h5->H5Sget_select_type(space);
    int64_t elements = h5->H5Sget_select_npoints(space);
    if (type < 0 || elements < 0)
        return;
    h5_read_extent(h5, space, &selection->extent, NULL);
    selection->code = encode_h5selection(type);
    selection->elements = elements;
    selection->blocks = type == H5S_SEL_POINTS ? elements : elements > 0;
    if (elements > 0 && type == H5S_SEL_POINTS)
        read_bounds(h5, space, selection);
    else if (elements > 0 && type == H5S_SEL_HYPERSLABS)
        read_hyperslabs(h5, space, selection);
}

/* Another id of a chunked dataset may have changed its extent, and a read does that to a virtual one. */
static void refresh_extent(const struct library *h5, struct object *dataset, bool is_async)
{
    bool is_fixed = dataset->layout == H5D_CONTIGUOUS || dataset->layout == H5D_COMPACT;
    bool may_ask = !is_fixed && dataset->layout != H5D_VIRTUAL && h5_may_ask(h5, dataset->id, is_async);
    hid_t space = may_ask ? h5->H5Dget_space(dataset->id) : H5I_INVALID_HID;
    if (space >= 0) {
        h5_read_extent(h5, space, &dataset->extent, NULL);
        h5->H5Sclose(space);
    }
}

static void read_whole(const struct library *h5, struct object *dataset, bool is_async, struct selection *selection)
{
    selection->code = encode_h5selection(H5S_SEL_ALL);
    if (dataset == NULL)
        return;
    refresh_extent(h5, dataset, is_async);
    selection->extent = dataset->extent;
    selection->elements = dataset->extent.elements;
    selection->blocks = selection->elements > 0;
}

struct listed_selection {
    const struct library *h5;
    struct selection *selection;
};

/* HDF5 has no public call that returns this selection. The property holds a dataspace without an id, so two internal
 * functions give it one for a moment. They take no lock, but H5Piterate holds HDF5's lock while it calls this. */
static int read_property(hid_t dxpl, const char *any_name, void *data)
{
    static const char PROPERTY[] = "dset_io_selection";
    const struct listed_selection *listed = data;
    const struct library *h5 = listed->h5;
    size_t size = 0;
    void *space = NULL;
    (void)any_name;
    if (h5->H5Pget_size(dxpl, PROPERTY, &size) >= 0 && size == sizeof space)
        h5->H5Pget(dxpl, PROPERTY, (void *)&space);
    hid_t id = space != NULL ? h5->H5I_register(H5I_DATASPACE, space, true) : H5I_INVALID_HID;
    if (id >= 0) {
        read_space(h5, id, listed->selection);
        h5->H5I_remove(id);
    }
    return 1; /* ends the iteration */
}

/* Reads the selection for H5S_PLIST. The property list's dataspace has the largest size, so the dataset's is used. */
static void read_listed(const struct library *h5, struct object *dataset, hid_t dxpl, bool is_async,
                        struct selection *selection)
{
    if (h5->H5Piterate == NULL || h5->H5Pget_size == NULL || h5->H5Pget == NULL || h5->H5I_register == NULL ||
        h5->H5I_remove == NULL)
        return;
    h5->H5Piterate(dxpl, NULL, read_property, &(struct listed_selection){h5, selection});
    if (dataset != NULL)
        refresh_extent(h5, dataset, is_async);
    if (dataset != NULL && dataset->extent.rank == selection->extent.rank) {
        selection->extent = dataset->extent;
    } else {
        selection->extent.rank = -1;
        selection->has_slab = false;
    }
}

static void clear_selection(struct selection *selection)
{
    selection->code = CODE_UNKNOWN;
    selection->elements = selection->blocks = selection->type_size = 0;
    selection->is_regular = selection->has_slab = false;
    selection->extent.rank = -1;
}

static void read_selection(const struct library *h5, struct object *dataset, struct transfer transfer, bool is_async,
                           struct selection *selection)
{
    clear_selection(selection);
    if (is_space(transfer.file_space))
        read_space(h5, transfer.file_space, selection);
    else if (transfer.file_space == H5S_ALL)
        read_whole(h5, dataset, is_async, selection);
    else if (transfer.file_space == H5S_PLIST)
        read_listed(h5, dataset, transfer.properties, is_async, selection);
    /* The selection in memory has as many elements, and can always be queried. */
    if (!is_space(transfer.file_space) && is_space(transfer.memory_space))
        selection->elements = h5->H5Sget_select_npoints(transfer.memory_space);
    selection->type_size =
        dataset != NULL && dataset->type_size > 0 ? dataset->type_size : (int64_t)h5->H5Tget_size(transfer.memory_type);
}

static int64_t memory_selection(const struct library *h5, hid_t space)
{
    return encode_h5selection(is_space(space) ? h5->H5Sget_select_type(space) : H5S_SEL_ALL);
}

void h5_put_transfer(struct call *call, const struct library *h5, struct object *dataset, struct transfer transfer,
                     bool is_async)
{
    struct selection selection;
    int64_t memory_size = 0, memory_code = CODE_UNKNOWN;
    if (call->ok) {
        struct error_handler errors = h5_silence_errors(h5);
        read_selection(h5, dataset, transfer, is_async, &selection);
        memory_size = (int64_t)h5->H5Tget_size(transfer.memory_type);
        memory_code = memory_selection(h5, transfer.memory_space);
        h5_restore_errors(h5, errors);
    } else {
        clear_selection(&selection);
    }
    put(call, selection.code);
    put(call, selection.is_regular);
    put(call, selection.blocks);
    for (enum slab array = 0; array < SLAB_ARRAYS; array++)
        put_numbers(call, selection.slab[array], selection.has_slab ? selection.extent.rank : -1);
    put_elements(call, selection.elements, selection.type_size);
    put_numbers(call, selection.extent.dims, selection.extent.rank);
    put_numbers(call, dataset != NULL ? dataset->chunk : NULL, dataset != NULL ? dataset->chunk_rank : -1);
    put(call, memory_code);
    put(call, memory_size);
}

/* The arrays of a call on several datasets. The first have an item for each dataset; the slab's follow, with as many
 * for each as its entry in `ranks` says. Each array has two columns: its length, and its items. */
enum { EACH_ID, EACH_SELECTION, EACH_REGULAR, EACH_ELEMENTS, EACH_TYPE_SIZE, EACH_RANK, EACH_ARRAYS };

/* Returns the number of items that it added to each of the slab's arrays. */
static int put_part(struct call *call, const struct object *dataset, const struct selection *selection)
{
    int rank = selection->has_slab ? selection->extent.rank : 0;
    const int64_t items[EACH_ARRAYS] = {object_code(dataset), selection->code,      selection->is_regular,
                                        selection->elements,  selection->type_size, rank};
    for (size_t array = 0; array < EACH_ARRAYS; array++)
        put_item(call, 2 * array + 1, items[array]);
    for (size_t array = 0; array < SLAB_ARRAYS; array++)
        for (int i = 0; i < rank; i++)
            put_item(call, 2 * (EACH_ARRAYS + array) + 1, selection->slab[array][i]);
    call->bytes += selection->elements * selection->type_size;
    return rank;
}

void h5_put_transfers(struct call *call, const struct library *h5, size_t count, const hid_t *datasets,
                      const hid_t *memory_types, const hid_t *memory_spaces, const hid_t *file_spaces, hid_t dxpl,
                      bool is_async)
{
    int64_t slab_items = 0;
    for (size_t i = 0; call->ok && i < count; i++) {
        struct selection selection;
        struct object *dataset = h5_find(h5, datasets[i]);
        struct error_handler errors = h5_silence_errors(h5);
        read_selection(h5, dataset, (struct transfer){memory_types[i], memory_spaces[i], file_spaces[i], dxpl},
                       is_async, &selection);
        h5_restore_errors(h5, errors);
        slab_items += put_part(call, dataset, &selection);
    }
    for (size_t array = 0; array < EACH_ARRAYS + SLAB_ARRAYS; array++) {
        put_length(call, !call->ok ? -1 : array < EACH_ARRAYS ? (int64_t)count : slab_items);
    }
    put(call, call->bytes);
}

void h5_put_transfer_mode(struct call *call, const struct library *h5, hid_t dxpl)
{
    int asked = H5FD_MPIO_INDEPENDENT, actual = H5D_MPIO_NO_COLLECTIVE;
    uint32_t own_cause = 0, any_cause = 0;
    bool is_parallel = h5->H5Pget_dxpl_mpio != NULL && h5->H5Pget_mpio_actual_io_mode != NULL &&
                       h5->H5Pget_mpio_no_collective_cause != NULL;
    if (call->ok && dxpl != H5P_DEFAULT && is_parallel) {
        struct error_handler errors = h5_silence_errors(h5);
        h5->H5Pget_dxpl_mpio(dxpl, &asked);
        if (asked == H5FD_MPIO_COLLECTIVE) {
            h5->H5Pget_mpio_actual_io_mode(dxpl, &actual);
            h5->H5Pget_mpio_no_collective_cause(dxpl, &own_cause, &any_cause);
        }
        h5_restore_errors(h5, errors);
    }
    put(call, call->ok ? encode_h5transfer(asked) : CODE_UNKNOWN);
    put(call, call->ok ? encode_h5actual(actual) : CODE_UNKNOWN);
    put(call, encode_h5cause((int)any_cause));
}

int64_t h5_chunk_size(const struct object *dataset, const hsize_t *start)
{
    hsize_t size = 0;
    if (dataset == NULL || dataset->library->H5Dget_chunk_storage_size == NULL)
        return 0;
    struct error_handler errors = h5_silence_errors(dataset->library);
    dataset->library->H5Dget_chunk_storage_size(dataset->id, start, &size);
    h5_restore_errors(dataset->library, errors);
    return size;
}

void h5_track_extent(const struct call *call, struct object *dataset, const hsize_t *dims)
{
    if (!call->ok || dataset == NULL || dataset->extent.rank <= 0)
        return;
    dataset->extent.elements = 1;
    for (int i = 0; i < dataset->extent.rank; i++) {
        dataset->extent.dims[i] = dims[i];
        dataset->extent.elements = wrapping_mul(dataset->extent.elements, (uint64_t)dims[i]);
    }
}
