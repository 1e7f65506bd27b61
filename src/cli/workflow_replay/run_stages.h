/* Replays the stages of a workflow in their order, each as a child process that runs `rondo replay`. */
#pragma once

#include "cli/workflow_replay/replay_plan.h"

#include <jansson.h>

struct stage_options {
    const char *rondo, *launcher; /* the second is a shell command, in which %n stands for the number of ranks */
    size_t word_count;
    const char **words; /* the options that each replay gets */
    double speed;       /* 0 for no delays */
    bool is_serial;
};

/* Both return a JSON array with the summary of each stage, which the analysis owns. They fail it if a stage fails. The
 * first makes every check of a dry run, and changes nothing. */
json_t *stages_check(struct analysis *analysis, const struct replay_stage *stages, size_t count,
                     const struct stage_options *options);
json_t *stages_run(struct analysis *analysis, const struct replay_stage *stages, size_t count,
                   const struct stage_options *options);
