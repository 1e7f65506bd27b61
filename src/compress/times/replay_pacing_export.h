/* Makes the pacing of one stream from its image. */
#pragma once

#include "base/hash_table.h"
#include "compress/merge.h"

/* `tokens` has the image's token for each of `count` entities, or 0. `numbers` has 1 + the entity of each token. */
struct pace pace_export(const struct arena *image, const ref *tokens, size_t count, const struct table *numbers,
                        struct job_clock clock, struct arena *out);
