/* A file that is made from traces holds their names and command lines, so nobody may read it who cannot read them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The mode that a new file or directory would get. */
mode_t permissions_default(bool is_directory);
/* Gives an open file or directory what the traces allow of the wanted mode. Create it private, and call this before it
 * gets its name. The traces' paths end with NULL. False with the cause in errno. */
bool permissions_follow(int fd, mode_t wanted, const char *const *traces);
bool permissions_follow_at(const char *path, mode_t wanted, const char *const *traces);
