/* Adds the streams of a trace to its loop tree. */
#include "model/loops/loop_tree.h"

void loops_gather_streams(struct loops *loops)
{
    const struct calls_section *part = &loops->trace->calls;
    loops->consumed = ARENA_NEW(&loops->arena, uint64_t, part->entity_count);
    loops->pending = ARENA_NEW(&loops->arena, uint64_t, part->entity_count);
    /* No rank may join a rank group twice, so each of a thread's streams needs a number of its own. Those of tails
     * (late calls) start at 2^31, and those of a rank's second tail continue after all that the rank has used. */
    uint32_t first_number = 0, streams_of_rank = 0;
    for (uint64_t stream = 0; stream < part->streams; stream++, streams_of_rank++) {
        int64_t last_rank = stream == 0 || stream == loops->trace->first_tail ? -1 : loops->view.rank;
        view_select(&loops->view, stream);
        if (loops->view.rank < last_rank)
            input_damaged(&(struct input){.arena = &loops->view.arena});
        if (loops->view.rank > last_rank)
            first_number = streams_of_rank = stream < loops->trace->first_tail ? 0 : 1U << 31;
        else if (loops->view.thread < loops->selected.thread)
            first_number = streams_of_rank;
        if (loops->view.rank == last_rank && loops->view.thread == loops->selected.thread)
            loops->selected.number++;
        else
            loops->selected = (struct thread_stream){loops->view.thread, first_number};
        if (loops->filter.rank != NULL && !loops->filter.rank(loops->view.rank, loops->filter.context))
            continue;
        struct tree *tree = loops_tree(loops);
        loops_place_lines(loops, tree);
        loops_gather(loops, tree);
    }
}
