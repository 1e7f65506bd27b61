/* What the file system says about an open file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Zero where it is unknown. */
struct storage {
    bool is_directory;
    int64_t type; /* the magic number of statfs */
    int64_t block_size, stripe_size, stripe_count;
};

/* Whether I/O on it is the job's: a regular file, a directory or a disk. */
static inline bool is_storage(const struct stat *status)
{
    return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode) || S_ISBLK(status->st_mode);
}

void storage_inspect(int fd, const struct stat *status, struct storage *storage);
/* Reads Lustre's attribute "lustre.lov". Of a progressive layout it takes the first component that has stripes. */
void storage_read_lustre_layout(const uint8_t *layout, size_t size, struct storage *storage);
