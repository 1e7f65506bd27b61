/* How MPI files are captured: their paths, views and pointers, and so the true byte offset of each transfer. */
#pragma once

#include "wrap/mpi/capture_mpi.h"

/* A path with ROMIO's file system prefix taken off. `path` is the caller's room for it. */
void capture_mpi_path(struct call *call, const char *name, char path[NAME_LONGEST]);
/* Returns the new file's slot. */
int64_t track_file_open(struct call *call, struct handle *reserved, const MPI_File *fh, const char *path, int amode);
/* NULL for a file that no traced call opened, or that the settings exclude. */
struct mpi_file *capture_mpi_file(struct call *call, MPI_File fh);
void track_view(struct call *call, struct mpi_file *io, MPI_Datatype etype, MPI_Datatype filetype,
                int64_t displacement);

static inline void track_moved_pointer(struct mpi_file *io)
{
    if (io != NULL)
        io->position = -1;
}

/* The individual pointer, in etypes. */
int64_t capture_pointer(struct mpi_file *io, MPI_File fh);
void advance_pointer(const struct call *call, struct mpi_file *io, int64_t asked);
/* The byte at which an offset in etypes lies, or -1. */
int64_t byte_offset(const struct call *call, const struct mpi_file *io, MPI_File fh, int64_t offset);

/* Asking for the shared pointer is I/O of its own and races with other ranks, so only the transfer beneath tells. */
static inline int64_t shared_offset(const struct call *call)
{
    return call->bytes > 0 && call->bytes_beneath == call->bytes ? call->offset_beneath : -1;
}
