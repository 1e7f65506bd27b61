/* The structures behind print_outline(), which shows a trace in about a hundred lines.
 *
 * An outline is a tree of lines with their shares of the run. A small and regular trace gets the lines of its listing
 * (listed_loops.c). Any other trace gets a summary of a few streams (summarize_streams.c), whose calls are gathered by
 * their stacks (call_tree.c) and ordered into rounds (cycles.c), if need be in several phases (phases.c). Where stacks
 * tell nothing, the order of the calls gives the loops (recurring_sites.c). The lines with little time are then folded
 * (print_lines.c). */
#pragma once

#include "base/command/units.h"
#include "model/loops/call_stacks.h"
#include "model/loops/sample_streams.h"
#include "model/outline/call_order.h"

#include <math.h>

enum { OUTLINE_WIDTH = 120 };

/* In place of how often a line runs: the counts under it are totals. */
#define ONLY_TOTALS HUGE_VAL

enum line_type {
    LINE_CALL, /* its children are the calls beneath it */
    LINE_COMPUTATION,
    LINE_LOOP,
    LINE_BLOCK, /* a function, or calls in no fixed order */
    LINE_GROUP, /* calls that always share one line */
    LINE_CONDITION,
    LINE_PHASE,
    LINE_HEADING,
};

struct outline_line {
    enum line_type type;
    const char *text;    /* further lines, after a newline, are shown with it */
    const char *comment; /* where it is in the source, or NULL */
    const char *name;    /* what a folded line calls it, or NULL */
    double share;        /* negative if unknown */
    size_t bars;         /* how many calls it is beneath */
    /* In a summary, how often the line ran in all; else 0. A call also has its sizes, and its file or NULL. */
    double count;
    struct sizes sizes;
    const char *file;
    double rounds;         /* of a loop in a summary, in all */
    const char *open_text; /* replaces the text if the children are shown; may be NULL */
    struct outline_line *parent, *children, *last_child, *next;
    const rondo_site *site; /* of a call in a listing */
    bool is_pinned;         /* it is shown however small its share, as a call that never returned is */
    double priority;
};

struct outline {
    const rondo_trace *trace;
    const struct listing_options *options;
    jmp_buf jump;
    struct arena arena;
    struct view view;
    struct call_stacks stacks;
    struct stream_sample sample;
    struct outline_line top; /* its children are the headings */
    struct call_order order; /* of the stream that is being summarized */
    bool is_summary, has_recurring_sites;
    const char *preamble; /* may be NULL */
    struct buffer footnotes;
};

/* The file of calls that are on files with different names. */
extern const char SEVERAL_FILES[];

struct outline_line *outline_add(struct outline *outline, struct outline_line *parent, struct outline_line line);
/* Adds a line for computation, unless its share is too small to matter. */
void outline_add_computation(struct outline *outline, struct outline_line *parent, double share, const char *text);
__attribute__((format(printf, 2, 3))) const char *outline_format(struct outline *outline, const char *format, ...);
void outline_add_footnote(struct outline *outline, const char *text);

/* describe_lines.c. A text is longer than `room` only if its first item is. */

/* Describes the calls of a line in one of `runs` runs, as in `2 pwrite of 4 KiB on "out"`. */
const char *outline_describe_calls(struct outline *outline, const struct outline_line *calls, double runs,
                                   bool names_file);
/* Describes the siblings from `first` up to `end`. Its counts are for one of `runs` runs; if that is 0, it has none. */
const char *outline_describe(struct outline *outline, const struct outline_line *first, const struct outline_line *end,
                             double runs, bool names_functions, size_t room);
/* Lists the files of the calls under a line. Returns NULL if there are none. */
const char *outline_describe_files(struct outline *outline, const struct outline_line *line, size_t room);

/* Adds the lines of the listing. Returns false, and adds nothing, if they would not make a good outline. */
bool outline_add_listed_loops(struct outline *outline);
void outline_add_summaries(struct outline *outline);
void outline_print_lines(struct outline *outline, FILE *out);

enum { MOST_PHASES = 9 };

/* Cuts the top level of a stream where few call sites are used on both sides. The current stretch of the profile must
 * be the whole stream. Stores the end of each phase, and returns their number. */
size_t find_phases(struct profile *profile, size_t ends[MOST_PHASES]);
