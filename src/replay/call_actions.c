#include "replay/call_actions.h"

#include "format/descriptor.h"
#include "model/events/function_facts.h"
#include "model/polls.h"

/* A trace from an earlier release may lack the notes after the result. */
static size_t fewest_params(const struct layout *layout)
{
    size_t count = layout->param_count;
    while (count > 0 && !slice_equal(layout->params[count - 1].name, slice_of_string("return")) &&
           !slice_equal(layout->params[count - 1].name, slice_of_string("errno")))
        count--;
    return count > 0 ? count : layout->param_count;
}

static bool matches(const struct replayer *replayer, const rondo_function *function)
{
    struct layout layout;
    if (!layout_parse(slice_of_string(replayer->descriptor), &layout) || function->param_count > layout.param_count ||
        function->param_count < fewest_params(&layout) || !slice_equal(layout.role, slice_of_string(function->role)) ||
        !slice_equal(layout.layer, slice_of_string(function->layer)))
        return false;
    for (size_t i = 0; i < function->param_count; i++)
        if (strcmp(layout.params[i].kind->name, function->params[i].kind) != 0 ||
            layout.params[i].is_array != function->params[i].is_array)
            return false;
    return true;
}

/* NULL unless this build has a function of that name with the same parameters. A name may have several sets. */
static const struct replayer *find_replayer(const rondo_function *function, const char *name)
{
    for (const struct replayer *replayer = REPLAYERS; replayer->name != NULL; replayer++)
        if (strcmp(replayer->name, name) == 0 && matches(replayer, function))
            return replayer;
    return NULL;
}

static enum action action_of(const struct options *options, const rondo_function *function,
                             const struct step_plan *step)
{
    if (layer_is_library(step->layer))
        return ACTION_DESCEND;
    if (has_role(function, "start,finish") || layer_named(function->layer) == LAYER_REGION)
        return ACTION_NOTHING;
    if (step->replayer == NULL || step->replayer->reissue == NULL)
        return ACTION_LEAVE_OUT;
    if (options->posix_only && step->layer == LAYER_MPIIO)
        return ACTION_LOWER;
    if (options->io_only && step->layer == LAYER_MPI &&
        has_role(function, "send,receive,exchange,probe,wait,test,request,rma"))
        return ACTION_EMPTY;
    if (options->io_only && step->layer == LAYER_MPI && has_role(function, "collective"))
        return ACTION_SYNCHRONISE;
    return ACTION_REISSUE;
}

static int transfer_fd_of(const rondo_function *function)
{
    int fd = -1, names = 0;
    for (size_t i = 0; i < function->param_count; i++) {
        bool is_fd = strcmp(function->params[i].kind, "fd") == 0;
        fd = is_fd ? (int)i : fd;
        names += is_fd || strcmp(function->params[i].kind, "path") == 0;
    }
    return function->moves_data && function->errno_param >= 0 && names == 1 ? fd : -1;
}

struct step_plan plan_step(const struct options *options, const rondo_function *function)
{
    struct call_meaning meaning = call_meaning_of(function);
    struct step_plan step = {.replayer = find_replayer(function, function->name),
                             .flags = meaning.flags,
                             .poll_answer = poll_answer(function)};
    step.layer = layer_named(function->layer) == LAYERS ? LAYER_REGION : layer_named(function->layer);
    if (step.replayer == NULL && meaning.stand_in != NULL) {
        step.replayer = find_replayer(function, meaning.stand_in);
        step.is_narrowed = meaning.flags & CALL_LARGE_COUNT;
    }
    step.transfer_fd = transfer_fd_of(function);
    step.reads = has_role(function, "read");
    step.action = action_of(options, function, &step);
    step.reissue = step.replayer == NULL ? NULL : step.replayer->reissue;
    return step;
}
