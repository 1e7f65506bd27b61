/* Preload this to time MPI_Finalize. Each rank prints "finalize START END" to standard error, in seconds of the node's
 * clock. It works with any MPI. Rondo passes the call on to this library, and writes its trace in a callback from MPI,
 * so the time includes that work. */
#include "timing.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

int MPI_Finalize(void);
/* Fortran's bindings call this name. */
int PMPI_Finalize(void) __attribute__((alias("MPI_Finalize")));

int MPI_Finalize(void)
{
    int (*finalize)(void) = (int (*)(void))dlsym(RTLD_NEXT, "PMPI_Finalize");
    double start = now();
    int result = finalize();
    char line[80];
    int length = snprintf(line, sizeof line, "\nfinalize %.6f %.6f\n", start, now());
    /* A tracer would record write(). */
    syscall(SYS_write, STDERR_FILENO, line, (size_t)length);
    return result;
}
