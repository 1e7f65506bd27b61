/* Brings a trace file's bytes into memory. It goes straight to the kernel, so a tool that watches a replay sees none of
 * it. */
#pragma once

#include "base/blob.h"
#include "rondo/trace.h"

/* A regular file is mapped, so that only as much of a damaged one is read as it takes to refuse it. */
struct blob load_file(const char *path, rondo_error *error);
/* Fills in "PATH: CAUSE", or only the cause if the path is empty. */
void load_report(rondo_error *error, const char *path, const char *cause);
