/* Watches dlsym(). A program that looks MPI's functions up in the library itself bypasses the stubs, which the trace
 * must say. And a lookup must not find a function that only the tracer has (absent_functions.h). */
#pragma once

/* Returns the replacement if the name is "dlsym", unless a module before the tracer replaces it already. */
void *dlsym_hook_stub_named(const char *name);
