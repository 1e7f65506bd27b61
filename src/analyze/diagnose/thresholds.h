/* The thresholds that the rules use, and that --threshold changes. docs/diagnosis.md says what each means. */
#pragma once

#include "rondo/trace.h"

/* X(name, type, default) for each threshold. Users write the name with '-' for '_'. A SHARE is from 0 to 1 and may be
 * given in percent, BYTES may have a unit such as KiB, and a NUMBER has no unit. */
#define THRESHOLD_LIST(X)            \
    X(min_share, SHARE, 0.02)        \
    X(full_share, SHARE, 0.15)       \
    X(min_seconds, NUMBER, 0.005)    \
    X(mpi_share, SHARE, 0.1)         \
    X(mpi_seconds, NUMBER, 0.02)     \
    X(stalled, SHARE, 0.5)           \
    X(small_message, BYTES, 1 << 10) \
    X(min_calls, NUMBER, 100)        \
    X(min_syncs, NUMBER, 10)         \
    X(small, BYTES, 1 << 20)         \
    X(stdio_volume, BYTES, 4 << 20)  \
    X(random, SHARE, 0.2)            \
    X(misaligned, SHARE, 0.1)        \
    X(redundant, SHARE, 0.2)         \
    X(single_writer, SHARE, 0.9)     \
    X(imbalance, SHARE, 0.15)        \
    X(many_ranks, NUMBER, 8)         \
    X(many_files, NUMBER, 100)       \
    X(chunking, NUMBER, 2)           \
    X(amplification, NUMBER, 3)      \
    X(flow_bytes, BYTES, 64 << 10)   \
    X(many_steps, NUMBER, 3)

#define AS_THRESHOLD_MEMBER(name, type, value) double name;
struct thresholds {
    THRESHOLD_LIST(AS_THRESHOLD_MEMBER)
};

extern const struct thresholds DEFAULT_THRESHOLDS;

/* Parses "NAME=VALUE", or a list of those separated by commas. A value may end in % or in a unit such as KiB. */
bool thresholds_set(struct thresholds *thresholds, const char *text, rondo_error *error);
