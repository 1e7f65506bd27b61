/* Finds the installation that this program belongs to, wherever it has been moved. */
#pragma once

#include "rondo/trace.h"

#include <limits.h>

/* Sets `prefix` to the directory that holds bin/rondo. */
bool find_prefix(char prefix[PATH_MAX], rondo_error *error);
