/* The state of printing a loop tree as text. */
#pragma once

#include "model/loops/call_stacks.h"
#include "model/loops/loop_tree.h"

/* How to show a cell's values. */
struct notation {
    enum { AS_NUMBER, AS_KIND, AS_PEER, AS_STRING, AS_LETTERS } type;
    const struct kind *kind;
    int peer_form; /* for a peer, one of PEER_AS_... */
    bool outside_world, tight;
};

/* A cell that is shown as a letter, explained beneath its line. */
struct note {
    const struct cell *cell;
    struct notation notation;
    const struct entry *loop; /* the loop whose variables it uses, or NULL */
};

/* A line of the listing in brief, for the outline. It has no margin, and its texts last only until the next line. */
struct listed_line {
    enum { LISTED_TEXT, LISTED_HEADING, LISTED_LOOP, LISTED_CONDITION, LISTED_CALL } type;
    size_t nesting, bars;
    const char *text; /* with its notes, on further lines */
    const char *place;
    const rondo_function *function;
    const rondo_site *site; /* of its first call */
    bool has_varying_count; /* of a loop */
    double share;           /* negative if unknown */
    double before, between; /* the shares of the computation before it, and between its iterations */
};

/* Passes each line to `take`, and stops with `*is_whole` false if that returns false or the listing would take long. */
bool list_lines(const rondo_trace *trace, const struct listing_options *options,
                bool (*take)(const struct listed_line *line, void *context), void *context, bool *is_whole,
                rondo_error *error);

struct listing {
    struct loops *loops;
    const struct listing_options *options;
    /* If set, this takes the lines in brief, and the printer only collects each of them in `text`. */
    bool (*take)(const struct listed_line *line, void *context);
    void *context;
    struct buffer text;
    bool is_stopped;
    double pending_gap; /* the computation before a loop that runs once, and so has no line */
    struct call_stacks stacks;
    const struct rank_group *group;
    const struct entry *loop; /* the innermost that is shown */
    struct printer printer;
    size_t variables[LOOP_LEVELS];                 /* by level: how many of the loops around it are shown */
    bool has_bar[2 * LOOP_LEVELS + UINT8_MAX + 2]; /* by step of indentation */
    struct vector notes;
    size_t notes_written;
    bool counts_runs;
};

bool cell_is_constant(const struct loops *loops, const struct cell *cell, int64_t *value);
bool cell_is(const struct loops *loops, const struct cell *cell, int64_t value);
void put_variable(struct listing *listing, uint64_t level);
void put_alternative(struct listing *listing, const struct alternative *alternative, struct notation notation);
void put_cell(struct listing *listing, const struct cell *cell, struct notation notation);
/* Ends the line, and explains the letters that it introduced. */
void put_notes(struct listing *listing, size_t indent);
void put_margin(struct listing *listing, size_t indent, int spaces);
void put_call(struct listing *listing, const struct entry *entry);

enum { LONGEST_PLACE = 2048 };

/* Prepares for find_loop_place(). */
void learn_stacks(struct listing *listing);
/* Stores a text such as "app.c:20-31 (solve)". Returns false if the loop's calls have no stacks. */
bool find_loop_place(struct listing *listing, const struct entry *entry, char text[LONGEST_PLACE]);

static inline bool is_brief(const struct listing *listing)
{
    return listing->take != NULL;
}
