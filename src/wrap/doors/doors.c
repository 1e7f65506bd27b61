#include "wrap/doors/doors.h"

#include "wrap/doors/fortran.h"
#include "wrap/tracer.h"

#include <errno.h>
#include <pthread.h>

void *doors_next[DOORS];
static atomic_bool are_open;

#define DOOR(name, count) {"P" #name, count},
const struct door_entry DOOR_ENTRIES[DOORS] = {
#include "mpi_doors.def"
};
#undef DOOR

/* The name is weak, so that a program with its own wrapper of it still links. */
#define DOOR(name, count)                                                                                            \
    int traced_##name(AND_THEN(PARAMETERS(count)) word caller);                                                      \
    static int door_##name(PARAMETERS(count))                                                                        \
    {                                                                                                                \
        const void *caller = __builtin_return_address(0);                                                            \
        if (UNLIKELY(!atomic_load_explicit(&are_open, memory_order_acquire) || fortran_may_ask(DOOR_##name)))        \
            return door_enter(DOOR_##name, caller, (const word[]){ARGUMENTS(count) 0});                              \
        return traced_##name(ARGUMENTS(count)(word) caller);                                                         \
    }                                                                                                                \
    __attribute__((visibility("default"), weak, alias("door_" #name))) int public_##name(PARAMETERS(count)) __asm__( \
        #name);
#include "mpi_doors.def"
#undef DOOR

/* Tables of addresses would cost every process their relocation. */
void *door_address(enum door door)
{
#define DOOR(name, count) \
    case DOOR_##name:     \
        return door_##name;
    switch (door) {
#include "mpi_doors.def"
    default:
        return NULL;
    }
#undef DOOR
}

static void *stub_address(enum door door)
{
#define DOOR(name, count) \
    case DOOR_##name:     \
        return traced_##name;
    switch (door) {
#include "mpi_doors.def"
    default:
        return NULL;
    }
#undef DOOR
}

/* A function ignores the words beyond its own parameters. */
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

int door_call(void *function, enum door door, const word *words)
{
    return call_with(function, door, words, 0);
}

static bool open_doors(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int error = errno;
    pthread_mutex_lock(&lock);
    if (!are_open)
        are_open = way_bind();
    pthread_mutex_unlock(&lock);
    errno = error;
    return are_open;
}

int door_enter(enum door door, const void *caller, const word *words)
{
    if (!are_open && !open_doors())
        return way_pass(door, words);
    if (fortran_may_ask(door) && fortran_asks_for_itself(door, caller))
        return door_call(doors_next[door], door, words);
    return call_with(stub_address(door), door, words, (word)caller);
}
