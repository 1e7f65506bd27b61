/* Stands in for the build id of a binary that has none, as conda's do not: a hash of where its code and its first
 * functions lie. The tracer takes it from memory and a reader from the file. It outlives `strip`. */
#pragma once

#include "base/bytes.h"

#include <link.h>

enum { CODE_LAYOUT_TABLE_BYTES = 4096 };

/* The part of the table of functions that counts, with a p_filesz of 0 if there is none. */
ElfW(Phdr) code_layout_table(const ElfW(Phdr) * segments, size_t count);
/* `table` has the bytes of that part. */
uint64_t code_layout_hash(const ElfW(Phdr) * segments, size_t count, struct slice table);
