/* Helpers for the stubs of MPI-IO. They follow each file's path, view and pointer, to find byte offsets. */
#pragma once

#include "wrap/mpi/capture_mpi.h"

/* Adds a file name to the call, without any ROMIO prefix. `path` is room for it that lasts as long as the call. */
void capture_mpi_path(struct call *call, const char *name, char path[NAME_LONGEST]);
/* Returns the new file's slot. */
int64_t track_file_open(struct call *call, struct handle *reserved, const MPI_File *fh, const char *path, int amode);
/* Returns NULL for a file that no traced call opened, or that the settings exclude. */
struct mpi_file *capture_mpi_file(struct call *call, MPI_File fh);
void track_view(struct call *call, struct mpi_file *io, MPI_Datatype etype, MPI_Datatype filetype,
                int64_t displacement);

static inline void track_moved_pointer(struct mpi_file *io)
{
    if (io != NULL)
        io->position = -1;
}

/* Returns the individual file pointer, in etypes. */
int64_t capture_pointer(struct mpi_file *io, MPI_File fh);
void advance_pointer(const struct call *call, struct mpi_file *io, int64_t asked);
/* Converts an offset in etypes to one in bytes. Returns -1 if that is not known. */
int64_t byte_offset(const struct call *call, const struct mpi_file *io, MPI_File fh, int64_t offset);

/* Asking for the shared file pointer does I/O and races with other ranks, so the nested transfer gives the offset. */
static inline int64_t shared_offset(const struct call *call)
{
    return call->bytes > 0 && call->nested_bytes == call->bytes ? call->nested_offset : -1;
}
