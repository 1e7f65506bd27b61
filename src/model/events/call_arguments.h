/* Looks up a call's arguments by their kind or name, for code that treats many functions alike. */
#pragma once

#include "model/events/function_facts.h"

/* Faster than has_role(), for code that runs on every call. */
static inline bool role_is(const rondo_call *call, const char *role)
{
    return call->function->role[0] == role[0] && strcmp(call->function->role, role) == 0;
}

static inline const rondo_arg *arg_at(const rondo_call *call, int param)
{
    return param < 0 ? NULL : &call->args[param];
}

/* Returns the index of the function's first parameter of a kind, or -1. */
int param_of_kind(const rondo_function *function, const char *kind);
/* These three return NULL if the call has no such argument. arg_of_kind() returns the first of its kind. */
const rondo_arg *arg_of_kind(const rondo_call *call, const char *kind);
const rondo_arg *last_arg_of_kind(const rondo_call *call, const char *kind);
const rondo_arg *arg_named(const rondo_call *call, const char *name);
/* Returns whether the call's argument of this kind is the named constant, or for a set of flags includes it. */
bool has_constant(const rondo_call *call, const char *kind, const char *name);
/* Returns the last path that a call names, which is its first if it has only one. */
const char *second_path(const rondo_call *call);
