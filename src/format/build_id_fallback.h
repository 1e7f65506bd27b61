/* Identifies a binary that has no GNU build id, such as conda's, by a hash of where its code and its first functions
 * lie. The tracer computes the hash from memory, and a reader from the file. `strip` does not change it. */
#pragma once

#include "base/bytes.h"

#include <link.h>

enum { BUILD_ID_FALLBACK_BYTES = 4096 };

/* Returns the part of the PT_GNU_EH_FRAME segment that is hashed. Its p_filesz is 0 if there is no such segment. */
ElfW(Phdr) build_id_fallback_segment(const ElfW(Phdr) * segments, size_t count);
/* Returns the hash. `table` holds the bytes of that part. */
uint64_t build_id_fallback_hash(const ElfW(Phdr) * segments, size_t count, struct slice table);
