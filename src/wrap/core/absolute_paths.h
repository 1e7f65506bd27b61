/* Makes paths absolute, which is how a trace stores them. Symbolic links and ".." stay as the program wrote them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Gets the kernel's name for what a file descriptor refers to. Returns false if that is not a path, as for a pipe. */
bool path_of_descriptor(int fd, char *out, size_t room);
/* Removes the " (deleted)" that the kernel adds to the name of a file that has been unlinked. */
void path_cut_deleted(char *path);
/* `directory` is a file descriptor or AT_FDCWD. Returns false if the result was truncated or is still relative. If the
 * cause is the length, errno is ENAMETOOLONG. */
bool path_make_absolute(int directory, const char *path, char *out, size_t room);
/* Makes the file name that a library was given absolute, and keeps errno. A NULL or empty name gives an empty path.
 * With `is_for_mpi`, it drops a prefix that tells ROMIO the type of file system, as in "ufs:/data/out". */
void path_of_file_name(const char *name, bool is_for_mpi, char *out, size_t room);
/* Returns whether the path leads to a file of this type, such as S_IFDIR. */
bool path_has_type(const char *path, unsigned type);
