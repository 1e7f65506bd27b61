/* What the generated code needs to reissue POSIX and stdio calls. See src/gen/kinds/posix.def and stdio.def. */
#pragma once

#include "replay/argument_kinds.h"
#include "replay/posix/aio_and_copies.h"
#include "replay/posix/file_links.h"
#include "replay/posix/file_locks.h"
#include "replay/posix/stdio_streams.h"
#include "replay/prepare/directory_listings.h"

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

/* F_GETFL adds the kernel's O_LARGEFILE, which is stored without a name. Its bit on x86-64 is O_NOFOLLOW on aarch64,
 * and the other way round. */
#define decode_oflags(replay, code) decode_oflags(replay, (code) & ~((int64_t)O_NOFOLLOW << UNNAMED_FLAG_SHIFT))
