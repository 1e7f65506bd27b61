/* The zstd dictionary of a trace's sections: descriptors that most traces hold, and that would be a third of a small
 * one. primer.txt is part of the format. It never changes, even where a descriptor does. */
#ifndef RONDO_FORMAT_PRIMER_H
#define RONDO_FORMAT_PRIMER_H

#include "compress/bytes.h"

struct slice primer(void);

#endif
