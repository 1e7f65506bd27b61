/* The heat map of a census shows I/O. Where a filter asks for the MPI layer by name, it should show that too. */
#pragma once

#include "analyze/diagnose/io_profile.h"

/* Adds the time and the bytes of those calls. What a receive or a get brings counts as read, and all else as written.
 * Returns whether there were any. */
bool mpi_heat_add(const struct census *census);
