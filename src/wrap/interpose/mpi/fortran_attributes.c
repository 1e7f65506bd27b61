#include "wrap/interpose/mpi/fortran_attributes.h"

#include "wrap/interpose/mpi/caller_check.h"

#include <string.h>

/* MPI-1 had other names for the attribute functions of communicators. */
#define ALL_CALLS(X) ATTRIBUTE_CALLS(X) X(Attr_get, 5) X(Attr_put, 4)

typedef int typed_call(word, word, word, word, word);

/* The MPII_ call that this thread's next stub must make. */
static __thread struct detour {
    typed_call *function;
    const word *words;
} detour __attribute__((tls_model("initial-exec")));

static int make_call(typed_call *usual, word object, word key, word value, word flag)
{
    struct detour taken = detour;
    detour.function = NULL;
    return taken.function == NULL ? usual(object, key, value, flag, 0)
                                  : taken.function(object, key, value, taken.words[3], taken.words[4]);
}

#define AS_JUNCTION(name, count)                              \
    static void *usual_##name;                                \
    static int junction_##name(PARAMETERS(4))                 \
    {                                                         \
        return make_call(usual_##name, WORDS_4(AS_ARGUMENT)); \
    }
ALL_CALLS(AS_JUNCTION)

static void insert(const char *name, void *junction, void **usual)
{
    enum door door = door_named(name);
    if (door == DOORS)
        return;
    *usual = doors_next[door];
    doors_next[door] = junction;
}

void attributes_bind(void)
{
#define AS_INSERTION(name, count) insert("MPI_" #name, junction_##name, &usual_##name);
    ALL_CALLS(AS_INSERTION)
}

/* MPI-1's attributes are plain integers, the last of MPICH's types. */
static bool is_old_type(word type)
{
    enum { ATTRIBUTE_INT = 3 };
    return (int)type == ATTRIBUTE_INT;
}

int attribute_enter(struct attribute_call *call, const void *caller, const word *words)
{
    const char *name = call->name;
    if (call->function == NULL) {
        call->door = door_named(name);
        call->old_door = strcmp(name, "MPI_Comm_get_attr") == 0   ? door_named("MPI_Attr_get")
                         : strcmp(name, "MPI_Comm_set_attr") == 0 ? door_named("MPI_Attr_put")
                                                                  : DOORS;
        call->function = symbols_after(call->own_name, NULL).address;
    }
    typed_call *function = call->function;
    if (function == NULL)
        return MPI_ERR_OTHER;
    enum door door = call->door;
    if (door == DOORS || !doors_open() || caller_of(door, caller) != CALLER_BINDING)
        return function(words[0], words[1], words[2], words[3], words[4]);
    if (call->old_door != DOORS && is_old_type(words[DOOR_ENTRIES[door].count]))
        door = call->old_door;
    detour = (struct detour){function, words};
    return door_enter(door, caller, words);
}
