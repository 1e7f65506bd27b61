/* Works out, from the structure of the series that a round has read, for how many rounds they will repeat. */
#pragma once

#include "compress/series.h"
#include "model/visit/round_log.h"

/* If `multiple` is 1, the series repeat for so many rounds, counted from the one that was read. Otherwise they may
 * repeat once a round is made that many times as long. */
struct forecast {
    uint64_t rounds, multiple;
};

/* What a round has read of one series. */
struct reading {
    const struct series *series;
    uint64_t position, count;
    bool may_drift;
};

/* Both look at most `most` rounds ahead. */
struct forecast forecast_reading(struct reading reading, uint64_t most);
struct forecast forecast_rounds(const struct round_logs *logs, const struct round *round, uint64_t most);
