/* Collects the notes of compress/trace_notes.h for the trace of a tree or a rank. They are on its board. */
#pragma once

#include "compress/trace_notes.h"

enum { NOTES_ROOM = 16 << 10 };

struct notes {
    _Atomic long lock;
    uint32_t size, attached;  /* bytes, and those of them that are in a trace */
    _Atomic uint32_t pending; /* a bit for each kind of unseen thing that is not */
    uint8_t bytes[NOTES_ROOM];
};

/* The path may be empty. Once the notes are full, only the kind is kept. */
void unseen_note(enum note_kind kind, const char *path);
void unseen_note_link(const char *path, const char *target);
/* Before a process leaves its board to become a rank in that trace. */
void unseen_note_leaving(const char *trace);
/* Whether there is any note but a link that no trace has yet. */
bool unseen_is_pending(void);
/* Adds those notes to some streams. */
struct blob unseen_attach(struct blob streams);
/* Once it has a board of its own: takes along the links, and the kinds that it noted itself. */
void unseen_take_along(const struct notes *old, const char *trace);
