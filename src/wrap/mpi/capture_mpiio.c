#include "wrap/mpi/capture_mpiio.h"

#include "wrap/core/absolute_paths.h"
#include "wrap/core/exclusions.h"

void capture_mpi_path(struct call *call, const char *name, char path[NAME_LONGEST])
{
    int error = errno;
    path_of_file_name(name, true, path, NAME_LONGEST);
    call->wanted = path[0] == '\0' || is_path_recorded(path, LAYER_MPIIO);
    call->effect = EFFECT_CHANGE;
    call->given_paths[call->name_count] = path;
    call->paths[call->name_count++] = path;
    errno = error;
}

int64_t track_file_open(struct call *call, struct handle *reserved, const MPI_File *fh, const char *path, int amode)
{
    if (!call->ok) {
        handle_unreserve(HANDLE_fh, reserved);
        return CODE_NULL;
    }
    struct handle *handle = handle_create(HANDLE_fh, reserved, HANDLE_KEY(*fh));
    if (handle == NULL || handle->code < 0)
        return handle_code(handle);
    if (handle->io.file != NULL)
        open_file_release(handle->io.file);
    handle->io = (struct mpi_file){.file = call->wanted ? open_file_create(path) : NULL,
                                   .etype_size = 1,
                                   .contiguous = true,
                                   .excluded = !call->wanted,
                                   .position = amode & MPI_MODE_APPEND ? -1 : 0};
    if (handle->io.file != NULL)
        capture_opened_name(call, handle->io.file, handle->code, true);
    return handle->code;
}

struct mpi_file *capture_mpi_file(struct call *call, MPI_File fh)
{
    struct handle *handle = handle_find(HANDLE_fh, HANDLE_KEY(fh));
    call->nested_bytes = 0;
    if (handle != NULL && handle->io.file != NULL) {
        capture_file(call, handle->io.file, handle->code, true);
        return &handle->io;
    }
    call->wanted = handle == NULL || !handle->io.excluded;
    call->slot = handle_code(handle);
    call->given_paths[call->name_count] = "";
    call->paths[call->name_count++] = "";
    return NULL;
}

static bool is_contiguous(MPI_Datatype datatype, int64_t size)
{
    MPI_Count bound, extent, true_bound, true_extent;
    return PMPI_Type_get_extent_x(datatype, &bound, &extent) == MPI_SUCCESS &&
           PMPI_Type_get_true_extent_x(datatype, &true_bound, &true_extent) == MPI_SUCCESS && bound == 0 &&
           true_bound == 0 && extent == size && true_extent == size;
}

void track_view(struct call *call, struct mpi_file *io, MPI_Datatype etype, MPI_Datatype filetype, int64_t displacement)
{
    if (io == NULL || !call->ok)
        return;
    int64_t size = bytes_of(1, filetype);
    io->displacement = displacement;
    io->etype_size = bytes_of(1, etype);
    /* ROMIO divides by both sizes when it is asked for a position. */
    io->empty = size == 0 || io->etype_size == 0 || size < io->etype_size;
    io->contiguous = displacement >= 0 && is_contiguous(filetype, size);
    io->position = 0;
}

int64_t capture_pointer(struct mpi_file *io, MPI_File fh)
{
    if (io == NULL || io->empty)
        return -1;
    MPI_Offset position;
    /* Asking takes time in proportion to the position, so it is done only after a seek or a short read. */
    if (io->position < 0 && PMPI_File_get_position(fh, &position) == MPI_SUCCESS)
        io->position = position;
    return io->position;
}

void advance_pointer(const struct call *call, struct mpi_file *io, int64_t asked)
{
    if (io == NULL || io->empty || io->position < 0)
        return;
    io->position = call->ok && call->bytes == asked ? io->position + asked / io->etype_size : -1;
}

int64_t byte_offset(const struct call *call, const struct mpi_file *io, MPI_File fh, int64_t offset)
{
    if (io == NULL || io->empty || offset < 0 || !call->ok)
        return -1;
    if (io->contiguous)
        return wrapping_add(io->displacement, wrapping_mul(offset, (uint64_t)io->etype_size));
    MPI_Offset bytes;
    return PMPI_File_get_byte_offset(fh, offset, &bytes) == MPI_SUCCESS ? bytes : -1;
}
