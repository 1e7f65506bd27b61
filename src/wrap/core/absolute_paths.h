/* Absolute paths, as the trace stores them. Links and ".." stay as the program wrote them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The kernel's name for what a descriptor refers to. False if that is no path. */
bool path_of_descriptor(int fd, char *out, size_t room);
/* Cuts off what the kernel adds to the name of a file that has been removed. */
void path_cut_deleted(char *path);
/* `directory` is a descriptor or AT_FDCWD. False if the result was cut short or is still relative. If that is for
 * its length, errno is ENAMETOOLONG. */
bool path_make_absolute(int directory, const char *path, char *out, size_t room);
