/* Stores "minor" timers in about a byte each. A large program has thousands of timers, of which nearly all hold so
 * little of the run that they have a single bin. Each keeps its mean and its maximum, to the precision that its share
 * of the run and of its function's time calls for, and its count to the nearest power of two. */
#pragma once

#include "compress/calls_section.h"
#include "compress/times/timing_section.h"

/* Moves the minor timers of all groups to timing->minor, in coded form. Does nothing if the timers are few. */
void minor_timers_extract(struct arena *arena, struct timing *timing, const struct calls_section *calls);
/* Decodes timing->minor, and adds those timers to their groups. */
void minor_timers_restore(struct arena *arena, struct timing *timing, const struct calls_section *calls);
