/* A trace without its checksums and its compression, so that changes reach the parsers behind them. In this *open*
 * form, each section is "\n##", its tag and its content. */
#pragma once

#include "base/bytes.h"

/* Makes a trace file of the open form. */
struct slice sections_pack(struct arena *arena, struct slice open);
/* The reverse, for a sound file. */
struct slice sections_unpack(struct arena *arena, struct slice file);
/* Makes the checksums of a file right, as far as its sections can be told. */
void sections_seal(uint8_t *file, size_t size);
