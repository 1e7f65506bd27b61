/* The own times of one stream, from its image. */
#pragma once

#include "compress/merge.h"

/* `part` is the stream's. `tokens` has for each of its entities the token in the image, or 0. */
struct mean_times mean_times_export(const struct arena *image, const struct calls_section *part, const ref *tokens,
                                    struct job_clock clock, struct arena *out);
