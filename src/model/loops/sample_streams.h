/* Chooses a few streams to stand for all those of the selected ranks, in time that hardly depends on their number. */
#pragma once

#include "format/reader/stream_view.h"

enum { SAMPLED_RANKS = 64, SAMPLED_OF_RANK = 64, MOST_SAMPLED = 320 };

struct stream_sample {
    size_t count;
    uint64_t streams[MOST_SAMPLED]; /* ascending */
    int64_t rank_count;             /* how many ranks the filter admits */
    bool is_complete;               /* these are all their streams */
};

/* Takes ranks from all over the job, and a stream of each timing group, so that ranks with unusual times are among
 * them. Afterwards no stream is selected. */
void sample_streams(struct view *view, const rondo_loop_filter *filter, struct stream_sample *sample);
