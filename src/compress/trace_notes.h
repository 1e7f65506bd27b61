/* Notes are what a trace says beside its calls: the things that the tracer could not see, and links to other file
 * systems. Each is an entity whose bytes are its kind and a text, so the merge keeps one of each. */
#pragma once

#include "base/blob.h"

/* Part of the format, so it only grows at the end. */
enum note_kind {
    NOTE_LINK, /* a path, a zero, and the path on another file system that it leads to */
    /* The others have the path of a file or program, or no text. */
    NOTE_IO_URING,
    NOTE_MPI,
    NOTE_LONG_PATH,
    NOTE_DESCRIPTOR,
    NOTE_CHILD,
    NOTE_RANKS,
    NOTE_RAW_CALL,
    NOTE_KINDS
};

/* `notes` holds them one after another, each with its size in front as write_slice() puts it. Frees `streams`, unless
 * it returns them as they are for want of memory. */
struct blob bundle_with_notes(struct blob streams, struct slice notes);
