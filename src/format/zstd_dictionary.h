/* The zstd dictionary for a trace's sections. It holds the descriptors that most traces have, which would be a third of
 * a small trace. zstd_dictionary.txt is part of the format. It never changes, even when a descriptor does. */
#pragma once

#include "base/bytes.h"

struct slice zstd_dictionary(void);
