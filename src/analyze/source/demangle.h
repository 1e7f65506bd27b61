/* C++ symbols as people write them, through the C++ runtime. A Rondo built without that leaves them as they are. */
#pragma once

#include "base/arena.h"

/* Any other name, and NULL, is returned as it is. */
const char *demangle(struct arena *arena, const char *symbol);
