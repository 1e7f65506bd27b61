#include "wrap/interpose/unexported_hooks.h"

#include "wrap/interpose/got_patch.h"

#include <string.h>

/* It is generated with the hooks, which a static program does not have. */
__attribute__((weak, visibility("default"))) extern const struct unexported_hook rondo_unexported_hooks[];

/* On the glibc of the build there is nothing to do. */
static bool is_needed(void)
{
    static _Atomic enum { UNKNOWN, NO, YES } answer;
    if (answer == UNKNOWN) {
        const struct unexported_hook *hook = rondo_unexported_hooks;
        while (hook != NULL && hook->name != NULL && symbols_next_in_libc(hook->name) == NULL)
            hook++;
        answer = hook != NULL && hook->name != NULL ? YES : NO;
    }
    return answer == YES;
}

/* Only a call that would reach the hook's own next function is redirected. A slot that points into its own module is
 * not bound yet, unless that module defines the name. */
static void *choose(const char *name, void *bound, void *data)
{
    const loaded_module *module = data;
    const struct unexported_hook *hook = rondo_unexported_hooks;
    while (hook->name != NULL && (*hook->name != *name || strcmp(hook->name, name) != 0))
        hook++;
    void *next = hook->name == NULL ? NULL : symbols_next_in_libc(name);
    if (next == NULL || module_symbol(module, name) != NULL)
        return NULL;
    loaded_module own = module_at(hook->entry_point);
    if (module_symbol(&own, name) != NULL || symbols_before(name, NULL).address != NULL)
        return NULL;
    return bound == next || bound == symbols_after(name, NULL).address || module_holds(module, bound)
               ? hook->entry_point
               : NULL;
}

/* A table of functions, as SQLite has, may have been changed by the program. */
static void *choose_for_pointer(const char *name, void *bound, void *module)
{
    return module_holds(module, bound) ? NULL : choose(name, bound, module);
}

static bool install(const loaded_module *module, void *unused)
{
    (void)unused;
    got_patch(module, choose, (void *)module);
    got_patch_pointers(module, choose_for_pointer, (void *)module);
    return false;
}

void unexported_hooks_install(const loaded_module *module)
{
    if (is_needed())
        install(module, NULL);
}

void unexported_hooks_install_everywhere(void)
{
    if (is_needed())
        module_search(install, NULL);
}
