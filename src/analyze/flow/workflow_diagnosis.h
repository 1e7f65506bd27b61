/* Diagnoses several traces as one: the findings of each, weighed against the whole workflow, and those of its flow. */
#pragma once

#include "analyze/flow/flow.h"

struct workflow_diagnosis {
    const struct flow *flow;
    size_t count;
    struct listed_finding *findings; /* the greatest loss first */
};

/* Under mpiexec all processes must call this, and all but the first get a result without a flow. */
struct workflow_diagnosis workflow_diagnose(struct analysis *analysis, const struct trace_set *set,
                                            const struct flow_options *options);
void workflow_diagnosis_print(FILE *out, const struct workflow_diagnosis *diagnosis);
json_t *workflow_diagnosis_json(const struct workflow_diagnosis *diagnosis);
