/* Redirects a loaded module's calls to other libraries, by patching its global offset table (GOT). A relinked program
 * needs this for names that it cannot define, since a definition would stop the linker taking the real one from an
 * archive. */
#pragma once

#include "wrap/interpose/elf_symbols.h"

typedef void *got_choice(const char *name, void *bound, void *context);

/* Calls `choose` for each function that the module imports, with the address that its slot holds now. If `choose`
 * returns a function and not NULL, the module's calls go to that function from then on. */
void got_patch(const struct dl_phdr_info *module, got_choice *choose, void *context);
/* The same for the module's variables that are initialised with the address of an imported symbol. */
void got_patch_pointers(const struct dl_phdr_info *module, got_choice *choose, void *context);
/* Sets to NULL the module's weak references to the names that pass the test. */
void got_clear_weak(const struct dl_phdr_info *module, bool (*test)(const char *name));
