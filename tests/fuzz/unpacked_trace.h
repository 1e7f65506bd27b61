/* Converts between a trace file and its unpacked form, which has no checksums and no compression. A fuzzer mutates
 * the unpacked form, so that its changes reach the parsers. In that form, each section is "\n##", its tag and its
 * content. */
#pragma once

#include "base/bytes.h"

/* Returns the trace file for an unpacked form. */
struct slice pack_trace(struct arena *arena, struct slice open);
/* Returns the unpacked form of a valid trace file. */
struct slice unpack_trace(struct arena *arena, struct slice file);
/* Corrects the checksums of a file, for as many sections as can be found in it. */
void seal_trace(uint8_t *file, size_t size);
