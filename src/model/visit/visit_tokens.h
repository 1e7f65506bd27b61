/* Visits each token of a rank once, for work that does not depend on the order of calls. Unlike visitor.h, it reads
 * each token's columns by themselves, so irregular loops around a token cost nothing. */
#pragma once

#include "format/reader/cursor.h"

/* The token's stream is selected during `visit`. Leaves the cursor at the rank's end. Returns false on an error. */
bool visit_tokens(rondo_cursor *cursor, int64_t rank,
                  void (*visit)(rondo_cursor *cursor, struct use token, void *context), void *context);
