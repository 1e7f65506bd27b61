/* Builds, joins, writes and reads fields. A field gives each stream a series of its own; see calls_section.h. */
#pragma once

#include "compress/calls_section.h"

/* Returns the field of a single stream. `link` is 1 + an entity, or 0. */
struct field field_of_series(struct arena *arena, struct slice series, size_t link);
/* Returns a field that gives stream s a constant: value s of the series. */
struct field field_of_members(struct arena *arena, struct slice values);
/* Returns the series of a field's first stream, which undoes field_of_series(). It must not be coded yet. */
struct slice field_own_series(struct arena *arena, const struct field *field);

/* One side of a join. A NULL field is one that none of the streams has. */
struct field_side {
    const struct field *field;
    uint64_t streams;
    const uint32_t *renumbered; /* for its links, or NULL */
};

/* Returns the field of the left streams followed by the right streams. It resets `spare` as needed. */
struct field field_join(struct arena *arena, struct arena *spare, struct field_side left, struct field_side right);

/* Returns the series of the variant's member that has these numbers. */
struct slice variant_series(struct arena *arena, const struct variant *variant, const int64_t *numbers);
/* Returns the numbers of the first member. */
const int64_t *variant_first_numbers(struct arena *arena, const struct variant *variant);
/* Returns whether a number is the length of an operation. The series is linear in all its other numbers. */
bool variant_number_is_length(struct arena *arena, const struct variant *variant, size_t index);
/* Returns whether all members have the same series. */
bool variant_is_uniform(struct arena *arena, const struct variant *variant);
/* Returns whether all streams that use the field have the same series. */
bool field_is_uniform(struct arena *arena, const struct field *field);

void field_write(const struct field *field, bool final, struct buffer *out);
struct field field_read(struct input *input, size_t entities);
