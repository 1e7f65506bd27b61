/* Builds, joins and takes apart the fields of calls_section.h. */
#pragma once

#include "compress/calls_section.h"

/* The field of one stream with this series. */
struct field field_of_series(struct arena *arena, struct slice series, size_t link);
/* Gives each stream a constant, from a series over the streams. */
struct field field_of_members(struct arena *arena, struct slice values);
/* The reverse. */
struct slice field_own_series(struct arena *arena, const struct field *field);

/* One side of a join. A NULL field is one that none of the streams has. */
struct field_side {
    const struct field *field;
    uint64_t streams;
    const uint32_t *renumbered; /* for its links, or NULL */
};

/* The field of the left streams followed by the right ones. `spare` is reset as needed. */
struct field field_join(struct arena *arena, struct arena *spare, struct field_side left, struct field_side right);

/* The series of a variant's member whose numbers are given. */
struct slice variant_series(struct arena *arena, const struct variant *variant, const int64_t *numbers);
/* Whether all members have the same series. */
bool variant_is_uniform(struct arena *arena, const struct variant *variant);

void field_write(const struct field *field, bool final, struct buffer *out);
struct field field_read(struct input *input, size_t entities);
