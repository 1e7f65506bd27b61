/* What the writers of each family of stubs share. */
#pragma once

#include "gen/call_table.h"

/* A function or one of its aliases. Lists are "a, b, c". */
struct symbol {
    const struct entry *entry;
    const struct alias *alias; /* NULL for the function itself */
    const char *name, *body, *result;
    const char *declared, *passed; /* with a variadic parameter as an ordinary one */
    const char *prototype;         /* as callers see it */
    const struct param *variadic;
    const char *last_fixed;
};

extern const char PREAMBLE[];

/* The list with one more item. */
const char *joined(const char *list, const char *item);
const char *layer_constant(const struct entry *entry);
struct symbol symbol_of(const struct entry *entry, const struct alias *alias);
/* Writes the braces and statements of a stub. `real` and `caller` are expressions. */
void emit_body(FILE *out, const struct symbol *symbol, const char *real, const char *caller);
