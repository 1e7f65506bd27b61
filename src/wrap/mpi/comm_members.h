/* Records which world ranks a new communicator or window has, so that a reader can resolve its peers from the calls of
 * one rank alone. */
#pragma once

#include "wrap/core/capture.h"

#include <mpi.h>

/* Puts an array of runs, each a first rank, a stride and a count. A process of another job is -1. For an
 * intercommunicator, the members are those of its remote group. */
void put_members(struct call *call, MPI_Comm comm);
