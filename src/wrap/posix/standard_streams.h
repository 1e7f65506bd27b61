/* Finds the stream that puts(), putchar(), getchar() and vscanf() use.
 *
 * Most programs hold their own copies of the variables stdin and stdout, by a copy relocation. Before glibc 2.30 these
 * functions read libc's originals, and so ignore an assignment to a copy. printf() and scanf() never do. */
#pragma once

#include "base/arena.h"
#include "wrap/core/atomics.h"

#include <stdarg.h>
#include <stdio.h>

typedef int scan_function(const char *format, va_list arguments);
typedef int stream_scan_function(FILE *stream, const char *format, va_list arguments);

/* The variables that those functions read, or NULL before the first use. */
extern FILE *const *_Atomic libc_stdin_variable, *const *_Atomic libc_stdout_variable;

void standard_streams_find(void);

static inline FILE *libc_stream(FILE *const *_Atomic *variable)
{
    if (UNLIKELY(RELAXED(*variable) == NULL))
        standard_streams_find();
    return *RELAXED(*variable);
}

static inline FILE *libc_stdin(void)
{
    return libc_stream(&libc_stdin_variable);
}

static inline FILE *libc_stdout(void)
{
    return libc_stream(&libc_stdout_variable);
}

/* The ISO C forms of vscanf(), such as __isoc99_vscanf(), follow the program's variable. */
FILE *stream_of_vscanf(scan_function *real);

/* Does the work of scanf(), for which vscanf() might read another stream. */
static inline int scan_stdin(stream_scan_function *real, const char *format, va_list arguments)
{
    return real(stdin, format, arguments);
}
