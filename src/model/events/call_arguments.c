#include "model/events/call_arguments.h"

int param_of_kind(const rondo_function *function, const char *kind)
{
    for (size_t i = 0; i < function->param_count; i++)
        if (function->params[i].kind[0] == kind[0] && strcmp(function->params[i].kind, kind) == 0)
            return (int)i;
    return -1;
}

const rondo_arg *arg_of_kind(const rondo_call *call, const char *kind)
{
    return arg_at(call, param_of_kind(call->function, kind));
}

const rondo_arg *last_arg_of_kind(const rondo_call *call, const char *kind)
{
    int param = (int)call->function->param_count - 1;
    while (param >= 0 && strcmp(call->function->params[param].kind, kind) != 0)
        param--;
    return arg_at(call, param);
}

const rondo_arg *arg_named(const rondo_call *call, const char *name)
{
    return arg_at(call, param_named(call->function, name));
}

bool has_constant(const rondo_call *call, const char *kind, const char *name)
{
    const rondo_arg *arg = arg_of_kind(call, kind);
    const struct kind *known = arg == NULL ? NULL : kind_named(slice_of_string(kind));
    for (size_t i = 0; known != NULL && i < known->constant_count; i++)
        if (strcmp(known->constants[i], name) == 0)
            return known->coding == CODING_FLAGS ? arg->value >> i & 1 : arg->value == -1 - (int64_t)i;
    return false;
}

const char *second_path(const rondo_call *call)
{
    const char *path = NULL;
    for (size_t i = 0; i < call->function->param_count; i++)
        path = call->args[i].text != NULL && !call->function->params[i].is_array ? call->args[i].text : path;
    return path;
}
