#include "wrap/interpose/mpi/entry_points.h"

#include "wrap/core/environment.h"
#include "wrap/core/settings.h"
#include "wrap/core/tracer.h"
#include "wrap/core/warnings.h"
#include "wrap/interpose/mpi/caller_check.h"
#include "wrap/interpose/mpi/fortran_attributes.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void *doors_next[DOORS];
/* An entry point with this flag set goes straight to its stub. */
static atomic_bool is_direct[DOORS];

#define DOOR(name, count) {"P" #name, count},
const struct door_entry DOOR_ENTRIES[DOORS] = {
#include "mpi_doors.def"
};
#undef DOOR

/* The public name is weak, so that a program with its own wrapper of that function still links. */
#define DOOR(name, count)                                                                                            \
    int traced_##name(AND_THEN(PARAMETERS(count)) word caller);                                                      \
    static int door_##name(PARAMETERS(count))                                                                        \
    {                                                                                                                \
        const void *caller = __builtin_return_address(0);                                                            \
        if (UNLIKELY(!atomic_load_explicit(&is_direct[DOOR_##name], memory_order_acquire)))                          \
            return door_enter(DOOR_##name, caller, (const word[]){ARGUMENTS(count) 0});                              \
        return traced_##name(ARGUMENTS(count)(word) caller);                                                         \
    }                                                                                                                \
    __attribute__((visibility("default"), weak, alias("door_" #name))) int public_##name(PARAMETERS(count)) __asm__( \
        #name);
#include "mpi_doors.def"
#undef DOOR

/* This is a switch because a table of addresses would cost every process a relocation for each entry. */
static void *address_of(enum door door, bool wants_stub)
{
#define DOOR(name, count) \
    case DOOR_##name:     \
        return wants_stub ? (void *)traced_##name : (void *)door_##name;
    switch (door) {
#include "mpi_doors.def"
    default:
        return NULL;
    }
#undef DOOR
}

void *door_address(enum door door)
{
    return address_of(door, false);
}

/* Calls a function with any number of parameters. It ignores the words beyond its own. */
static int call_with(void *function, enum door door, const word *words, word last)
{
    word all[MOST_WORDS] = {0};
    int count = DOOR_ENTRIES[door].count;
    for (int i = 0; i < count; i++)
        all[i] = words[i];
    all[count] = last;
#define AS_ITEM(i) all[i]
    return ((int (*)(WORDS_13(AS_PARAMETER), word))function)(WORDS_13(AS_ITEM), all[MOST_WORDS - 1]);
}

enum door door_named(const char *name)
{
    enum door door = 0;
    while (door < DOORS && strcmp(door_name(door), name) != 0)
        door++;
    return door;
}

/* A library for which MPI is optional calls these two through weak references, which the tracer now satisfies. */
static int answer_without_mpi(enum door door, const word *words)
{
    if (strcmp(door_name(door), "MPI_Initialized") != 0 && strcmp(door_name(door), "MPI_Finalized") != 0)
        return MPI_ERR_OTHER;
    *(int *)words[0] = false;
    return MPI_SUCCESS;
}

int door_pass(void *_Atomic *next, const char *name, enum door door, const word *words)
{
    void *function = *next;
    if (function == NULL)
        *next = function = symbols_after(name, NULL).address;
    return function != NULL ? call_with(function, door, words, 0) : answer_without_mpi(door, words);
}

/* The rank comes from the environment, since MPI may not have started, or may be one that the tracer cannot call. */
void doors_warn(const char *subject, const char *complaint)
{
    tracer_start();
    if (!settings.disabled && environment_launched_rank() <= 0)
        warn_user("%s %s", subject, complaint);
}

static enum binding bind_doors(void)
{
    enum binding found = way_bind();
    if (found != MPI_IS_BOUND)
        return found;
    attributes_bind();
    for (enum door door = 0; door < DOORS; door++)
        is_direct[door] = !caller_may_ask(door);
    return found;
}

bool doors_open(void)
{
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    static _Atomic enum binding binding;
    static bool is_binding; /* MPI may call an entry point while it is being identified */
    if (UNLIKELY(binding == MPI_IS_ABSENT)) {
        int error = errno;
        pthread_mutex_lock(&lock);
        if (binding == MPI_IS_ABSENT && !is_binding) {
            is_binding = true;
            binding = bind_doors();
            is_binding = false;
        }
        pthread_mutex_unlock(&lock);
        errno = error;
    }
    return binding == MPI_IS_BOUND;
}

int door_enter(enum door door, const void *caller, const word *words)
{
    static void *_Atomic next[DOORS];
    if (!doors_open())
        return door_pass(&next[door], door_name(door), door, words);
    if (!is_direct[door] && caller_of(door, caller) == CALLER_BINDING_ITSELF)
        return call_with(doors_next[door], door, words, 0);
    return call_with(address_of(door, true), door, words, (word)caller);
}
