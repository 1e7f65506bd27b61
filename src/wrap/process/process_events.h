/* Writes this process's events to its tree's process log (format/spool/process_log.h), and reads the log back for the
 * trace. A root without children has no log, and describes only itself. Nothing here uses malloc or changes errno. */
#pragma once

#include "format/spool/process_log.h"

/* Call this once the program has loaded. `began` is when, on the monotonic clock. The arguments of a program that the
 * user has excluded are not kept. */
void events_note_program(uint64_t began, bool is_excluded);
/* Call this when a root has shared its state, and so has a log. */
void events_begin_log(void);
/* Call the first before a fork, and the second in the child, once that has entered the tree. */
void events_before_fork(void);
void events_enter_child(void);
/* Notes that a process starts a program that will not be traced. */
void events_note_untraced(uint64_t number, long pid, char *const *argv);
void events_note_status(int exit_status);
void events_note_end(void);
/* `status` is as waitpid() gives it, or NULL. */
void events_note_wait(long pid, const int *status);
void events_note_child_info(const void *siginfo, int options);
void events_note_joining_mpi(void);
/* Returns 1 + the number of calls that this thread has made, or 0 if it is not the main thread. */
uint64_t events_own_calls(void);

/* Adds the processes that the trace lacks to a bundle, and frees the old one. This sets the reading's log and offset.
 * With `is_alone`, it adds only this process. Run it through private_io_run(). */
struct blob events_attach(struct blob streams, struct log_reading reading, bool is_alone);
