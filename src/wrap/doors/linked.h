/* What only a relinked program needs. */
#ifndef RONDO_WRAP_DOORS_LINKED_H
#define RONDO_WRAP_DOORS_LINKED_H

/* Runs at start-up, and again at the first MPI call for a binding that was loaded since. */
void linked_redirect_fortran(void);

#endif
