/* Writes the body of a stub, which takes a call through the steps of src/wrap/core/call.h. The writers for libc, MPI,
 * HDF5 and PnetCDF all use this. */
#pragma once

#include "gen/parsed_definitions.h"

/* A function or one of its aliases. Lists are "a, b, c". */
struct symbol {
    const struct entry *entry;
    const struct alias *alias; /* NULL for the function itself */
    const char *name, *body, *result;
    const char *declared, *passed; /* with a variadic parameter as an ordinary one */
    const char *prototype;         /* as callers see it */
    const struct param *variadic;
    const char *last_fixed;
    const char *function_id; /* an expression */
};

extern const char PREAMBLE[];

const char *layer_constant(const struct entry *entry);
struct symbol symbol_of(const struct entry *entry, const struct alias *alias);
/* Writes the braces and statements of a stub. `real` and `caller` are expressions. */
void emit_body(FILE *out, const struct symbol *symbol, const char *real, const char *caller);

/* Returns whether an MPI function can be quick enough, and called often enough, to be worth a stub of 3 KB. */
bool is_frequent(const struct entry *entry);
/* Returns whether the stub takes the steps of known_calls.h. */
bool may_be_known(const struct entry *entry);
/* Returns whether the function gets a repeat path: it is frequent, and all its kinds say when a call repeats. */
bool can_repeat(const struct entry *entry);
/* Writes code that returns if the call repeats the last one, or jumps to `stopped` if only its results differ. */
void emit_repeat_path(FILE *out, const struct entry *entry, const char *real_call, const char *caller);
/* Writes the code at the end of the full path that saves a call for the next one to repeat. */
void emit_repeat_begin(FILE *out, const struct entry *entry);
