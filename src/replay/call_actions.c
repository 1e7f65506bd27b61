#include "replay/call_actions.h"

#include "format/descriptor.h"
#include "model/events/function_facts.h"
#include "model/polls.h"

/* Traces of format version 1 lack some notes that follow the result, such as stat's .file_size and .entries. */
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

/* Returns this build's function with the name and the trace's parameters, or NULL. One name may have several. */
static const struct replayer *find_replayer(const rondo_function *function, const char *name)
{
    for (const struct replayer *replayer = REPLAYERS; replayer->name != NULL; replayer++)
        if (strcmp(replayer->name, name) == 0 && matches(replayer, function))
            return replayer;
    return NULL;
}

static enum action action_of(const struct options *options, const rondo_function *function,
                             const struct function_plan *planned)
{
    if (layer_is_library(planned->layer))
        return ACTION_DESCEND;
    if (has_role(function, "start,finish") || layer_named(function->layer) == LAYER_REGION)
        return ACTION_NOTHING;
    if (planned->replayer == NULL || planned->replayer->reissue == NULL)
        return ACTION_LEAVE_OUT;
    if (options->posix_only && planned->layer == LAYER_MPIIO)
        return ACTION_LOWER;
    if (options->io_only && planned->layer == LAYER_MPI &&
        has_role(function, "send,receive,exchange,probe,wait,test,request,rma"))
        return ACTION_EMPTY;
    if (options->io_only && planned->layer == LAYER_MPI && has_role(function, "collective"))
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

struct function_plan plan_function(const struct options *options, const rondo_function *function)
{
    struct call_meaning meaning = call_meaning_of(function);
    struct function_plan planned = {.replayer = find_replayer(function, function->name),
                                    .flags = meaning.flags,
                                    .poll_answer_param = poll_answer_param(function)};
    planned.layer = layer_named(function->layer) == LAYERS ? LAYER_REGION : layer_named(function->layer);
    if (planned.replayer == NULL && meaning.stand_in != NULL) {
        planned.replayer = find_replayer(function, meaning.stand_in);
        planned.is_narrowed = meaning.flags & CALL_LARGE_COUNT;
    }
    planned.transfer_fd = transfer_fd_of(function);
    planned.reads = has_role(function, "read");
    planned.action = action_of(options, function, &planned);
    planned.reissue = planned.replayer == NULL ? NULL : planned.replayer->reissue;
    return planned;
}
