/* In a relinked program, points every module's imports of HDF5 and PnetCDF functions at the entry points.
 *
 * Defining those names in the program would be simpler. But every probe of a build system would then find them, a
 * linker would drop the library as unneeded, and an archive's members would never be linked. */
#include "wrap/interpose/got_patch.h"
#include "wrap/interpose/libraries/resolve_real.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct {
    pthread_mutex_t lock;
    loaded_module program, importer;
    loaded_module copy; /* the library that the importer's previous function came from */
} redirection = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *(*real_dlopen)(const char *, int);

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct library_entry_point *)entry)->name);
}

/* Returns NULL for a function that the importer or the program defines, and for a weak import that is missing. */
static void *entry_point_named(const char *name, void *bound, void *unused)
{
    (void)bound, (void)unused;
    const struct library_entry_point *entry =
        is_library_name(name)
            ? bsearch(name, LIBRARY_ENTRY_POINTS, LIBRARY_ENTRY_POINT_COUNT, sizeof *LIBRARY_ENTRY_POINTS, compare_name)
            : NULL;
    if (entry == NULL || module_symbol(&redirection.importer, name) != NULL ||
        module_symbol(&redirection.program, name) != NULL)
        return NULL;
    if (module_symbol(&redirection.copy, name) == NULL)
        redirection.copy = library_module_of(&redirection.importer, name);
    return module_symbol(&redirection.copy, name) != NULL ? entry->address : NULL;
}

static bool redirect_module(const loaded_module *module, void *unused)
{
    (void)unused;
    redirection.importer = *module;
    redirection.copy = (loaded_module){0};
    got_patch(module, entry_point_named, NULL);
    return false;
}

static bool is_library(const loaded_module *module, void *unused)
{
    (void)unused;
    return module_symbol(module, "H5Fopen") != NULL || module_symbol(module, "ncmpi_open") != NULL;
}

/* Patches only the module at the address and those that it needs, since another thread may be loading others. */
static void redirect_all_needed_at(const void *address)
{
    loaded_module root = module_at(address);
    if (module_search(is_library, NULL).dlpi_phdr == NULL)
        return;
    pthread_mutex_lock(&redirection.lock);
    module_search_from(&root, redirect_module, NULL);
    pthread_mutex_unlock(&redirection.lock);
}

/* This replaces only the program's own calls, since dlopen() uses its caller's search path. */
static void *dlopen_and_redirect(const char *path, int flags)
{
    void *handle = real_dlopen(path, flags);
    int error = errno;
    struct link_map *map;
    if (handle != NULL && path != NULL && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
        redirect_all_needed_at(map->l_ld);
    errno = error;
    return handle;
}

static void *choose_dlopen(const char *name, void *bound, void *unused)
{
    (void)bound, (void)unused;
    return strcmp(name, "dlopen") == 0 && (real_dlopen = symbols_next_in_libc(name)) != NULL ? dlopen_and_redirect
                                                                                             : NULL;
}

/* This runs before the program's own constructors. */
static __attribute__((constructor(101))) void redirect_at_start(void)
{
    if (LIBRARY_ENTRY_POINT_COUNT == 0)
        return;
    int error = errno;
    redirection.program = module_at(&redirection);
    redirect_all_needed_at(&redirection);
    got_patch(&redirection.program, choose_dlopen, NULL);
    errno = error;
}
