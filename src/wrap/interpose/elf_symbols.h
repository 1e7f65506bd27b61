/* Finds symbols in the loaded modules by reading their own tables. Unlike dlsym, this never allocates, so it works
 * inside an allocator that is starting up; it leaves the program's dlerror() alone; and it sees into libraries that
 * were opened with RTLD_LOCAL. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every MPI exports this name, but no profiling tool does and neither does Rondo. So it identifies the real MPI. */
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

/* Returns the address in a dynamic entry such as DT_SYMTAB, or NULL. */
const void *symbols_part(struct symbol_table table, ElfW(Sxword) tag);
/* Returns the number in a dynamic entry such as DT_RELASZ, or 0. */
size_t symbols_number(struct symbol_table table, ElfW(Sxword) tag);
struct symbol_table symbols_of(const struct dl_phdr_info *module);
/* Returns whether this is the module that holds this copy of the tracer. */
bool symbols_are_own(struct symbol_table table);
/* Finds the default version of a symbol, or an old version if there is no other. */
struct definition symbols_find(struct symbol_table table, const char *name);

/* Returns the next definition of a libc function after the tracer's, or NULL. Unlike symbols_after(), it takes no lock,
 * and skips other copies of the tracer. */
void *symbols_next_in_libc(const char *name);
