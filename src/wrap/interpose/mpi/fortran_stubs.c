#include "wrap/interpose/mpi/fortran_stubs.h"

#include "base/bytes.h"
#include "wrap/interpose/mpi/caller_check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* X(name without MPI_, parameters). A capital letter is an output, and all but `p` need converting:
 *
 *   c, t, w, i   a communicator, a datatype, a window, an info    E, O, T   an error handler, an operator, a datatype
 *   n, k, b, B   an integer, a keyval, a logical                  s, S      a string
 *   L            the room in a string, and then its length        p         an address, or an integer that MPI sets */
#define FORTRAN_CALLS(X)               \
    X(Attr_get, "ckpB")                \
    X(Attr_put, "ckp")                 \
    X(Keyval_create, "pppp")           \
    X(Comm_get_attr, "ckpB")           \
    X(Comm_set_attr, "ckp")            \
    X(Comm_create_keyval, "pppp")      \
    X(Type_get_attr, "tkpB")           \
    X(Type_set_attr, "tkp")            \
    X(Type_create_keyval, "pppp")      \
    X(Win_get_attr, "wkpB")            \
    X(Win_set_attr, "wkp")             \
    X(Win_create_keyval, "pppp")       \
    X(Errhandler_create, "pE")         \
    X(Comm_create_errhandler, "pE")    \
    X(File_create_errhandler, "pE")    \
    X(Session_create_errhandler, "pE") \
    X(Win_create_errhandler, "pE")     \
    X(Op_create, "pbO")                \
    X(Type_match_size, "nnT")          \
    X(Info_get, "isnSB")               \
    X(Info_get_nthkey, "inS")          \
    X(Info_get_string, "isLSB")

/* Fortran adds the error code and the length of each string. No MPI allows an info a longer key or value. */
enum { MOST_PARAMETERS = 5, FORTRAN_WORDS = MOST_PARAMETERS + 3, LONGEST_KEY = 256, LONGEST_VALUE = 1024 };

#define AS_INDEX(name, parameters) INDEX_##name,
enum { FORTRAN_CALLS(AS_INDEX) FUNCTIONS };

#define AS_SIGNATURE(name, parameters) {"MPI_" #name, parameters},
static const struct {
    char name[32], parameters[MOST_PARAMETERS + 1];
} SIGNATURES[FUNCTIONS] = {FORTRAN_CALLS(AS_SIGNATURE)};

static struct function {
    _Atomic enum entry_point point;
    atomic_bool is_diverted;
    void *_Atomic procedures[2]; /* for mpif.h and `use mpi`, and for mpi_f08 */
    void *stub, *next;           /* the C function's own */
    void *convert; /* the f2c function of the handle among its parameters, or NULL if handles are integers */
} functions[FUNCTIONS];

struct fortran_call {
    size_t index;
    void *procedure;
    word given[FORTRAN_WORDS];
    bool is_in_binding;
    int64_t error; /* for mpi_f08, where the program's is optional */
    word handle;
    int flag, length;
    char key[LONGEST_KEY + 1], value[LONGEST_VALUE + 1];
};

static __thread struct fortran_call *current __attribute__((tls_model("initial-exec")));

#define AS_ITEM(i) words[i]

static void call_procedure(void *procedure, const word *words)
{
    ((void (*)(WORDS_8(AS_PARAMETER)))procedure)(WORDS_8(AS_ITEM));
}

static int integer_at(word address)
{
    return *(const int *)address;
}

static int result_of(const struct fortran_call *call)
{
    return integer_at(call->given[strlen(SIGNATURES[call->index].parameters)]);
}

static word handle_at(const struct fortran_call *call, size_t i)
{
    word (*convert)(int) = functions[call->index].convert;
    return convert != NULL ? convert(integer_at(call->given[i])) : (word)integer_at(call->given[i]);
}

/* MPICH gives each predefined keyval an odd number for C, and the next for Fortran. No other MPI has such numbers. */
static int keyval_for_c(int keyval)
{
    enum { MPICH_KIND_SHIFT = 26, MPICH_PREDEFINED_KEYVAL = 0x19 };
    return keyval >> MPICH_KIND_SHIFT == MPICH_PREDEFINED_KEYVAL && keyval % 2 == 0 ? keyval - 1 : keyval;
}

