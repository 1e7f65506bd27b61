/* Reads a trace in every way that a command does. Work that a sound trace may make endless, such as listing its calls,
 * is cut short. */
#ifndef RONDO_TESTS_EXERCISE_H
#define RONDO_TESTS_EXERCISE_H

#include "compress/bytes.h"

/* Aborts if a control character gets into the output. */
void exercise_trace(struct slice file);

#endif
