/* Room for arenas to grow in place, without reserving it: a reservation would count against the program's `ulimit -v`.
 * They lie far apart, in a part of the address space that the kernel hands out last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Maps the first bytes of a free place. NULL if there is none, as under a sanitizer that owns those addresses. */
char *address_space_take(size_t size);
/* Maps exactly these bytes. False if something else is there, or memory is short. */
bool address_space_map(char *address, size_t size);
void address_space_give_back(char *place, size_t size);
