/* Notices transfers and children that a program makes through syscall(), clone() or _Fork(), or without the C library
 * as Go does. */
#pragma once

#include "compress/trace_notes.h"
#include "wrap/interpose/loaded_modules.h"

/* Returns whether any of the three can be watched. */
bool raw_calls_arrange(void);
/* NULL for any other name, and for libaio, whose calls are recorded. */
void *raw_calls_stub_named(const loaded_module *module, const char *name);
/* Notes a transfer that is not recorded, if the descriptor is of a file that is traced. */
void raw_calls_note_transfer(enum note_kind kind, int fd);
