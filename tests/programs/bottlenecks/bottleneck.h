/* The common main() of the programs that test `rondo diagnose`. A "plant" is a function that does some work with one
 * deliberate bottleneck, or does the same work without it. The source line at fault ends in a comment with the
 * plant's name. Usage: PROGRAM NAME faulty|healthy, in a directory that has ./out. */
#pragma once

#include "../check.h"

#include <mpi.h>
#include <stdbool.h>
#include <string.h>

enum { KIB = 1024, MIB = KIB * KIB, ROOM = 8 * MIB };

struct job {
    int rank, ranks;
    bool is_faulty;
    char *data;   /* ROOM bytes */
    char own[64]; /* the name of a file for this rank */
};

struct plant {
    const char *name;
    void (*run)(const struct job *job);
};

/* The list ends with an empty one. `finish` runs after the plant, and may be NULL. */
static inline int run_plant(int argc, char **argv, const struct plant *plant, void (*finish)(const struct job *))
{
    static char data[ROOM];
    /* Page faults take each rank another time, which after MPI_Init would be a real imbalance. */
    memset(data, 'x', ROOM);
    MPI_Init(&argc, &argv);
    CHECK(argc == 3);
    struct job job = {.is_faulty = strcmp(argv[2], "faulty") == 0, .data = data};
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    snprintf(job.own, sizeof job.own, "out/rank%d.dat", job.rank);
    while (plant->name != NULL && strcmp(plant->name, argv[1]) != 0)
        plant++;
    CHECK(plant->name != NULL);
    plant->run(&job);
    if (finish != NULL)
        finish(&job);
    return MPI_Finalize();
}