/* Copies the string without the blanks that pad it. */
static void copy_string(const struct fortran_call *call, size_t i, char *copy, size_t longest)
{
    const char *parameters = SIGNATURES[call->index].parameters, *text = (const char *)call->given[i];
    bool is_second = parameters[i] == 'S' && strchr(parameters, 's') != NULL;
    size_t length = smaller((unsigned)call->given[strlen(parameters) + 1 + is_second], longest);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    memcpy(copy, text, length);
    copy[length] = '\0';
}

/* Returns what the C function would have been given. */
static word convert_input(struct fortran_call *call, size_t i)
{
    switch (SIGNATURES[call->index].parameters[i]) {
    case 'p':
        return call->given[i];
    case 'n':
        return (word)integer_at(call->given[i]);
    case 'k':
        return (word)keyval_for_c(integer_at(call->given[i]));
    case 'b':
        return integer_at(call->given[i]) != 0;
    case 's':
        copy_string(call, i, call->key, LONGEST_KEY);
        return (word)(call->key + strspn(call->key, " "));
    case 'L':
        call->length = integer_at(call->given[i]) > 0 ? integer_at(call->given[i]) + 1 : 0;
        return (word)&call->length;
    case 'S':
        return (word)call->value;
    case 'B':
        return (word)&call->flag;
    case 'E':
    case 'O':
    case 'T':
        return (word)&call->handle;
    default:
        return handle_at(call, i);
    }
}

/* From the last, since the flag says whether those before it were set. */
static void convert_outputs(struct fortran_call *call)
{
    const char *parameters = SIGNATURES[call->index].parameters;
    call->flag = true;
    for (size_t i = strlen(parameters); i-- > 0 && call->flag;) {
        if (parameters[i] == 'B')
            call->flag = integer_at(call->given[i]) != 0;
        else if (parameters[i] == 'S' && (parameters[i - 1] != 'L' || call->length > 0))
            copy_string(call, i, call->value, LONGEST_VALUE);
        else if (parameters[i] == 'L')
            call->length = integer_at(call->given[i]) + 1;
        else if (strchr("EOT", parameters[i]) != NULL)
            call->handle = handle_at(call, i);
    }
}

static struct fortran_call *current_of(size_t index)
{
    return current != NULL && current->index == index ? current : NULL;
}

static int call_c(void *function, const word *words)
{
    return ((int (*)(WORDS_6(AS_PARAMETER)))function)(WORDS_6(AS_ITEM));
}

/* Comes before the C function's stub. */
static int before_stub(size_t index, const word *words)
{
    struct fortran_call *call = current_of(index);
    return call_c(call != NULL && call->is_in_binding ? functions[index].next : functions[index].stub, words);
}

/* The stub makes its real call here. */
static int after_stub(size_t index, const word *words)
{
    struct fortran_call *call = current_of(index);
    if (call == NULL)
        return call_c(functions[index].next, words);
    call->is_in_binding = true;
    call_procedure(call->procedure, call->given);
    if (result_of(call) == 0)
        convert_outputs(call);
    return result_of(call);
}

static void *converter_of(const char *parameters)
{
    static const char LETTERS[] = "ctwiEOT";
    static const char NAMES[][24] = {"PMPI_Comm_",       "PMPI_Type_", "PMPI_Win_", "PMPI_Info_",
                                     "PMPI_Errhandler_", "PMPI_Op_",   "PMPI_Type_"};
    const char *letter = strpbrk(parameters, LETTERS);
    if (letter == NULL)
        return NULL;
    /* The standard ABI has the second name. MPICH may have only macros, which do nothing. */
    char name[sizeof *NAMES + sizeof "fromint"];
    char *end = stpcpy(name, NAMES[strchr(LETTERS, *letter) - LETTERS]);
    stpcpy(end, "f2c");
    void *function = symbols_after(name, NULL).address;
    stpcpy(end, "fromint");
    return function != NULL ? function : symbols_after(name, NULL).address;
}

