/* Starts the program of src/saver. The tracer carries it within itself, so that it is there wherever a relinked program
 * runs, and agrees with the tracer on the layout of a spool. */
#pragma once

/* The saver is no child of the program's, has none of its descriptors or memory, and is in a session of its own.
 * Signals must be blocked. Returns an errno. */
int saver_start(const char *spool);
