/* Starts rondo-saver (saver/main.c). The tracer embeds that program, so that it is available wherever a relinked
 * program runs, and always agrees with the tracer on the layout of a spool. */
#pragma once

/* The saver is not a child of the program, shares none of its file descriptors or memory, and has its own session.
 * Signals must be blocked during this call. Returns an errno. */
int saver_start(const char *spool);
