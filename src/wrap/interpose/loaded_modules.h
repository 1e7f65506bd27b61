/* Searches among the loaded modules. Unlike dlopen, this reaches a library that was opened with RTLD_LOCAL without
 * touching its state, and is safe while that is being unloaded. */
#pragma once

#include "wrap/interpose/elf_symbols.h"

/* Its dlpi_phdr is NULL if there is no such module. */
typedef struct dl_phdr_info loaded_module;

typedef bool module_test(const loaded_module *module, void *context);
/* `address` is what the loader has put in the import's place, which may be nothing yet. */
typedef bool import_test(const loaded_module *module, const char *name, const void *address, void *context);

/* The first module in the order of loading that passes the test. */
loaded_module module_search(module_test *test, void *context);
/* The same among a module and all that it needs, nearest first. */
loaded_module module_search_from(const loaded_module *root, module_test *test, void *context);
loaded_module module_at(const void *address);
/* Changes whenever a module is loaded or unloaded. */
uint64_t modules_generation(void);

/* NULL unless the module itself defines it. */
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
