/* Prints a workflow's flow as text, as JSON and as a graph. */
#pragma once

#include "analyze/flow/flow_groups.h"

/* "4 steps in 2 traces ran for 3 s. 2 files of 1 MiB passed from one step to another." */
const char *flow_in_words(const struct flow *flow);
/* Without `shows_all`, like steps and like files share a line. */
void flow_print(FILE *out, const struct flow *flow, bool shows_all);
void flow_print_caveats(FILE *out, const struct flow *flow);
json_t *flow_json(const struct flow *flow);
json_t *flow_traces_json(const struct trace_set *set);
/* Prints DOT. `drawing` is a struct flow_drawing. */
void flow_print_dot(FILE *out, const void *drawing);

struct flow_drawing {
    const struct flow *flow;
    size_t most_nodes; /* of steps, and of files */
};
