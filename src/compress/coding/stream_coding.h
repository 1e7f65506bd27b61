/* Replaces the irregular series of one stream by coded forms (see coded_form.h), before it is merged with others. Each
 * rank thus codes its own calls. Equal series get equal forms, so streams still share them. */
#pragma once

#include "compress/calls_section.h"

/* Returns whether the section has one stream, and a series that may be worth coding. */
bool section_needs_coding(const struct calls_section *section);
/* The job's length, in nanoseconds, sets how many values are coded. Series stay as they are beyond that number, or if
 * memory runs out. Returns about how many bytes it saved. */
size_t section_code(struct arena *arena, struct calls_section *section, double job_length);
