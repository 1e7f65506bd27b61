/* Reads a trace in every way that a command does, for the fuzzers. A valid trace can hold trillions of calls, so
 * work such as listing the calls is cut short. */
#pragma once

#include "base/bytes.h"

/* Aborts if a control character gets into the output. */
void read_every_way(struct slice file);
