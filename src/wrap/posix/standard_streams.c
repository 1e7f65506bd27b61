#include "wrap/posix/standard_streams.h"

#include "wrap/interpose/elf_symbols.h"

#include <gnu/libc-version.h>
#include <string.h>

FILE *const *_Atomic libc_stdin_variable, *const *_Atomic libc_stdout_variable;

/* A static program has only one of each variable. */
static FILE *const *variable_named(const char *name, FILE *const *of_program)
{
    FILE *const *of_libc = strverscmp(gnu_get_libc_version(), "2.30") < 0 ? symbols_next_in_libc(name) : NULL;
    return of_libc != NULL ? of_libc : of_program;
}

void standard_streams_find(void)
{
    libc_stdin_variable = variable_named("stdin", &stdin);
    libc_stdout_variable = variable_named("stdout", &stdout);
}

FILE *stream_of_vscanf(scan_function *real)
{
    return libc_stdin() != stdin && (void *)real == symbols_next_in_libc("vscanf") ? libc_stdin() : stdin;
}
