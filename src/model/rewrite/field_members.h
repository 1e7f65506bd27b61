/* Takes a field apart into the series of its streams, and puts one together from them, at a few nanoseconds a stream.
 * No series is parsed on the way: a stream's "member" is its variant and the numbers that fill that in. */
#pragma once

#include "base/hash_table.h"
#include "compress/calls_section.h"
#include "compress/column.h"

struct member {
    const struct variant *variant; /* NULL if the stream does not use the entity */
    const int64_t *numbers;
};

/* `link` is 1 + an entity, or 0. */
struct member member_of_series(struct arena *arena, struct slice series, size_t link);
struct member member_of_constant(const int64_t *value);
struct slice member_series(struct arena *arena, struct member member);
/* Mixes into a hash what tells the member from the others of its field. */
uint64_t member_hash(uint64_t hash, struct member member);

static inline bool member_is_constant(struct member member)
{
    return !member.variant->whole && member.variant->form.size == 0;
}

bool field_has_whole_form(const struct field *field);

struct field_members {
    const struct field *field;
    uint32_t *choices, *places; /* by stream: 1 + its variant, and its place there; NULL if the field is uniform */
    struct variant_numbers *variants;
};

struct field_members field_members_of(struct arena *arena, const struct field *field, uint64_t streams);
/* The result's numbers are valid until the next call with these members. */
struct member field_member(const struct field_members *members, uint64_t stream);

/* Start with `{.arena = arena}`, and add the member of each stream in turn. */
struct field_builder {
    struct arena *arena;
    struct column choice;
    struct vector variants;
    struct table by_address, by_form;
};

/* The member's variant must stay in place, and unchanged, until the builder is finished. */
void field_builder_add(struct field_builder *builder, struct member member);
/* Adds a member whose variant the caller may then free. */
void field_builder_add_copy(struct field_builder *builder, struct member member);
/* The result is in `out`, and holds nothing but the members that were added. */
struct field field_builder_finish(struct field_builder *builder, struct arena *out);

/* Appends one value, without a call if the column predicts it. */
ALWAYS_INLINE void column_put(struct arena *arena, struct column *column, int64_t value)
{
    if (!column_continue(column, value))
        column_append(arena, column, value, 1);
}
