/* Asks the file system about an open file: its type, its block size and, on Lustre, its striping. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* A field is zero if it is not known. */
struct file_system_info {
    bool is_directory;
    int64_t type; /* the magic number of statfs */
    int64_t block_size, stripe_size, stripe_count;
};

/* Returns whether I/O on the file is the job's: it is a regular file, a directory or a block device. */
static inline bool is_storage(const struct stat *status)
{
    return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode) || S_ISBLK(status->st_mode);
}

void file_system_inspect(int fd, const struct stat *status, struct file_system_info *storage);
/* Parses Lustre's attribute "lustre.lov". In a progressive layout, it takes the first component that has stripes. */
void file_system_read_lustre_layout(const uint8_t *layout, size_t size, struct file_system_info *storage);
