#include "wrap/interpose/got_patch.h"

#include "wrap/arch/relocation_types.h"

#include <sys/mman.h>
#include <unistd.h>

/* The dynamic loader makes the whole pages of the RELRO segment read-only once it has filled them. */
static bool is_protected(const struct dl_phdr_info *module, uintptr_t page, uintptr_t page_mask)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            return page >= (start & page_mask) && page < ((start + segment->p_memsz) & page_mask);
    }
    return false;
}

static void store(const struct dl_phdr_info *module, void **slot, void *function)
{
    size_t size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)slot & -size);
    bool was_protected = is_protected(module, (uintptr_t)page, -size);
    if (was_protected && mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, function, __ATOMIC_RELEASE);
    if (was_protected)
        mprotect(page, size, PROT_READ);
}

static bool is_writable(const struct dl_phdr_info *module, ElfW(Addr) offset)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz)
            return segment->p_flags & PF_W;
    return false;
}

static bool is_call_slot(const struct dl_phdr_info *module, const ElfW(Rela) * relocation)
{
    (void)module;
    return relocation_fills_call_slot(relocation);
}

static bool is_pointer(const struct dl_phdr_info *module, const ElfW(Rela) * relocation)
{
    return relocation_fills_pointer(relocation) && relocation->r_offset % sizeof(void *) == 0 &&
           is_writable(module, relocation->r_offset);
}

static inline void patch(const struct dl_phdr_info *module,
                         bool (*is_wanted)(const struct dl_phdr_info *, const ElfW(Rela) *), got_choice *choose,
                         void *context)
{
    static const ElfW(Sxword) LISTS[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    struct symbol_table table = symbols_of(module);
    const ElfW(Sym) *symbols = symbols_part(table, DT_SYMTAB);
    const char *strings = symbols_part(table, DT_STRTAB);
    for (size_t list = 0; list < sizeof LISTS / sizeof *LISTS; list++) {
        const ElfW(Rela) *relocations = symbols_part(table, LISTS[list][0]);
        for (size_t i = 0, count = symbols_number(table, LISTS[list][1]) / sizeof *relocations; i < count; i++) {
            const ElfW(Rela) *relocation = &relocations[i];
            void **slot = (void **)(table.base + relocation->r_offset);
            void *function = is_wanted(module, relocation)
                                 ? choose(strings + symbols[ELF64_R_SYM(relocation->r_info)].st_name, *slot, context)
                                 : NULL;
            if (function != NULL && *slot != function)
                store(module, slot, function);
        }
    }
}

void got_patch(const struct dl_phdr_info *module, got_choice *choose, void *context)
{
    patch(module, is_call_slot, choose, context);
}

void got_patch_pointers(const struct dl_phdr_info *module, got_choice *choose, void *context)
{
    patch(module, is_pointer, choose, context);
}

/* A slot of the PLT is never tested, only called. A table of pointers in the module's data may be. */
void got_clear_weak(const struct dl_phdr_info *module, bool (*test)(const char *name))
{
    struct symbol_table table = symbols_of(module);
    const ElfW(Sym) *symbols = symbols_part(table, DT_SYMTAB);
    const char *strings = symbols_part(table, DT_STRTAB);
    const ElfW(Rela) *relocations = symbols_part(table, DT_RELA);
    size_t count = symbols_number(table, DT_RELASZ) / sizeof *relocations;
    if (symbols_number(table, DT_FLAGS) & DF_TEXTREL)
        return;
    for (size_t i = symbols_number(table, DT_RELACOUNT); i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        void **slot = (void **)(table.base + relocations[i].r_offset);
        if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF &&
            (uintptr_t)slot % sizeof *slot == 0 && *slot != NULL && test(strings + symbol->st_name))
            store(module, slot, NULL);
    }
}
