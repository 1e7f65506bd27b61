/* Collects notes (compress/trace_notes.h) about I/O that the tracer knows it did not see, and about links that cross
 * file systems. They wait in the shared state until they are attached to the trace of a process tree or a rank. */
#pragma once

#include "compress/trace_notes.h"

enum { NOTES_ROOM = 16 << 10 };

struct notes {
    _Atomic long lock;
    uint32_t size, attached;  /* bytes in use, and how many of those are in a trace already */
    _Atomic uint32_t pending; /* a bit for each kind of note, except links, that is not in a trace yet */
    uint8_t bytes[NOTES_ROOM];
};

/* The path may be empty. Once the room for notes is full, only the kind is kept. */
void unseen_note(enum note_kind kind, const char *path);
void unseen_note_link(enum note_kind kind, const char *path, const char *target);
/* Notes in a tree's trace that this process is leaving the tree, to become a rank in another trace. */
void unseen_note_leaving(const char *trace);
/* Visits the path of each note about a child: a program that was not traced, or the trace that it wrote. */
void unseen_visit_children(void (*visit)(const char *path, void *context), void *context);
/* Returns whether any note, other than a link, is not in a trace yet. */
bool unseen_is_pending(void);
/* Adds the notes that are not in a trace yet to a bundle, and returns the new bundle. */
struct blob unseen_attach(struct blob streams);
/* For a process that has left its tree: copies the links, and the kinds of note that it made itself, from `old`. */
void unseen_carry_over(const struct notes *old, const char *trace);
