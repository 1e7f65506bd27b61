/* Works out from a function's descriptor what the recorder must know about the columns of its tokens. */
#pragma once

#include "compress/stream_recorder.h"
#include "format/descriptor.h"

struct token_traits token_traits_of(const struct layout *layout);
