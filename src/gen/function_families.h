/* Expands the entries of HDF5 and PnetCDF that stand for a family of functions, such as H5Dopen2_ASYNC. wrappers.def
 * explains the capital marks in their names. */
#pragma once

#include "gen/parsed_definitions.h"

/* Replaces each such entry by its members. */
void expand_families(struct table *table);
/* Returns whether two members have the same parameters, so that one stub serves both. Such members are adjacent. */
bool share_a_body(const struct entry *first, const struct entry *second);
/* An asynchronous HDF5 function also takes its caller's source line first, and an event set last. */
bool is_async(const struct entry *entry);
