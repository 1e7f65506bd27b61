/* Redirects a loaded module's calls to other libraries, by patching its global offset table (GOT). A relinked program
 * needs this for names that it cannot define, since a definition would stop the linker taking the real one from an
 * archive. */
#pragma once

#include "wrap/interpose/elf_symbols.h"

/* Calls `choose` for each function that the module imports, with the address that its slot holds now. If `choose`
 * returns a function and not NULL, the module's calls go to that function from then on. */
void got_patch(const struct dl_phdr_info *module, void *(*choose)(const char *name, void *bound, void *context),
               void *context);
/* Sets to NULL the module's weak references to the names that pass the test. */
void got_clear_weak(const struct dl_phdr_info *module, bool (*test)(const char *name));
