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
