/* mk/tracer.mk optimises this file whatever CFLAGS says, since watch_lookup() must end in a jump and not in a call. */
#include "wrap/interpose/dlsym_hook.h"

#include "wrap/core/code_origin.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unseen_notes.h"

#include <dlfcn.h>

static void *(*_Atomic real_dlsym)(void *, const char *);

bool dlsym_hook_find_mpi(void)
{
    if (real_dlsym == NULL && tracer_records(LAYER_MPI) && symbols_after(MPI_MARK, NULL).address != NULL &&
        symbols_before("dlsym", NULL).address == NULL)
        real_dlsym = symbols_after("dlsym", NULL).address;
    return real_dlsym != NULL;
}

/* Libraries ask for these to learn which MPI they have, and then call it as usual. */
static bool is_probe(const char *name)
{
    return strstr(name, "_version") != NULL || strcmp(name, "MPI_Initialized") == 0 ||
           strcmp(name, "MPI_Finalized") == 0 || strncmp(name, "MPI_Abi_", strlen("MPI_Abi_")) == 0 ||
           strncmp(name, "MPI_Wti", strlen("MPI_Wti")) == 0 || strncmp(name, "MPI_T_", strlen("MPI_T_")) == 0;
}

static __attribute__((noinline)) void *look_up_mpi(void *handle, const char *name, const void *caller)
{
    void *address = real_dlsym(handle, name);
    bool is_function = name[strlen("MPI_") + 1] >= 'a';
    if (address != NULL && is_function && !is_probe(name) && tracer_is_active() &&
        origin_identify(address).origin == ORIGIN_MPI && origin_identify(caller).origin == ORIGIN_PROGRAM)
        unseen_note(NOTE_MPI, "");
    return address;
}

/* dlsym() resolves RTLD_NEXT and RTLD_DEFAULT relative to its caller, which must therefore stay the program. */
static void *watch_lookup(void *handle, const char *name)
{
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT && strncmp(name, "MPI_", strlen("MPI_")) == 0)
        return look_up_mpi(handle, name, __builtin_return_address(0));
    return real_dlsym(handle, name);
}

void *dlsym_hook_stub_named(const char *name)
{
    return strcmp(name, "dlsym") == 0 ? (void *)watch_lookup : NULL;
}
