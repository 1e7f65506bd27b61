/* The rules. Each says what part of a cell's time its fault costs. */
#pragma once

#include "analyze/diagnose/io_profile.h"
#include "analyze/diagnose/thresholds.h"

/* From the most specific to the most general. Where two blame the same calls, the earlier is the cause. */
enum rule_id {
    RULE_CHUNKING,
    RULE_AMPLIFICATION,
    RULE_INDEPENDENT,
    RULE_RANDOM,
    RULE_REDUNDANT,
    RULE_SYNC,
    RULE_STDIO,
    RULE_SMALL_READS,
    RULE_SMALL_WRITES,
    RULE_MISALIGNED,
    RULE_SINGLE_WRITER,
    RULE_IMBALANCE,
    RULE_SEEKS,
    RULE_FILE_PER_PROCESS,
    RULE_METADATA,
    RULES
};

struct symptom {
    const char *name;
    double (*blame)(const struct census *census, const struct thresholds *limits, const struct cell *cell);
    enum rule_id id;
    bool blames_one_rank, spares_bursts;
};

extern const struct symptom SYMPTOMS[RULES];

/* Whether all that a rule has blamed on a line, or on a family of files, is enough to speak of. */
bool rule_has_enough(enum rule_id rule, const struct thresholds *limits, const struct load *load,
                     const struct signs *signs);
/* Whether the small transfers are those beneath the calls. */
bool is_split_beneath(const struct load *load, const struct signs *signs);
/* How many ranks have read each byte of a family's files. */
double copies_read(const struct family *family);
