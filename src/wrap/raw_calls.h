/* Notices transfers that a program makes through syscall(), or without the C library as Go does. */
#ifndef RONDO_WRAP_RAW_CALLS_H
#define RONDO_WRAP_RAW_CALLS_H

#include "wrap/symbols.h"

/* Returns whether syscall() can be watched. */
bool raw_calls_arrange(void);
/* For that name in a module other than libaio, whose calls are recorded; else NULL. */
void *raw_calls_stub_named(const struct dl_phdr_info *module, const char *name);

#endif
