/* A coded form stands in for the form of an irregular series (see struct variant), and decodes to a series with the
 * same values. docs/format.md specifies it.
 *
 * Its "outline" keeps the long runs and repeats of the series as operations, so that readers still take those in one
 * step. The values between them are rewritten as one or two sequences (see sequence.h). A sequence may have another
 * of the same stream as its source. The variant's link then names the entity that has it. */
#pragma once

#include "compress/calls_section.h"
#include "compress/coding/sequence.h"

enum form_layout {
    LAYOUT_ABSENT,      /* never in a file; see format/trace_shares.h */
    LAYOUT_VALUES,      /* the values */
    LAYOUT_DIFFERENCES, /* each value minus the one before */
    LAYOUT_RUNS,        /* the value of each run of equal values, and its length */
    LAYOUT_STRIDES,     /* the same for runs of equal differences */
    LAYOUT_DRAWS,       /* the rounds and ranks of draws.h, after its alphabet */
    LAYOUT_COPY,        /* only the number of a field of the link, whose series has the same operations */
    LAYOUTS
};

enum {
    FORM_MOST_SEQUENCES = 2,
    FORM_DEEPEST_SOURCE = 8, /* how many forms may have to be decoded for one, itself included */
    /* How a sequence names its source: not at all, as the first of its own form, or as one of a field of the link. */
    SOURCE_NONE = 0,
    SOURCE_OWN = 1,
    SOURCE_LINKED = 2, /* + FORM_MOST_SEQUENCES * the field + the sequence */
};

struct form_sequences {
    struct sequence of[FORM_MOST_SEQUENCES];
};

static inline size_t layout_sequence_count(enum form_layout layout)
{
    return layout == LAYOUT_VALUES || layout == LAYOUT_DIFFERENCES ? 1 : 2;
}

/* A coded form starts like a series with no operations, but goes on. */
static inline bool variant_is_coded(const struct variant *variant)
{
    return variant->whole && variant->form.size > 1 && variant->form.data[0] == 0;
}

/* Returns whether a coded form is a copy, and if so sets the field of the link that it copies. */
bool form_is_copy(struct arena *arena, struct slice form, uint64_t *field);

/* Returns the sequences of a field of the linked entity, or fails the arena. */
typedef const struct form_sequences *linked_sequences(void *context, uint64_t field);

struct decoded_form {
    enum form_layout layout;
    struct slice outline;
    struct sequence alphabet;
    struct form_sequences sequences;
};

/* Both fail the arena if the form is damaged, and their time is in proportion to the memory that they take. */
struct decoded_form form_decode(struct arena *arena, struct slice form, linked_sequences *linked, void *context);
/* Returns what the form stands for: a stored series without its first value. */
struct slice form_operations(struct arena *arena, const struct decoded_form *form);
