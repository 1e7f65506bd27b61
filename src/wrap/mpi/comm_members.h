/* Notes which ranks of the world a new communicator or window reaches, so that a reader can resolve its peers from one
 * rank's calls alone. */
#pragma once

#include "wrap/core/capture.h"

#include <mpi.h>

/* Puts an array of runs, each a first rank, a stride and a count. A process of another job is -1. An
 * intercommunicator's are those of its remote group. */
void put_members(struct call *call, MPI_Comm comm);
