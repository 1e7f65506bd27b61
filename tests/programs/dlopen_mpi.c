/* Runs `solve` from a library that it opens as Python opens an extension. Usage: dlopen_mpi LIBRARY [ARGUMENT...] */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* How libraries that can do without MPI look for it. */
extern int MPI_Initialized(int *flag) __attribute__((weak));

int main(int argc, char **argv)
{
    int started = 0;
    if (argc < 2 || (MPI_Initialized != NULL && (MPI_Initialized(&started) != 0 || started)))
        return 2;

    /* The tracer's first look for a function must not clear the loader's message. */
    if (dlopen("./missing.so", RTLD_NOW) != NULL || remove("missing.so") == 0)
        return 3;
    const char *message = dlerror();
    if (message == NULL || strstr(message, "missing.so") == NULL)
        return 4;

    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*solve)(int, char **) = library == NULL ? NULL : dlsym(library, "solve");
    return solve == NULL ? 5 : solve(argc - 1, argv + 1) | dlclose(library);
}
