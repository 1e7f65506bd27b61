#ifndef RONDO_WRAP_DOORS_FORTRAN_H
#define RONDO_WRAP_DOORS_FORTRAN_H
#include "wrap/doors/doors.h"
static inline bool fortran_may_ask(enum door door)
{
    (void)door;
    return false;
}
static inline bool fortran_asks_for_itself(enum door door, const void *caller)
{
    (void)door, (void)caller;
    return false;
}
#endif
