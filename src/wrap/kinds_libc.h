/* All that the stubs of the C library use. */
#ifndef RONDO_WRAP_KINDS_LIBC_H
#define RONDO_WRAP_KINDS_LIBC_H

#include "wrap/capture_posix.h"
#include "wrap/capture_stdio.h"
#include "wrap/capture_transfers.h"
#include "wrap/libaio.h"
#include "wrap/positions.h"
#include "wrap/tree.h"

#include <signal.h>

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#endif
