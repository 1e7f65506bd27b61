/* What the recorder must know of a function's columns. */
#pragma once

#include "compress/stream_recorder.h"
#include "format/descriptor.h"

struct token_traits traits_of(const struct layout *layout);
