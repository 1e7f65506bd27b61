/* Makes the pacing of one stream from its image. */
#ifndef RONDO_COMPRESS_PACE_EXPORT_H
#define RONDO_COMPRESS_PACE_EXPORT_H

#include "compress/merge.h"
#include "compress/table.h"

/* `tokens` has the image's token for each of `count` entities, or 0. `numbers` has 1 + the entity of each token. */
struct pace pace_export(const struct arena *image, const ref *tokens, size_t count, const struct table *numbers,
                        struct job_clock clock, struct arena *out);

#endif
