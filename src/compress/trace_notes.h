/* Notes are what a trace stores besides calls: I/O that the tracer could not see, symbolic links, and where other
 * traces are. A note is an entity whose bytes are its kind and a text, so the merge keeps one copy of each. */
#pragma once

#include "base/blob.h"
#include "compress/calls_section.h"

/* These numbers are part of the format, so add new kinds only at the end. */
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
    NOTE_MPI_FUNCTION,   /* the function's name */
    NOTE_RELATIVE,       /* a trace of the same workflow, in another directory */
    NOTE_DIRECTORY_LINK, /* as NOTE_LINK, for a directory on any file system */
    NOTE_KINDS
};

static inline bool note_is_of_unseen_io(unsigned kind)
{
    return kind != NOTE_LINK && kind != NOTE_RELATIVE && kind != NOTE_DIRECTORY_LINK;
}

/* Adds notes, each written with write_slice(), to a bundle. Frees `streams`, or returns it if memory is short. */
struct blob bundle_with_notes(struct blob streams, struct slice notes);
/* The same for a parsed section. */
void section_add_notes(struct arena *arena, struct calls_section *section, struct slice notes);
