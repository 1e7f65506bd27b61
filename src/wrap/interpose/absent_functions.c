#include "wrap/interpose/absent_functions.h"

#include "wrap/interpose/got_patch.h"
#include "wrap/interpose/tracer_detection.h"

#include <stdatomic.h>
#include <string.h>

/* Threads that fill this in at the same time store the same values. */
static struct symbol_table own_symbols(void)
{
    static _Atomic uintptr_t base;
    static const ElfW(Dyn) * _Atomic dynamic;
    if (dynamic == NULL) {
        loaded_module own = module_at((const void *)own_symbols);
        base = own.dlpi_addr;
        dynamic = symbols_of(&own).dynamic;
    }
    return (struct symbol_table){base, dynamic};
}

static bool is_rondos_own(const char *name)
{
    return strncmp(name, "rondo_", strlen("rondo_")) == 0 || strcmp(name, "__gmon_start__") == 0 ||
           strcmp(name, "__asan_default_options") == 0;
}

void *stand_in_named(const char *name)
{
    void *address = tracer_preload_path() != NULL ? symbols_find(own_symbols(), name).address : NULL;
    return address == NULL || is_rondos_own(name) ? NULL : address;
}

bool function_is_absent(const char *name)
{
    return stand_in_named(name) != NULL && symbols_after(name, NULL).address == NULL &&
           symbols_before(name, NULL).address == NULL;
}

void absent_functions_hide(const loaded_module *module)
{
    got_clear_weak(module, function_is_absent);
}
