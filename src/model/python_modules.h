/* Names the binaries of a Python program as its author knows them. */
#pragma once

#include <stdbool.h>

struct module_name {
    char text[128];
};

bool is_python_interpreter(const char *path);
/* Returns the name by which an extension module is imported, such as "mpi4py.MPI". For any other binary, returns the
 * last part of its path. A very long name is cut. */
struct module_name module_name_of(const char *path);
