#include "wrap/core/code_origin.h"

/* A library with such a name, which has a symbol that starts so. The name alone could be a user's, and the symbol alone
 * that of a user's library which calls it. */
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

struct search {
    uintptr_t address;
    struct dl_phdr_info found;
};

static int match_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && search->address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            search->found = (struct dl_phdr_info){.dlpi_addr = module->dlpi_addr,
                                                  .dlpi_name = module->dlpi_name,
                                                  .dlpi_phdr = module->dlpi_phdr,
                                                  .dlpi_phnum = module->dlpi_phnum};
    return search->found.dlpi_name != NULL;
}

struct dl_phdr_info module_holding(const void *address)
{
    struct search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(match_module, &search);
    return search.found;
}

static bool is_named(const struct dl_phdr_info *module, const char *prefix)
{
    const char *path = module->dlpi_name == NULL ? "" : module->dlpi_name, *slash = strrchr(path, '/');
    return strncmp(slash == NULL ? path : slash + 1, prefix, strlen(prefix)) == 0;
}

static bool has_any_name(const struct dl_phdr_info *module, const char *const *prefixes)
{
    while (*prefixes != NULL && !is_named(module, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

enum owner owner_of(const struct dl_phdr_info *module)
{
    static const char *const RUNTIME[] = {
        "libgfortran", "libstdc++.",   "libc++.",       "libifcore",   "libnvf.",   "libflang",   "libmpichfort",
        "libmpifort",  "libmpi_mpifh", "libmpi_usempi", "libmpichcxx", "libmpicxx", "libmpi_cxx", NULL};
    static const char *const SYSTEM[] = {"libc.so", "libpthread.so", "ld-linux", "ld64.so", NULL};
    return has_any_name(module, RUNTIME) ? OWNER_RUNTIME : has_any_name(module, SYSTEM) ? OWNER_SYSTEM : OWNER_USER;
}

static bool has_symbol_starting(struct symbol_table table, const char *prefix)
{
    const char *names = symbols_part(table, DT_STRTAB), *end = names + symbols_number(table, DT_STRSZ);
    for (const char *name = names; names != NULL && name < end; name += strlen(name) + 1)
        if (strncmp(name, prefix, strlen(prefix)) == 0 && strstr(name, ".so") == NULL)
            return true;
    return false;
}

static bool is_one_of(const struct dl_phdr_info *module, const struct signature *signatures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_named(module, signatures[i].name) && has_symbol_starting(symbols_of(module), signatures[i].symbol))
            return true;
    return false;
}

/* A program or library that has MPI linked into it is still the user's, unless it is named as MPI. */
static bool is_mpi(const struct dl_phdr_info *module)
{
    return (module->dlpi_name != NULL && strcasestr(module->dlpi_name, "mpi") != NULL &&
            symbols_find(symbols_of(module), MPI_MARK).address != NULL) ||
           is_one_of(module, MPI_PARTS, COUNT_OF(MPI_PARTS));
}

struct known_caller origin_identify(const void *caller)
{
    struct dl_phdr_info module = module_holding(caller);
    enum origin origin = is_mpi(&module)                                        ? ORIGIN_MPI
                         : is_one_of(&module, TRANSPORTS, COUNT_OF(TRANSPORTS)) ? ORIGIN_TRANSPORT
                                                                                : ORIGIN_PROGRAM;
    return (struct known_caller){caller, origin, owner_of(&module)};
}
