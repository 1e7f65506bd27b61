/* The coded layout of a calls section's entities, for traces that have many of them. Sites, tokens, loops and constant
 * fields are predicted from earlier ones and go through binary_coder.h. Texts and series stay bytes, for zstd. */
#pragma once

#include "compress/calls_section.h"

/* Writes the entities and their fields in the final form. */
void entities_encode(const struct calls_section *section, struct buffer *out);
/* Reads the rest of the input into `section`, whose entities must be allocated and zeroed. */
void entities_decode(struct input *input, struct calls_section *section);
