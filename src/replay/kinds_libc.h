/* How the kinds of POSIX and stdio calls are replayed. */
#ifndef RONDO_REPLAY_KINDS_LIBC_H
#define RONDO_REPLAY_KINDS_LIBC_H

#include "replay/kinds.h"
#include "replay/links.h"
#include "replay/listings.h"
#include "replay/locks.h"
#include "replay/streams.h"
#include "replay/transfers.h"

#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

POSIX_NAMED_KINDS(DEFINE_NAMED_DECODER)
POSIX_FLAG_KINDS(DEFINE_FLAG_DECODER)

#endif
