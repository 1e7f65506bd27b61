/* The tracer's warnings. However many things fail, and in however many processes of a trace, one line says so. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* Those that can wait for the end, when it is known whether something worse has happened. */
struct faults {
    _Atomic int spool_error, saver_error;
    atomic_bool lacks_memory, has_warned;
};

/* Notes what standard error is. A program may later give its number to a file of its own. */
void warn_start(void);
/* For a mistake in the settings. */
void warn_user(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Only the first is printed. */
void warn_of_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
void warn_of_unusable_spool(int error);
/* For a trace that has been written. */
void warn_of_lesser_faults(bool lacks_memory, int spool_error, int saver_error);
