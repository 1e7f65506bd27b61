/* mk/tracer.mk optimises this file whatever CFLAGS says, since watch_lookup() must end in a jump and not in a call. */
#include "wrap/interpose/dlsym_hook.h"

#include "wrap/core/code_origin.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/interpose/absent_functions.h"

#include <dlfcn.h>

static void *(*_Atomic real_dlsym)(void *, const char *);

/* Libraries ask for these to learn which MPI they have, and then call it as usual. */
static bool is_probe(const char *name)
{
    return strstr(name, "_version") != NULL || strcmp(name, "MPI_Initialized") == 0 ||
           strcmp(name, "MPI_Finalized") == 0 || strncmp(name, "MPI_Abi_", strlen("MPI_Abi_")) == 0 ||
           strncmp(name, "MPI_Wti", strlen("MPI_Wti")) == 0 || strncmp(name, "MPI_T_", strlen("MPI_T_")) == 0;
}

static bool bypasses_stubs(const char *name, const void *address, const void *caller)
{
    bool is_function = strncmp(name, "MPI_", strlen("MPI_")) == 0 && name[strlen("MPI_") + 1] >= 'a';
    return is_function && !is_probe(name) && tracer_is_active() && tracer_records(LAYER_MPI) &&
           origin_identify(address).origin == ORIGIN_MPI && origin_identify(caller).origin == ORIGIN_PROGRAM;
}

/* Searches the global scope past the tracer. If that fails, dlerror() says so. */
static __attribute__((noinline)) bool has_next(const char *name)
{
    return real_dlsym(RTLD_NEXT, name) != NULL;
}

static __attribute__((noinline)) void *look_up_in(void *handle, const char *name, const void *caller)
{
    void *address = real_dlsym(handle, name);
    if (address == NULL || (address == stand_in_named(name) && !has_next(name)))
        return NULL;
    if (bypasses_stubs(name, address, caller))
        unseen_note(NOTE_MPI, "");
    return address;
}

/* dlsym() resolves RTLD_NEXT and RTLD_DEFAULT relative to its caller, which must therefore stay the program. */
static void *watch_lookup(void *handle, const char *name)
{
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
        return look_up_in(handle, name, __builtin_return_address(0));
    if (function_is_absent(name) && !has_next(name))
        return NULL;
    return real_dlsym(handle, name);
}

void *dlsym_hook_stub_named(const char *name)
{
    if (strcmp(name, "dlsym") != 0)
        return NULL;
    if (real_dlsym == NULL && symbols_before(name, NULL).address == NULL)
        real_dlsym = symbols_after(name, NULL).address;
    return real_dlsym != NULL ? (void *)watch_lookup : NULL;
}
