#include "wrap/interpose/mpi/caller_check.h"

#include "base/arena.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unwind.h>

enum { KNOWN_BITS = 12, WAYS = 8, KINDS = 4, TOOL_FRAMES = 16 };

/* Each entry packs an address, an entry point and an enum caller in one word, so threads share them without a lock. */
static _Atomic uint64_t known[(1 << KNOWN_BITS) + WAYS];

bool caller_may_ask(enum entry_point point)
{
    static const char QUERIES[][32] = {"MPI_Comm_size",        "MPI_Comm_rank",
                                       "MPI_Comm_remote_size", "MPI_Comm_test_inter",
                                       "MPI_Cartdim_get",      "MPI_Dist_graph_neighbors_count",
                                       "MPI_Topo_test",        "MPI_Graph_neighbors_count",
                                       "MPI_Info_get_valuelen"};
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++)
        if (strcmp(entry_point_name(point), QUERIES[i]) == 0)
            return true;
    return false;
}

static bool defines(struct symbol_table table, const char *name)
{
    return symbols_find(table, name).address != NULL;
}

static bool is_binding(struct symbol_table table)
{
    return (defines(table, "pmpi_wtick_") || defines(table, "pmpi_finalized_f08_")) && !defines(table, MPI_MARK);
}

bool is_fortran_binding(const loaded_module *module)
{
    return is_binding(symbols_of(module));
}

struct wrapper_search {
    struct definition wrapper;
    int frames;
    bool found;
};

static bool lies_in(struct definition function, uintptr_t address)
{
    return address - (uintptr_t)function.address <= function.size;
}

static _Unwind_Reason_Code look_for_wrapper(struct _Unwind_Context *context, void *data)
{
    struct wrapper_search *search = data;
    search->found = lies_in(search->wrapper, _Unwind_GetIP(context));
    return search->found || ++search->frames == TOOL_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static bool is_passed_on(enum entry_point point, const void *address, struct symbol_table home)
{
    loaded_module tool;
    struct wrapper_search search = {.wrapper = symbols_before(entry_point_name(point), &tool)};
    if (search.wrapper.address == NULL || defines(home, MPI_MARK) || symbols_are_own(home))
        return false;
    /* A wrapper that ends in a tail call leaves its own caller's return address. */
    if (home.dynamic != symbols_of(&tool).dynamic || tool.dlpi_name[0] == '\0' ||
        lies_in(search.wrapper, (uintptr_t)address))
        return true;
    if (!caller_may_ask(point))
        _Unwind_Backtrace(look_for_wrapper, &search);
    return search.found;
}

static enum caller classify(enum entry_point point, const void *address)
{
    Dl_info info;
    struct link_map *module;
    if (dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) == 0)
        return CALLER_OTHER;
    struct symbol_table home = {module->l_addr, module->l_ld};
    if (!is_binding(home))
        return is_passed_on(point, address, home) ? CALLER_TOOL : CALLER_OTHER;
    bool is_for_another =
        info.dli_sname != NULL && strcasestr(info.dli_sname, entry_point_name(point) + strlen("MPI")) == NULL;
    return is_for_another && caller_may_ask(point) ? CALLER_BINDING_ITSELF : CALLER_BINDING;
}

enum caller caller_of(enum entry_point point, const void *address)
{
    uint64_t key = ((uint64_t)(uintptr_t)address * ENTRY_POINTS + point) * KINDS, entry = 1;
    _Atomic uint64_t *home = &known[key * 0x9e3779b97f4a7c15U >> (64 - KNOWN_BITS)], *at = home;
    for (; at < home + WAYS && (entry = atomic_load_explicit(at, memory_order_relaxed)) != 0; at++)
        if (entry - key < KINDS)
            return (enum caller)(entry - key);
    int error = errno;
    enum caller kind = classify(point, address);
    errno = error;
    atomic_store_explicit(entry == 0 ? at : home, key + kind, memory_order_relaxed);
    return kind;
}
