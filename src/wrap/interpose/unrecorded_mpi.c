#include "wrap/interpose/unrecorded_mpi.h"

#include "wrap/core/code_origin.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/interpose/machine_words.h"

#include <errno.h>
#include <string.h>

enum { MOST_WATCHED = 256, LONGEST_NAME = 63 };

/* Only the dynamic loader adds to these, with its lock held. */
static struct watched {
    char name[LONGEST_NAME + 1];
    void *_Atomic function;
    atomic_bool is_noted;
} watched[MOST_WATCHED];
static size_t watched_count;

bool unrecorded_mpi_note(const char *name, const void *caller)
{
    int error = errno;
    bool is_noted = tracer_is_active() && tracer_records(LAYER_MPI) && origin_identify(caller).origin == ORIGIN_PROGRAM;
    if (is_noted)
        unseen_note(NOTE_MPI_FUNCTION, name);
    errno = error;
    return is_noted;
}

/* The function's prototype is unknown. It ignores the words beyond its own. */
static word pass_on(struct watched *called, const void *caller, const word *words)
{
    if (!called->is_noted)
        called->is_noted = unrecorded_mpi_note(called->name, caller);
#define AS_ITEM(i) words[i]
    return ((word(*)(WORDS_16(AS_PARAMETER)))called->function)(WORDS_16(AS_ITEM));
}

/* clang-format off */
#define SIXTEEN(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_INDEX(X) \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) \
    SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
    SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
/* clang-format on */

#define AS_STUB(index)                                                                                       \
    static word stub_##index(WORDS_16(AS_PARAMETER))                                                         \
    {                                                                                                        \
        return pass_on(&watched[index], __builtin_return_address(0), (const word[]){WORDS_16(AS_ARGUMENT)}); \
    }
EACH_INDEX(AS_STUB)

static void *stub_at(size_t index)
{
#define AS_CASE(index) \
    case index:        \
        return stub_##index;
    switch (index) {
        EACH_INDEX(AS_CASE)
    default:
        return NULL;
    }
}

/* Variables are written in capitals. The other names are of functions that a trace leaves out on purpose: they only
 * compute, convert a handle, or ask about the library. */
static bool needs_no_record(const char *name)
{
    static const char *const PARTS[] = {"MPI_Wti",
                                        "MPI_Aint_",
                                        "MPI_T_",
                                        "MPI_Abi_",
                                        "_c2f",
                                        "_f2c",
                                        "_f082",
                                        "_f2f08",
                                        "_toint",
                                        "_fromint",
                                        "_support",
                                        "MPIX_Type_iov",
                                        "MPIX_Async_get_state",
                                        "MPIX_Comm_is_revoked",
                                        "MPIX_Comm_test_threadcomm"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (strstr(name, PARTS[i]) != NULL)
            return true;
    return strpbrk(name, "abcdefghijklmnopqrstuvwxyz") == NULL;
}

static bool is_mpi_name(const char *name)
{
    return strncmp(name, "MPI_", strlen("MPI_")) == 0 || strncmp(name, "MPIX_", strlen("MPIX_")) == 0;
}

void *unrecorded_mpi_stub_named(const loaded_module *module, const char *name)
{
    /* Fortran's bindings make the program's calls by their PMPI names. */
    const char *plain = name + (name[0] == 'P');
    if (!is_mpi_name(plain) || needs_no_record(plain) || (plain != name && owner_of(module) != OWNER_RUNTIME))
        return NULL;
    loaded_module own = module_at((const void *)pass_on), home;
    char profiled[LONGEST_NAME + 2] = "P";
    strncat(profiled, plain, LONGEST_NAME);
    /* A function without a PMPI name is not MPI's, but belongs to a program or library that borrows the prefix. */
    if (module_symbol(&own, plain) != NULL || symbols_before(name, NULL).address != NULL ||
        symbols_after(profiled, NULL).address == NULL)
        return NULL;
    void *function = symbols_after(name, &home).address;
    if (function == NULL || home.dlpi_phdr == module->dlpi_phdr)
        return NULL;
    size_t index = 0;
    while (index < watched_count && watched[index].function != function)
        index++;
    if (index == MOST_WATCHED) {
        unrecorded_mpi_note(plain, module->dlpi_phdr);
    } else if (index == watched_count) {
        memcpy(watched[watched_count++].name, profiled + 1, sizeof watched->name);
        watched[index].function = function;
    }
    return stub_at(index);
}
