/* The system calls that an import understands, and the traced functions that they become. */
#pragma once

#include "format/descriptor.h"

/* The values that a line can give. Each parameter of a traced function takes one, chosen by the parameter's name. */
enum detail {
    D_FD, /* or the directory that D_PATH is relative to */
    D_OTHER_FD,
    D_PATH,
    D_OTHER_PATH,
    D_TEXT,
    D_NAME, /* of a call that shares its struct syscall with others */
    D_RESULT,
    D_ERROR,
    D_COUNT,
    D_OFFSET,
    D_IN_OFFSET,
    D_OUT_OFFSET,
    D_LENGTH,
    D_FLAGS,
    D_MODE,
    D_WHENCE,
    D_CHOICE, /* a command, advice, mask or protection */
    D_LOCK,
    D_PIECES, /* iovcnt */
    D_FILE_TYPE,
    D_FILE_SIZE,
    D_IS_ANONYMOUS, /* of a mapping */
    D_IS_LOADER,    /* of a mapping: it loads a library */
    /* The rest are computed by apply_call.c instead of being read from the line. */
    D_AT,
    D_BYTES,
    D_SHORT,
    D_IS_DIRECTORY,
    D_UNKNOWN,
    DETAILS
};

enum { DETAILS_WITH_TEXT = D_RESULT + 1 };

enum sort_of_call {
    S_OPEN,
    S_CLOSE,
    S_DUP,
    S_CONTROL,
    S_READ,
    S_WRITE,
    S_COPY,
    S_SEEK,
    S_STAT,
    S_LIST,
    S_RESIZE,
    S_MAKE,
    S_REMOVE,
    S_RENAME,
    S_LINK,
    S_USE,
    /* The rest leave no call in the trace. The next four are counted by name; see omitted_calls.h. */
    S_UNKNOWN,
    S_UNTRACED,
    S_IOCTL,
    S_ASYNCHRONOUS,
    /* The rest only change the state of a process. */
    S_MEMORY_FILE,
    S_FORK,
    S_EXEC,
    S_EXIT,
    S_CHDIR,
    S_GETCWD,
    S_CLOSE_RANGE,
};

/* A traced function that a system call can become, with the detail that fills each of its parameters. */
struct form {
    const char *id; /* its entry in wrappers.def */
    struct slice descriptor;
    struct layout layout;
    size_t index;
    enum detail details[DESCRIPTOR_MOST_PARAMS];
};

struct syscall {
    const char *name;
    enum sort_of_call sort;
    const char *shape; /* a letter for each argument; see parse_arguments.c */
    const char *form_id;
    const struct form *form;
};

enum { MOST_FORMS = 80 };

/* Must be called before the other functions, and before any threads start. */
void syscalls_prepare(void);
/* Returns NULL for a system call that involves no files or processes. Unknown calls share one entry, and untraced calls
 * another. Those two have no name. */
const struct syscall *syscall_named(const char *name, size_t length);
size_t syscall_index(const struct syscall *syscall);
const struct syscall *syscall_at(size_t index);
const struct form *form_named(const char *id);
const struct form *form_at(size_t index);
