/* Works out which parameters of a function must be decoded for what a pass needs. Each result has a bit for each. */
#pragma once

#include "format/reader/open_trace.h"
#include "model/visit/visitor.h"

/* Returns the parameters to decode for a function, or 0 if the pass neither reads it nor needs its offsets. */
uint32_t needed_params(const struct visit_needs *needs, const struct function *function, bool needs_offsets);
/* Returns those among them that may drift. */
uint32_t drifting_params(const struct visit_needs *needs, const struct function *function, bool needs_offsets);
/* Returns those on which the estimate of a call's duration depends. */
uint32_t duration_params(const struct function *function);
/* Returns those that read or move the offset predictors. */
uint32_t offset_params(const struct function *function);
/* Offsets are predicted from other calls, so a pass that reads any needs all. */
bool needs_any_offset(const struct visit_needs *needs, const rondo_trace *trace);

/* An edited array and its completions can be read only together, and only call by call. */
static inline uint32_t edited_params(const struct layout *layout)
{
    return param_bit(layout->edited) | param_bit(layout->completions);
}
