/* Lets a few ranks of a wide job stand for all.
 *
 * Each axis of the grid, or the line of ranks if there is no grid, is cut into segments, and so the job into boxes. In
 * a box all ranks have the same loops, and each stored number is linear along each axis. So is each value of a call. A
 * formula that is linear in the coordinates therefore holds on the whole box if it holds on its corners, and the least
 * and greatest values lie there too. The sampled ranks are the first, second and last of each segment: the third point
 * shows up a peer that wraps around within the box. */
#pragma once

#include "model/loops/grid_geometry.h"

struct rank_boxes {
    bool is_sampled; /* if not, each rank stands only for itself */
    rondo_grid layout;
    size_t segment_counts[RONDO_AXES];
    uint32_t *starts[RONDO_AXES]; /* of the segments, and then the axis's size */
    size_t sample_count;
    int64_t *samples; /* ascending */
    size_t stream_count;
    uint64_t *streams; /* of the samples, ascending */
};

struct box {
    int64_t lowest, highest; /* ranks */
};

struct box rank_box_of(const struct rank_boxes *boxes, int64_t rank);
/* Returns the sampled rank that stands for a rank. */
int64_t rank_boxes_sample(const struct rank_boxes *boxes, int64_t rank);
/* Returns the lowest rank above `rank` that one of these ascending samples stands for, or -1. */
int64_t rank_boxes_next(const struct rank_boxes *boxes, const int64_t *samples, size_t count, int64_t rank);
/* Returns how many ranks these sampled ones stand for, themselves included. */
uint64_t rank_boxes_total(const struct rank_boxes *boxes, const int64_t *samples, size_t count);
