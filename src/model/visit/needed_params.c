#include "model/visit/needed_params.h"

static uint32_t name_params(const struct function *function)
{
    uint32_t names = 0;
    for (size_t i = 0; i < function->layout.param_count; i++)
        names |= (uint32_t)param_takes_name(&function->layout.params[i]) << i;
    return names;
}

/* A seek's result is stored relative to its second parameter. */
uint32_t offset_params(const struct function *function)
{
    int seek = layout_find(&function->layout, CODING_SEEK);
    return param_bit(function->offset) | (seek < 0 ? 0 : param_bit(seek) | param_bit(1));
}

uint32_t duration_params(const struct function *function)
{
    return function->summed | name_params(function);
}

bool needs_any_offset(const struct visit_needs *needs, const rondo_trace *trace)
{
    for (size_t i = 0; i < trace->function_count; i++)
        if (needs->params[i] != RONDO_LEAVE_OUT && (needs->params[i] & param_bit(trace->functions[i].offset)))
            return true;
    return false;
}

uint32_t needed_params(const struct visit_needs *needs, const struct function *function, bool needs_offsets)
{
    const struct layout *layout = &function->layout;
    uint32_t asked = needs->params[function->public.index], offsets = needs_offsets ? offset_params(function) : 0;
    if (asked == RONDO_LEAVE_OUT && offsets == 0)
        return 0;
    uint32_t params = (asked == RONDO_LEAVE_OUT ? 0 : asked) | function->summed;
    if (needs->drifting != NULL)
        params |= needs->drifting[function->public.index];
    params = offsets != 0 ? params | offsets | param_bit(function->file) : params & ~offset_params(function);
    if ((params & name_params(function)) || needs->has_seconds || needs->has_starts)
        params |= name_params(function);
    if (params & function->resolved)
        params |= param_bit(function->place);
    /* An edited array depends on all its earlier calls. */
    return params & ((1U << layout->param_count) - 1) & ~edited_params(layout);
}

uint32_t drifting_params(const struct visit_needs *needs, const struct function *function, bool needs_offsets)
{
    uint32_t asked = needs->drifting == NULL ? 0 : needs->drifting[function->public.index];
    return (asked | (needs_offsets ? offset_params(function) : 0)) & ~function->summed & ~name_params(function);
}
