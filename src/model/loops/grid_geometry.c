#include "model/loops/grid_geometry.h"

int64_t grid_neighbour(const rondo_grid *grid, int64_t rank, int direction)
{
    int64_t peer = 0;
    for (int axis = 0; axis < RONDO_AXES; axis++) {
        int64_t size = grid->sizes[axis], at = grid_coordinate(grid, rank, axis) + RONDO_STEP(direction, axis);
        if (!grid->periodic[axis] && (at < 0 || at >= size))
            return -1;
        peer = peer * size + (at + size) % size;
    }
    return peer;
}

int grid_direction(const rondo_grid *grid, int64_t rank, int64_t peer)
{
    if (peer < 0 || peer >= grid->sizes[0] * grid_stride(grid, 0))
        return DIRECTION_NONE;
    int direction = 0;
    for (int axis = 0; axis < RONDO_AXES; axis++) {
        int64_t size = grid->sizes[axis], step = grid_coordinate(grid, peer, axis) - grid_coordinate(grid, rank, axis);
        if (grid->periodic[axis] && step != 0)
            step = step == 1 - size ? 1 : step == size - 1 && size > 2 ? -1 : step;
        if (step < -1 || step > 1)
            return DIRECTION_NONE;
        direction = 3 * direction + (int)step + 1;
    }
    return direction;
}

int grid_borders(const rondo_grid *grid, int64_t rank)
{
    int borders = 0;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        int64_t at = grid_coordinate(grid, rank, axis);
        borders += !grid->periodic[axis] && (at == 0 || at == grid->sizes[axis] - 1);
    }
    return borders;
}
