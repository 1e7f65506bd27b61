/* Sets the mode of files that are made from traces. Such a file shows the traces' file names and command lines, so it
 * must not be readable by anyone who cannot read the traces. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns the mode that the umask gives a new file or directory. */
mode_t permissions_default(bool is_directory);
/* Sets an open file's or directory's mode to `wanted`, less the bits that the traces do not allow. Create the file with
 * a private mode, and call this before renaming it to its final name. `traces` is a list of paths that ends with NULL.
 * On failure it returns false and sets errno. */
bool permissions_follow(int fd, mode_t wanted, const char *const *traces);
bool permissions_follow_at(const char *path, mode_t wanted, const char *const *traces);
