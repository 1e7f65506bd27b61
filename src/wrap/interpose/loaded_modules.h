/* Searches the loaded modules: the program and its shared libraries. Unlike dlopen(), this reaches a library that was
 * opened with RTLD_LOCAL without changing its state, and is safe while that library is being unloaded. */
#pragma once

#include "wrap/interpose/elf_symbols.h"

/* dlpi_name is empty for the program. If a search finds no module, dlpi_name and dlpi_phdr are NULL. */
typedef struct dl_phdr_info loaded_module;

typedef bool module_test(const loaded_module *module, void *context);
/* `address` is what the import's slot holds, which may not be bound yet. */
typedef bool import_test(const loaded_module *module, const char *name, const void *address, void *context);

/* Returns the first module, in the order of loading, that passes the test. */
loaded_module module_search(module_test *test, void *context);
/* Searches only `root` and all the modules that it needs, nearest first. */
loaded_module module_search_from(const loaded_module *root, module_test *test, void *context);
loaded_module module_at(const void *address);
/* Returns a number that changes whenever a module is loaded or unloaded. */
uint64_t modules_generation(void);

/* Returns NULL unless the module itself defines the symbol. */
void *module_symbol(const loaded_module *module, const char *name);
/* These return the first definition in the modules that were loaded after the tracer's own module, or before it. They
 * also fill in `module`, unless it is NULL. */
struct definition symbols_after(const char *name, loaded_module *module);
struct definition symbols_before(const char *name, loaded_module *module);
bool module_holds(const loaded_module *module, const void *address);
bool module_has_versions(const loaded_module *module);
bool module_is_program(const loaded_module *module);
/* Stops at the first import that passes the test, and returns whether there was one. */
bool module_has_import(const loaded_module *module, import_test *test, void *context);
