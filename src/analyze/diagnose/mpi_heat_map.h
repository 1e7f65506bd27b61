/* Adds MPI communication to the profile's heat map, which otherwise shows only I/O, if --layer names mpi. */
#pragma once

#include "analyze/diagnose/io_profile.h"

/* Receives and gets count as reads, and all other calls as writes. Returns whether any call was added. */
bool mpi_heat_add(const struct io_profile *profile);
