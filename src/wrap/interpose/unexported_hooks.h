/* In a relinked program, catches the functions that the build's glibc lacked but the running one has, such as
 * closefrom() in a container with a newer system.
 *
 * The program must not define those names. A configure script would find them, although no header declares them. The
 * linker would not export them either, since no library at link time has them. So their hooks are put into each
 * module's global offset table instead. The preloaded library does the opposite: it exports all its hooks, and hides
 * those that the running glibc lacks (absent_functions.h). */
#pragma once

#include "wrap/interpose/loaded_modules.h"

struct unexported_hook {
    const char *name; /* NULL at the end of the list */
    void *entry_point;
};

/* Redirects the module's calls. It works before the tracer has started, and more than once. */
void unexported_hooks_install(const loaded_module *module);
void unexported_hooks_install_everywhere(void);
