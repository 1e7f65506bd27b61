/* Patches the global offset table of each module as it is loaded, to catch calls that the dynamic loader does not bind
 * to the tracer: those of a library opened with RTLD_DEEPBIND, and those to libaio, dlsym(), syscall(),
 * sigaction() and some of MPI's Fortran procedures. */
#pragma once

/* Patches the modules that are loaded at start-up. Later modules are patched as they arrive. */
void dlopen_hooks_init(void);
