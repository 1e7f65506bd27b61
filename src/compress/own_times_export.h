/* The own times of one stream, from its image. */
#ifndef RONDO_COMPRESS_OWN_TIMES_EXPORT_H
#define RONDO_COMPRESS_OWN_TIMES_EXPORT_H

#include "compress/merge.h"

/* `part` is the stream's. `tokens` has for each of its entities the token in the image, or 0. */
struct own_times own_times_export(const struct arena *image, const struct part *part, const ref *tokens,
                                  struct job_clock clock, struct arena *out);

#endif
