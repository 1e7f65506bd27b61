#include "wrap/interpose/elf_symbols.h"

#include <dlfcn.h>
#include <string.h>

/* The linker defines it in all but static programs. */
#pragma weak _DYNAMIC

enum { VERSION_IS_HIDDEN = 0x8000 };

size_t symbols_number(struct symbol_table table, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = table.dynamic; entry != NULL && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

const void *symbols_part(struct symbol_table table, ElfW(Sxword) tag)
{
    /* The loader relocates these in place, except where the section is read-only. */
    uintptr_t address = symbols_number(table, tag);
    return (const void *)(address == 0 || address >= table.base ? address : table.base + address);
}

struct symbol_table symbols_of(const struct dl_phdr_info *module)
{
    struct symbol_table table = {module->dlpi_addr, NULL};
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == PT_DYNAMIC)
            table.dynamic = (const void *)(table.base + segment->p_vaddr);
    return table;
}

bool symbols_are_own(struct symbol_table table)
{
    return table.dynamic == _DYNAMIC;
}

struct search {
    const char *name, *strings;
    const ElfW(Sym) * symbols, *found;
    const ElfW(Half) * versions;
};

static void consider(struct search *search, uint32_t index)
{
    const ElfW(Sym) *symbol = &search->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(search->strings + symbol->st_name, search->name) != 0)
        return;
    if (search->found == NULL || search->versions == NULL || (search->versions[index] & VERSION_IS_HIDDEN) == 0)
        search->found = symbol;
}

static void search_gnu_hash(struct search *search, const uint32_t *header)
{
    uint32_t hash = 5381, bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
    for (const char *at = search->name; *at != '\0'; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint32_t *buckets = header + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *header);
    uint32_t index = bucket_count == 0 ? 0 : buckets[hash % bucket_count];
    for (bool last = index == 0; !last; index++) {
        uint32_t link = buckets[bucket_count + index - first_hashed];
        if ((link | 1) == (hash | 1))
            consider(search, index);
        last = link & 1;
    }
}

static void search_old_hash(struct search *search, const Elf_Symndx *header)
{
    uint32_t hash = 0;
    for (const char *at = search->name; *at != '\0'; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const Elf_Symndx *buckets = header + 2, *chains = buckets + header[0];
    for (Elf_Symndx index = header[0] == 0 ? 0 : buckets[hash % header[0]]; index != 0; index = chains[index])
        consider(search, (uint32_t)index);
}

struct definition symbols_find(struct symbol_table table, const char *name)
{
    struct search search = {name, symbols_part(table, DT_STRTAB), symbols_part(table, DT_SYMTAB), NULL,
                            symbols_part(table, DT_VERSYM)};
    const void *gnu_hash = symbols_part(table, DT_GNU_HASH), *old_hash = symbols_part(table, DT_HASH);
    if (gnu_hash != NULL)
        search_gnu_hash(&search, gnu_hash);
    else if (old_hash != NULL)
        search_old_hash(&search, old_hash);
    if (search.found == NULL)
        return (struct definition){NULL, 0, false};
    /* Only the dynamic loader knows what arguments an IFUNC resolver expects. */
    if (ELF64_ST_TYPE(search.found->st_info) == STT_GNU_IFUNC)
        return (struct definition){dlsym(RTLD_NEXT, name), 0, false};
    return (struct definition){(void *)(table.base + search.found->st_value), search.found->st_size,
                               ELF64_ST_BIND(search.found->st_info) == STB_WEAK};
}

/* No lock is needed, since the modules up to the C library were loaded with the program and are never unloaded. */
void *symbols_next_in_libc(const char *name)
{
    const struct link_map *module = _r_debug.r_map;
    while (module != NULL && module->l_ld != _DYNAMIC)
        module = module->l_next;
    for (module = module == NULL ? NULL : module->l_next; module != NULL; module = module->l_next) {
        struct symbol_table table = {module->l_addr, module->l_ld};
        void *address = symbols_find(table, name).address;
        if (address != NULL && symbols_find(table, "rondo_hooks").address == NULL)
            return address;
    }
    return NULL;
}
