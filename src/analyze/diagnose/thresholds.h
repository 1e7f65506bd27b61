/* The numbers by which the rules judge. docs/diagnosis.md says what each means. */
#pragma once

#include "rondo/trace.h"

struct thresholds {
    double min_share, full_share, min_seconds, min_calls, min_syncs;
    double small, stdio_volume, random, misaligned, redundant, single_writer, imbalance;
    double many_ranks, many_files, chunking, amplification;
};

extern const struct thresholds DEFAULT_THRESHOLDS;

/* Takes "NAME=VALUE", or a list of those. A value may end in %, or in a unit such as KiB. */
bool thresholds_set(struct thresholds *thresholds, const char *text, rondo_error *error);