/* This waits for the first Fortran call, so that programs in C pay nothing. */
static void divert(size_t index, void *before, void *after)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct function *function = &functions[index];
    pthread_mutex_lock(&lock);
    if (!function->is_diverted) {
        function->convert = converter_of(SIGNATURES[index].parameters);
        function->stub = entry_points_stub[function->point];
        function->next = entry_points_next[function->point];
        __atomic_store_n(&entry_points_next[function->point], after, __ATOMIC_RELEASE);
        entry_point_set_stub(function->point, before);
        function->is_diverted = true;
    }
    pthread_mutex_unlock(&lock);
}

static void enter(size_t index, bool is_f08, void *before, void *after, const void *caller, const word *given)
{
    struct function *function = &functions[index];
    if (!entry_points_open() || entry_points_stub[function->point] == NULL) {
        call_procedure(function->procedures[is_f08], given);
        return;
    }
    if (!function->is_diverted)
        divert(index, before, after);
    struct fortran_call call = {.index = index, .procedure = function->procedures[is_f08]}, *outer = current;
    size_t count = strlen(SIGNATURES[index].parameters);
    word words[MOST_PARAMETERS + 1] = {0};
    memcpy(call.given, given, sizeof call.given);
    if (call.given[count] == 0)
        call.given[count] = (word)&call.error;
    for (size_t i = 0; i < count; i++)
        words[i] = convert_input(&call, i);
    words[count] = (word)caller;
    current = &call;
    call_c(function->stub, words);
    current = outer;
}

#define DEFINE_STUB(stub, name, is_f08)                                                       \
    static void stub(PARAMETERS(8))                                                           \
    {                                                                                         \
        enter(INDEX_##name, is_f08, before_##name, after_##name, __builtin_return_address(0), \
              (const word[]){ARGUMENTS(8)});                                                  \
    }
#define DEFINE_DIVERTER(when, name)                                     \
    static int when##_##name(PARAMETERS(6))                             \
    {                                                                   \
        return when##_stub(INDEX_##name, (const word[]){ARGUMENTS(6)}); \
    }
#define AS_STUBS(name, parameters)        \
    DEFINE_DIVERTER(before, name)         \
    DEFINE_DIVERTER(after, name)          \
    DEFINE_STUB(stub_##name, name, false) \
    DEFINE_STUB(f08_stub_##name, name, true)
FORTRAN_CALLS(AS_STUBS)

static void *stub_at(size_t index, bool is_f08)
{
#define AS_CASE(name, parameters) \
    case INDEX_##name:            \
        return is_f08 ? f08_stub_##name : stub_##name;
    switch (index) {
        FORTRAN_CALLS(AS_CASE)
    default:
        return NULL;
    }
}

/* Compilers differ in the case of a name, and in the underscores after it. */
static bool is_spelling_of(size_t index, const char *name, bool *is_f08)
{
    size_t length = strlen(SIGNATURES[index].name);
    if (strncasecmp(name, SIGNATURES[index].name, length) != 0)
        return false;
    *is_f08 = strncasecmp(name + length, "_f08", strlen("_f08")) == 0;
    length += *is_f08 ? strlen("_f08") : 0;
    return name[length + strspn(name + length, "_")] == '\0';
}

void *fortran_stub_named(const loaded_module *module, const char *name)
{
    size_t index = strncasecmp(name, "MPI_", strlen("MPI_")) == 0 ? 0 : FUNCTIONS;
    bool is_f08 = false;
    while (index < FUNCTIONS && !is_spelling_of(index, name, &is_f08))
        index++;
    if (index == FUNCTIONS || is_fortran_binding(module) || symbols_before(name, NULL).address != NULL)
        return NULL;
    loaded_module home;
    void *address = symbols_after(name, &home).address;
    enum entry_point point = entry_point_named(SIGNATURES[index].name);
    if (address == NULL || point == ENTRY_POINTS || !is_fortran_binding(&home))
        return NULL;
    functions[index].point = point;
    functions[index].procedures[is_f08] = address;
    return stub_at(index, is_f08);
}
