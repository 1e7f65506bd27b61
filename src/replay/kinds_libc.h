/* How the kinds of POSIX and stdio calls are replayed. */
#ifndef RONDO_REPLAY_KINDS_LIBC_H
#define RONDO_REPLAY_KINDS_LIBC_H

#include "replay/descriptors.h"
#include "replay/kinds.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

POSIX_NAMED_KINDS(DEFINE_NAMED_DECODER)
POSIX_FLAG_KINDS(DEFINE_FLAG_DECODER)

#endif
