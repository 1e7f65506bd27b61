/* Works out the mean times of one stream from its image. */
#pragma once

#include "compress/merge.h"

/* `section` is the stream's exported calls. For each of its entities, `tokens` has the token in the image, or 0. */
struct mean_times mean_times_export(const struct arena *image, const struct calls_section *section, const ref *tokens,
                                    struct job_clock clock, struct arena *out);
