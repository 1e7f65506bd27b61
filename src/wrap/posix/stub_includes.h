/* Includes everything that the generated stubs of the C library use. */
#pragma once

#include "wrap/posix/capture_async.h"
#include "wrap/posix/capture_posix.h"
#include "wrap/posix/capture_stdio.h"
#include "wrap/posix/file_position_lock.h"
#include "wrap/posix/libaio.h"
#include "wrap/posix/standard_streams.h"
#include "wrap/process/process_events.h"
#include "wrap/process/process_tree.h"

#include <signal.h>

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
