/* What the recorder must know of a function's columns. */
#ifndef RONDO_FORMAT_TRAITS_H
#define RONDO_FORMAT_TRAITS_H

#include "compress/stream.h"
#include "format/schema.h"

struct token_traits traits_of(const struct layout *layout);

#endif
