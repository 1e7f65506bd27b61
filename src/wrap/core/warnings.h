/* Prints the tracer's warnings. However many things fail, in however many processes of a trace, only one is printed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* Faults whose warnings wait for the end of the job, when it is known whether something worse has happened. */
struct faults {
    _Atomic int spool_error, saver_error;
    atomic_bool lacks_memory, has_warned;
};

/* Notes which file standard error is. Warnings are dropped if the program later reuses its number for another file. */
void warn_start(void);
/* Prints a warning about something that the user can correct, such as a setting. These are not limited to one. */
void warn_user(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints a warning about a failure, unless one has been printed for this trace already. */
void warn_of_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
void warn_of_unusable_spool(int error);
/* Reports the worst of the faults that waited. Call this after the trace has been written. */
void warn_of_lesser_faults(bool lacks_memory, int spool_error, int saver_error);
