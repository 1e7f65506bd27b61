#include "wrap/interpose/mpi/fortran_attributes.h"

#include "wrap/interpose/mpi/caller_check.h"

#include <string.h>

/* MPI-1 had other names for the attribute functions of communicators. */
#define ALL_CALLS(X) ATTRIBUTE_CALLS(X) X(Attr_get, 5) X(Attr_put, 4)

typedef int typed_call(word, word, word, word, word);

/* The MPII_ call that this thread's next stub must make. */
static __thread struct diversion {
    typed_call *function;
    const word *words;
} diversion __attribute__((tls_model("initial-exec")));

static int make_call(typed_call *usual, word object, word key, word value, word flag)
{
    struct diversion taken = diversion;
    diversion.function = NULL;
    return taken.function == NULL ? usual(object, key, value, flag, 0)
                                  : taken.function(object, key, value, taken.words[3], taken.words[4]);
}

#define AS_DIVERTER(name, count)                              \
    static void *usual_##name;                                \
    static int diverter_##name(PARAMETERS(4))                 \
    {                                                         \
        return make_call(usual_##name, WORDS_4(AS_ARGUMENT)); \
    }
ALL_CALLS(AS_DIVERTER)

static void insert(const char *name, void *diverter, void **usual)
{
    enum entry_point point = entry_point_named(name);
    if (point == ENTRY_POINTS)
        return;
    *usual = entry_points_next[point];
    entry_points_next[point] = diverter;
}

void attributes_bind(void)
{
#define AS_INSERTION(name, count) insert("MPI_" #name, diverter_##name, &usual_##name);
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
        call->point = entry_point_named(name);
        call->old_point = strcmp(name, "MPI_Comm_get_attr") == 0   ? entry_point_named("MPI_Attr_get")
                          : strcmp(name, "MPI_Comm_set_attr") == 0 ? entry_point_named("MPI_Attr_put")
                                                                   : ENTRY_POINTS;
        call->function = symbols_after(call->own_name, NULL).address;
    }
    typed_call *function = call->function;
    if (function == NULL)
        return MISSING_FUNCTION_ERROR;
    enum entry_point point = call->point;
    if (point == ENTRY_POINTS || !entry_points_open() || caller_of(point, caller) != CALLER_BINDING)
        return function(words[0], words[1], words[2], words[3], words[4]);
    if (call->old_point != ENTRY_POINTS && is_old_type(words[ENTRY_POINT_INFO[point].count]))
        point = call->old_point;
    diversion = (struct diversion){function, words};
    return entry_point_enter(point, caller, words);
}
