/* The programs that the simulated ranks of simulate.c run. */
#pragma once

#include "rondo/trace.h"
#include "simulated_process.h"

struct simulated_job {
    const char *name;
    void (*run)(struct simulated_process *process, int64_t ranks);
    /* Returns whether a call that was read back has the right values. `seen` counts its function's earlier calls. */
    bool (*check)(const rondo_call *call, int64_t ranks, uint64_t seen);
    /* Runs a second thread, which may make no calls. NULL if no rank has one. */
    void (*run_thread)(struct simulated_process *process, int64_t ranks);
};

/* A halo exchange on a 3-D grid, with checkpoints to a file for each rank and to a shared one. */
extern const struct simulated_job STENCIL_JOB;
/* MPI_Alltoallv with random counts, so that no two ranks are alike. */
extern const struct simulated_job ALLTOALLV_JOB;
/* Sends and writes whose numbers are functions of the rank, linear or not. Each number of ranks has other functions. */
extern const struct simulated_job FORMULAS_JOB;
