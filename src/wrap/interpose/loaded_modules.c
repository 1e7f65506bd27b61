#include "wrap/interpose/loaded_modules.h"

#include <string.h>
#include <sys/auxv.h>

enum { MOST_NEEDED = 1024 };

struct search {
    module_test *test;
    void *context;
    loaded_module found;
};

static int try_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    loaded_module module = {.dlpi_addr = info->dlpi_addr,
                            .dlpi_name = info->dlpi_name,
                            .dlpi_phdr = info->dlpi_phdr,
                            .dlpi_phnum = info->dlpi_phnum};
    if (!search->test(&module, search->context))
        return 0;
    search->found = module;
    return 1;
}

loaded_module module_search(module_test *test, void *context)
{
    struct search search = {test, context, {0}};
    dl_iterate_phdr(try_module, &search);
    return search.found;
}

bool module_holds(const loaded_module *module, const void *address)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

static bool holds(const loaded_module *module, void *address)
{
    return module_holds(module, address);
}

loaded_module module_at(const void *address)
{
    return module_search(holds, (void *)address);
}

static int read_generation(struct dl_phdr_info *info, size_t size, void *generation)
{
    (void)size;
    *(uint64_t *)generation = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

uint64_t modules_generation(void)
{
    uint64_t generation = 0;
    dl_iterate_phdr(read_generation, &generation);
    return generation;
}

bool module_has_versions(const loaded_module *module)
{
    return symbols_number(symbols_of(module), DT_VERDEF) != 0;
}

bool module_is_program(const loaded_module *module)
{
    return module->dlpi_phdr != NULL && (uintptr_t)module->dlpi_phdr == getauxval(AT_PHDR);
}

void *module_symbol(const loaded_module *module, const char *name)
{
    return module->dlpi_phdr == NULL ? NULL : symbols_find(symbols_of(module), name).address;
}

struct symbol_search {
    const char *name;
    bool wants_after, is_after;
    struct definition found;
};

static bool ends_symbol_search(const loaded_module *module, void *data)
{
    struct symbol_search *search = data;
    struct symbol_table table = symbols_of(module);
    if (symbols_are_own(table))
        search->is_after = true;
    else if (search->is_after == search->wants_after)
        search->found = symbols_find(table, search->name);
    return search->found.address != NULL || (search->is_after && !search->wants_after);
}

static struct definition search_symbol(struct symbol_search search, loaded_module *module)
{
    loaded_module last = module_search(ends_symbol_search, &search);
    if (module != NULL)
        *module = last;
    return search.found;
}

struct definition symbols_after(const char *name, loaded_module *module)
{
    return search_symbol((struct symbol_search){.name = name, .wants_after = true}, module);
}

struct definition symbols_before(const char *name, loaded_module *module)
{
    return search_symbol((struct symbol_search){.name = name}, module);
}

static bool has_import_in(const loaded_module *module, int list, int size, import_test *test, void *context)
{
    struct symbol_table table = symbols_of(module);
    const ElfW(Rela) *relocations = symbols_part(table, list);
    const ElfW(Sym) *symbols = symbols_part(table, DT_SYMTAB);
    const char *names = symbols_part(table, DT_STRTAB);
    for (size_t i = 0, count = symbols_number(table, size) / sizeof *relocations; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_shndx != SHN_UNDEF || symbol->st_name == 0)
            continue;
        const void *address;
        memcpy(&address, (const void *)(table.base + relocations[i].r_offset), sizeof address);
        if (test(module, names + symbol->st_name, address, context))
            return true;
    }
    return false;
}

bool module_has_import(const loaded_module *module, import_test *test, void *context)
{
    return module->dlpi_phdr != NULL && (has_import_in(module, DT_RELA, DT_RELASZ, test, context) ||
                                         has_import_in(module, DT_JMPREL, DT_PLTRELSZ, test, context));
}

static bool answers_to(const loaded_module *module, void *needed)
{
    struct symbol_table table = symbols_of(module);
    const char *names = symbols_part(table, DT_STRTAB), *slash = strrchr(module->dlpi_name, '/');
    size_t soname = symbols_number(table, DT_SONAME);
    return (soname != 0 && strcmp(names + soname, needed) == 0) || strcmp(module->dlpi_name, needed) == 0 ||
           (slash != NULL && strcmp(slash + 1, needed) == 0);
}

static bool has_segments(const loaded_module *module, void *segments)
{
    return module->dlpi_phdr == segments;
}

/* Adds to the queue what the module needs and the queue lacks. Returns its new length. */
static size_t enqueue_needed(const loaded_module *module, const void **queue, size_t length)
{
    struct symbol_table table = symbols_of(module);
    const char *names = symbols_part(table, DT_STRTAB);
    for (const ElfW(Dyn) *entry = table.dynamic; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const void *needed = module_search(answers_to, (void *)(names + entry->d_un.d_val)).dlpi_phdr;
        size_t at = 0;
        while (at < length && queue[at] != needed)
            at++;
        if (needed != NULL && at == length && length < MOST_NEEDED)
            queue[length++] = needed;
    }
    return length;
}

loaded_module module_search_from(const loaded_module *root, module_test *test, void *context)
{
    const void *queue[MOST_NEEDED] = {root->dlpi_phdr};
    for (size_t at = 0, length = root->dlpi_phdr != NULL; at < length; at++) {
        loaded_module module = module_search(has_segments, (void *)queue[at]);
        if (test(&module, context))
            return module;
        length = enqueue_needed(&module, queue, length);
    }
    return (loaded_module){0};
}
