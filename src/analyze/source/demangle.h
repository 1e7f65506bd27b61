/* Demangles C++ symbols, through the C++ runtime. A Rondo that was built without it leaves symbols unchanged. */
#pragma once

#include "base/arena.h"

/* Returns `symbol` itself if it is NULL or not a mangled name. */
const char *demangle(struct arena *arena, const char *symbol);
