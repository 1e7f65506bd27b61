#include "wrap/core/code_origin.h"

#include "wrap/arch/stack_frames.h"

/* Identifies a library by the start of its file name and of one of its symbols. The name alone could be that of a
 * user's library, and the symbol alone could be an import of one. */
struct signature {
    const char *name, *symbol;
};

static const struct signature MPI_PARTS[] = {{"libopen-pal.", "opal_"}, {"libopen-rte.", "orte_"},
                                             {"mca_", "mca_"},          {"libmca_", "mca_"},
                                             {"libmca_", "opal_"},      {"libompi", "ompi_"}};
static const struct signature TRANSPORTS[] = {{"libucp.", "ucp_"},     {"libucs.", "ucs_"},     {"libuct.", "uct_"},
                                              {"libuct_", "uct_"},     {"libucm.", "ucm_"},     {"libfabric.", "fi_"},
                                              {"libhwloc.", "hwloc_"}, {"libpmi.", "PMI_"},     {"libpmi2.", "PMI2_"},
                                              {"libpmix.", "PMIx_"},   {"libibverbs.", "ibv_"}, {"librdmacm.", "rdma_"},
                                              {"libpsm2.", "psm2_"},   {"libcxi.", "cxil_"},    {"libxpmem.", "xpmem_"},
                                              {"libnuma.", "numa_"},   {"libnl-", "nl_"}};

static bool is_named(const loaded_module *module, const char *prefix)
{
    const char *path = module->dlpi_name == NULL ? "" : module->dlpi_name, *slash = strrchr(path, '/');
    return strncmp(slash == NULL ? path : slash + 1, prefix, strlen(prefix)) == 0;
}

static bool has_any_name(const loaded_module *module, const char *const *prefixes)
{
    while (*prefixes != NULL && !is_named(module, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

enum owner owner_of(const loaded_module *module)
{
    static const char *const RUNTIME[] = {
        "libgfortran", "libstdc++.",   "libc++.",       "libifcore",   "libnvf.",   "libflang",   "libmpichfort",
        "libmpifort",  "libmpi_mpifh", "libmpi_usempi", "libmpichcxx", "libmpicxx", "libmpi_cxx", NULL};
    static const char *const SYSTEM[] = {"libc.so", "libpthread.so", "librt.so", "ld-linux", "ld64.so", NULL};
    return has_any_name(module, RUNTIME) ? OWNER_RUNTIME : has_any_name(module, SYSTEM) ? OWNER_SYSTEM : OWNER_USER;
}

struct elf_note module_find_note(const loaded_module *module, const char *name, uint32_t type)
{
    struct elf_note note = {NULL, 0};
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == PT_NOTE && note.data == NULL)
            note = elf_find_note((const void *)(module->dlpi_addr + segment->p_vaddr), segment->p_memsz, name, type);
    return note;
}

void *libc_function(const char *name)
{
    loaded_module module;
    void *address = symbols_before(name, NULL).address == NULL ? symbols_after(name, &module).address : NULL;
    return address != NULL && owner_of(&module) == OWNER_SYSTEM ? address : NULL;
}

static bool has_symbol_starting(struct symbol_table table, const char *prefix)
{
    const char *names = symbols_part(table, DT_STRTAB), *end = names + symbols_number(table, DT_STRSZ);
    for (const char *name = names; names != NULL && name < end; name += strlen(name) + 1)
        if (strncmp(name, prefix, strlen(prefix)) == 0 && strstr(name, ".so") == NULL)
            return true;
    return false;
}

static bool is_one_of(const loaded_module *module, const struct signature *signatures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_named(module, signatures[i].name) && has_symbol_starting(symbols_of(module), signatures[i].symbol))
            return true;
    return false;
}

/* A program or library with MPI linked into it still counts as the user's, unless its path contains "mpi". */
static bool is_mpi(const loaded_module *module)
{
    return (module->dlpi_name != NULL && strcasestr(module->dlpi_name, "mpi") != NULL &&
            module_symbol(module, MPI_MARK) != NULL) ||
           is_one_of(module, MPI_PARTS, COUNT_OF(MPI_PARTS));
}

/* Before glibc 2.34, librt's calls to the rest of the C library pass through the hooks: aio_fsync() ends in an fsync().
 * A callback of the program's that ends in a tail call also returns into librt, but after a call through a pointer. */
static bool is_inside_libc(const loaded_module *module, const void *caller)
{
    return is_named(module, "librt.so") && follows_direct_call(caller);
}

struct known_caller origin_identify(const void *caller)
{
    loaded_module module = module_at(caller);
    enum origin origin = ORIGIN_PROGRAM;
    if (is_mpi(&module))
        origin = ORIGIN_MPI;
    else if (is_one_of(&module, TRANSPORTS, COUNT_OF(TRANSPORTS)) || is_inside_libc(&module, caller))
        origin = ORIGIN_TRANSPORT;
    return (struct known_caller){caller, origin, owner_of(&module)};
}
