/* Reads a trace in every way that a command does. Work that a sound trace may make endless, such as listing its calls,
 * is cut short. */
#pragma once

#include "base/bytes.h"

/* Aborts if a control character gets into the output. */
void exercise_trace(struct slice file);
