/* The zstd dictionary of a trace's sections: descriptors that most traces hold, and that would be a third of a small
 * one. zstd_dictionary.txt is part of the format. It never changes, even where a descriptor does. */
#pragma once

#include "base/bytes.h"

struct slice zstd_dictionary(void);
