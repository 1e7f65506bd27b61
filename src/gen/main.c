/* The build's code generator. It writes the tracer's stubs and replay's dispatch from wrappers.def. */
#include "gen/generate.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5) {
        (void)fputs("usage: generate KINDS WRAPPERS DIRECTORY [MPI_FUNCTIONS]\n", stderr);
        return 2;
    }
    struct table kinds = {0};
    return read_kinds(argv[1], &kinds) && generate(&kinds, argv[2], argv[3], argv[4]) ? 0 : 2;
}
