#include "format/build_id_fallback.h"

#include "base/hash_table.h"

ElfW(Phdr) build_id_fallback_segment(const ElfW(Phdr) * segments, size_t count)
{
    ElfW(Phdr) table = {0};
    for (size_t i = 0; i < count; i++)
        table = segments[i].p_type == PT_GNU_EH_FRAME ? segments[i] : table;
    table.p_filesz = smaller(table.p_filesz, BUILD_ID_FALLBACK_BYTES);
    return table;
}

uint64_t build_id_fallback_hash(const ElfW(Phdr) * segments, size_t count, struct slice table)
{
    uint64_t hash = hash_bytes(table.data, table.size, 0);
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_X))
            hash = hash_bytes((const uint64_t[]){segments[i].p_vaddr, segments[i].p_memsz}, 2 * sizeof hash, hash);
    return hash;
}
