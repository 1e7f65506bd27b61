#include "wrap/interpose/mpi/entry_points.h"

#include "wrap/core/environment.h"
#include "wrap/core/settings.h"
#include "wrap/core/tracer.h"
#include "wrap/core/warnings.h"
#include "wrap/interpose/mpi/caller_check.h"
#include "wrap/interpose/unrecorded_mpi.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void *entry_points_next[ENTRY_POINTS], *entry_points_stub[ENTRY_POINTS];
/* An entry point that has its stub here goes straight to it. */
static void *_Atomic direct_stubs[ENTRY_POINTS];
/* So does any call from one of these addresses. */
static const void *_Atomic direct_callers[256];

static inline const void *_Atomic *direct_caller(const void *caller)
{
    return &direct_callers[(uint32_t)(uintptr_t)caller * 0x9e3779b1U >> 24];
}

#define ENTRY_POINT(name, count) {"P" #name, count},
const struct entry_point_info ENTRY_POINT_INFO[ENTRY_POINTS] = {
#include "mpi_entry_points.def"
};
#undef ENTRY_POINT

/* The public name is weak, so that a program with its own wrapper of that function still links. */
#define ENTRY_POINT(name, count)                                                                          \
    static int entry_point_##name(PARAMETERS(count))                                                      \
    {                                                                                                     \
        const void *caller = __builtin_return_address(0);                                                 \
        void *stub = atomic_load_explicit(&direct_stubs[ENTRY_POINT_##name], memory_order_acquire);       \
        if (UNLIKELY(stub == NULL)) {                                                                     \
            if (atomic_load_explicit(direct_caller(caller), memory_order_acquire) != caller ||            \
                (stub = entry_points_stub[ENTRY_POINT_##name]) == NULL)                                   \
                return entry_point_enter(ENTRY_POINT_##name, caller, (const word[]){ARGUMENTS(count) 0}); \
        }                                                                                                 \
        return ((int (*)(AND_THEN(PARAMETERS(count)) word))stub)(ARGUMENTS(count)(word) caller);          \
    }                                                                                                     \
    __attribute__((visibility("default"), weak, alias("entry_point_" #name))) int public_##name(          \
        PARAMETERS(count)) __asm__(#name);
#include "mpi_entry_points.def"
#undef ENTRY_POINT

/* This is a switch because a table of addresses would cost every process a relocation for each entry. */
void *entry_point_address(enum entry_point point)
{
#define ENTRY_POINT(name, count) \
    case ENTRY_POINT_##name:     \
        return entry_point_##name;
    switch (point) {
#include "mpi_entry_points.def"
    default:
        return NULL;
    }
#undef ENTRY_POINT
}

/* Calls a function with any number of parameters. It ignores the words beyond its own. */
static int call_with(void *function, enum entry_point point, const word *words, word last)
{
    word all[MOST_WORDS] = {0};
    int count = ENTRY_POINT_INFO[point].count;
    for (int i = 0; i < count; i++)
        all[i] = words[i];
    all[count] = last;
#define AS_ITEM(i) all[i]
    return ((int (*)(WORDS_13(AS_PARAMETER), word))function)(WORDS_13(AS_ITEM), all[MOST_WORDS - 1]);
}

enum entry_point entry_point_named(const char *name)
{
    enum entry_point point = 0;
    while (point < ENTRY_POINTS && strcmp(entry_point_name(point), name) != 0)
        point++;
    return point;
}

/* A library for which MPI is optional calls these two through weak references. Under a program with its own
 * __gmon_start__(), the tracer may come too late to hide them (absent_functions.h). */
static int answer_without_mpi(enum entry_point point, const word *words)
{
    if (point != ENTRY_POINT_MPI_Initialized && point != ENTRY_POINT_MPI_Finalized)
        return MISSING_FUNCTION_ERROR;
    *(int *)words[0] = false;
    return 0;
}

int entry_point_pass(void *_Atomic *next, const char *name, enum entry_point point, const word *words)
{
    void *function = *next;
    if (function == NULL)
        *next = function = symbols_after(name, NULL).address;
    return function != NULL ? call_with(function, point, words, 0) : answer_without_mpi(point, words);
}

/* The rank comes from the environment, since MPI may not have started, or may be one that the tracer cannot call. */
void entry_points_warn(const char *resource, const char *complaint)
{
    tracer_start();
    if (!settings.disabled && environment_launched_rank() <= 0)
        warn_user("%s %s", resource, complaint);
}

static enum binding bind_entry_points(void)
{
    enum binding found = bind_mpi();
    if (found != MPI_IS_BOUND)
        return found;
    for (enum entry_point point = 0; point < ENTRY_POINTS; point++)
        direct_stubs[point] = caller_may_ask(point) ? NULL : entry_points_stub[point];
    return found;
}

void entry_point_set_stub(enum entry_point point, void *stub)
{
    direct_stubs[point] = entry_points_stub[point] = stub;
}

bool entry_points_open(void)
{
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    static _Atomic enum binding binding;
    static bool is_binding; /* MPI may call an entry point while it is being identified */
    if (UNLIKELY(binding == MPI_IS_ABSENT)) {
        int error = errno;
        pthread_mutex_lock(&lock);
        if (binding == MPI_IS_ABSENT && !is_binding) {
            is_binding = true;
            binding = bind_entry_points();
            is_binding = false;
        }
        pthread_mutex_unlock(&lock);
        errno = error;
    }
    return binding == MPI_IS_BOUND;
}

int entry_point_enter(enum entry_point point, const void *caller, const word *words)
{
    static void *_Atomic next[ENTRY_POINTS];
    if (!entry_points_open())
        return entry_point_pass(&next[point], entry_point_name(point), point, words);
    if (entry_points_stub[point] == NULL) {
        static atomic_bool is_noted[ENTRY_POINTS];
        if (!is_noted[point])
            is_noted[point] = unrecorded_mpi_note(entry_point_name(point), caller);
        return entry_point_pass(&next[point], entry_point_name(point), point, words);
    }
    if (direct_stubs[point] == NULL && caller_of(point, caller) == CALLER_BINDING_ITSELF)
        return call_with(entry_points_next[point], point, words, 0);
    atomic_store_explicit(direct_caller(caller), caller, memory_order_release);
    return call_with(entry_points_stub[point], point, words, (word)caller);
}
