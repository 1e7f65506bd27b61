/* Coordinates and neighbours in a process grid. A direction is one of the 27 steps to a neighbour or to the rank
 * itself, and its opposite is DIRECTIONS - 1 minus it. */
#pragma once

#include "rondo/model.h"

enum {
    DIRECTIONS = 27,
    DIRECTION_SELF = 13,
    DIRECTION_NONE = -1, /* the peer is no neighbour, or not always the same one */
    DIRECTION_ANY = -2,  /* there is no peer, or it is MPI_PROC_NULL */
};

static inline int64_t grid_stride(const rondo_grid *grid, int axis)
{
    return axis == 0 ? grid->sizes[1] * grid->sizes[2] : axis == 1 ? grid->sizes[2] : 1;
}

static inline int64_t grid_coordinate(const rondo_grid *grid, int64_t rank, int axis)
{
    return rank / grid_stride(grid, axis) % grid->sizes[axis];
}

static inline int direction_along(int axis, int step)
{
    return DIRECTION_SELF + step * (axis == 0 ? 9 : axis == 1 ? 3 : 1);
}

/* Returns -1 if the direction leaves the grid. */
int64_t grid_neighbour(const rondo_grid *grid, int64_t rank, int direction);
/* Returns DIRECTION_NONE unless the peer is a neighbour. On a periodic axis of two ranks, the step is always forward.
 */
int grid_direction(const rondo_grid *grid, int64_t rank, int64_t peer);
/* Returns on how many axes that are not periodic the rank is the first or the last. */
int grid_borders(const rondo_grid *grid, int64_t rank);
