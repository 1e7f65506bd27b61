/* Changes where a loaded library's calls to other libraries go. A relinked program needs this for the names that it
 * cannot define, since a definition would keep the linker from taking the real one out of an archive. */
#pragma once

#include "wrap/interpose/elf_symbols.h"

/* `choose` gets each name that the module reaches through the loader, and gives a function for it or NULL. */
void redirect_calls(const struct dl_phdr_info *module, void *(*choose)(const char *name));
/* The same, where the choice also depends on where the call goes now. */
void redirect_slots(const struct dl_phdr_info *module, void *(*choose)(const char *name, void *bound, void *context),
                    void *context);
