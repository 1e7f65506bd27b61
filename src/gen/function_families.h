/* The entries of HDF5 and PnetCDF that stand for several functions. See wrappers.def for the marks in their names. */
#pragma once

#include "gen/call_table.h"

/* Replaces each such entry by its members, and drops the libraries that configure left out. */
void expand_families(struct table *table);
/* Whether two members have the same parameters, so that one body serves both. Such members are neighbours. */
bool share_a_body(const struct entry *first, const struct entry *second);
/* It takes the caller's source line before the table's parameters, and an event set after them. */
bool is_async(const struct entry *entry);
