/* Watches syscall(), clone() and _Fork(), to note in the trace the transfers and child processes that a program makes
 * through them. It also notes programs written in Go, which bypass the C library altogether. */
#pragma once

#include "compress/trace_notes.h"
#include "wrap/interpose/loaded_modules.h"

/* Returns whether any of the three functions can be watched. */
bool syscall_hook_init(void);
/* Returns the replacement for one of the three, or NULL. libaio keeps its syscall(), since its calls are recorded. */
void *syscall_hook_stub_named(const loaded_module *module, const char *name);
/* Notes a transfer that is not recorded, if the file descriptor refers to a file that is traced. */
void syscall_hook_note_transfer(enum note_kind kind, int fd);
