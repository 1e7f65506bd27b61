/* Reaches the calls that the loader does not bind to the tracer's names, by changing where a module's calls go: those
 * of a library that is opened with RTLD_DEEPBIND, those to libaio, and an MPI program's calls to dlsym(). */
#pragma once

/* For the modules that are there at the start. Later ones are taken as they are loaded. */
void loading_start(void);
