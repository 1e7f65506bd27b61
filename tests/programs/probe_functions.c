/* Prints which functions seem to exist, as code for which MPI or HDF5 is optional would find out. With -DLIBRARY this
 * is a library that asks in its constructor. The program takes pairs of "local" or "global" and a library to open. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

__attribute__((weak)) int MPI_Initialized(int *), PMPI_Comm_rank(void), MPI_Finalized(int *), H5Fcreate(void);
static int (*const volatile in_data)(int *) = MPI_Finalized;

static void probe(const char *who)
{
    static const char *const NAMES[] = {"MPI_Get_version", "PMPI_Init", "H5Fopen", "ncmpi_open", "write", "unknown"};
    void *program = dlopen(NULL, RTLD_LAZY);
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        int by_default = dlsym(RTLD_DEFAULT, NAMES[i]) != NULL, by_next = dlsym(RTLD_NEXT, NAMES[i]) != NULL;
        int in_program = dlsym(program, NAMES[i]) != NULL;
        printf("%s %s: default %d, program %d, next %d, error %d\n", who, NAMES[i], by_default, in_program, by_next,
               dlerror() != NULL);
    }
    printf("%s weak: %d %d %d %d\n", who, MPI_Initialized != NULL, PMPI_Comm_rank != NULL, in_data != NULL,
           H5Fcreate != NULL);
}

#ifdef LIBRARY
__attribute__((constructor)) static void start(void)
{
    probe("library");
}
#else
int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2)
        if (dlopen(argv[i + 1], RTLD_NOW | (strcmp(argv[i], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL)) == NULL)
            return 1;
    probe("program");
    return 0;
}
#endif
