/* Finds symbols in the loaded modules by reading their own tables. Unlike dlsym, this never allocates, so it works
 * inside an allocator that is starting up; it leaves the program's dlerror() alone; and it sees into libraries that
 * were opened with RTLD_LOCAL. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every MPI exports this name. No tool does, and it has no door. */
#define MPI_MARK "PMPI_Wtick"

struct symbol_table {
    uintptr_t base;
    const ElfW(Dyn) * dynamic; /* NULL in a static program */
};

struct definition {
    void *address; /* NULL if there is none */
    size_t size;
    bool is_weak;
};

/* The address in a dynamic entry such as DT_SYMTAB, or NULL. */
const void *symbols_part(struct symbol_table table, ElfW(Sxword) tag);
/* The number in a dynamic entry such as DT_RELASZ, or 0. */
size_t symbols_number(struct symbol_table table, ElfW(Sxword) tag);
struct symbol_table symbols_of(const struct dl_phdr_info *module);
/* Whether this is the module that holds this copy of the tracer. */
bool symbols_are_own(struct symbol_table table);
/* The default version, or an old one if there is no other. */
struct definition symbols_find(struct symbol_table table, const char *name);

/* The same as symbols_after() for a function of the C library, without a lock, and past other copies of the tracer.
 * NULL if it has none. */
void *symbols_next_in_libc(const char *name);
