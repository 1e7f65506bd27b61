/* Gives arenas room to grow in place without reserving it, since a reservation would count against the program's
 * `ulimit -v`. Each arena gets a "place": a start address far from the others, in a range that the kernel uses last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Maps the first `size` bytes of a free place. Returns NULL if there is none, as when a sanitizer owns the range. */
char *placement_claim(size_t size);
/* Maps exactly these bytes. Returns false if something else is mapped there or memory is short. */
bool placement_map(char *address, size_t size);
void placement_release(char *place, size_t size);
