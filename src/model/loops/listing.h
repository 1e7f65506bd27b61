/* The state of printing a loop tree as text. */
#pragma once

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

struct listing {
    struct loops *loops;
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
