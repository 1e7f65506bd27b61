/* Finds the final names of HDF5 objects that were created anonymously and linked into the file later.
 *
 * Until it is linked, such an object has a placeholder name such as "(anonymous 3)", and its contents have paths such
 * as "(anonymous 3)/x". The calls that create and link it have the same number in their parameter `anonymous`. */
#pragma once

#include "base/command/string_table.h"
#include "model/events/analysis_context.h"

struct final_names {
    struct string_table by_number, by_placeholder, resolved; /* every key starts with the file */
    struct buffer key;
};

/* Reads a rank's links into the rank's arena. Moves the analysis's cursor. Returns NULL if there are none. */
struct final_names *final_names_scan(struct analysis *analysis, int64_t rank);
const char *final_names_resolve(struct final_names *names, const char *file, const char *name);

/* Returns the name that an object of a file had in the end. Any argument may be NULL. */
static inline const char *final_name_of(struct final_names *names, const char *file, const char *name)
{
    return LIKELY(names == NULL) || file == NULL || name == NULL || name[0] == '/'
               ? name
               : final_names_resolve(names, file, name);
}
