/* What only a relinked program needs. */
#pragma once

/* Runs at start-up, and again at the first MPI call for a binding that was loaded since. */
void linked_redirect_fortran(void);
