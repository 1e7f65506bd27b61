/* Makes the fields of a loop, a token or the streams entity from the shares of the classes. */
#include "model/rewrite/rewrite_state.h"

static struct member own_member(const struct share *share, size_t field)
{
    return share->own == NULL ? (struct member){NULL, NULL} : share->own[field];
}

static bool are_equal(struct member a, struct member b)
{
    return a.numbers != NULL && b.numbers != NULL && a.variant->link == b.variant->link &&
           a.variant->whole == b.variant->whole && slice_equal(a.variant->form, b.variant->form) &&
           memcmp(a.numbers, b.numbers, a.variant->number_count * sizeof *a.numbers) == 0;
}

static bool has_links(const struct field *field)
{
    for (size_t v = 0; v < field->variant_count; v++)
        if (field->variants[v].link != 0)
            return true;
    return false;
}

/* Returns whether every stream that has a series in the original's field keeps it, and its own number. */
static bool keeps_streams(struct rewrite *rewrite, const struct draft *draft)
{
    return rewrite->trace->first_tail == rewrite->streams &&
           (draft->entity.type == ENTITY_STREAMS ||
            (rewrite->analysis->filter->range_count == 0 && !rewrite->is_dropped[draft->original]));
}

/* Only a coded form needs a link, and a class has those as its own. */
static struct field without_links(struct arena *arena, struct field field)
{
    field.variants = arena_copy(arena, field.variants, field.variant_count * sizeof *field.variants);
    for (size_t v = 0; v < field.variant_count; v++)
        field.variants[v].link = 0;
    return field;
}

static void add_part(struct rewrite *rewrite, struct field_builder *builder, const struct token_part *part, size_t f,
                     struct member whole)
{
    struct arena *scratch = &rewrite->view.arena;
    arena_reset(scratch);
    field_builder_add_copy(builder,
                           member_of_series(scratch, part_series(rewrite, part, f, member_series(scratch, whole)), 0));
}

static struct field build_field(struct rewrite *rewrite, const struct draft *draft, size_t f, struct field original)
{
    const struct share **shares = draft_shares_by_class(rewrite, draft);
    original = without_links(&rewrite->spare, original);
    struct field_members members = field_members_of(&rewrite->spare, &original, rewrite->streams);
    struct field_builder builder = {.arena = &rewrite->spare};
    for (size_t s = 0; s < rewrite->streams; s++) {
        uint32_t stream = rewrite->order[s];
        const struct share *share = shares[rewrite->class_of[stream]];
        struct member member = share == NULL ? (struct member){NULL, NULL} : own_member(share, f);
        if (share != NULL && member.numbers == NULL) {
            struct member kept = field_member(&members, stream);
            if (kept.variant == NULL)
                arena_fail_damaged(&rewrite->spare);
            if (share->part != NULL && (!member_is_constant(kept) || share->part->ranges[f].count == 0)) {
                add_part(rewrite, &builder, share->part, f, kept);
                continue;
            }
            member = (struct member){member.variant != NULL ? member.variant : kept.variant, kept.numbers};
        }
        field_builder_add(&builder, member);
    }
    return field_builder_finish(&builder, &rewrite->lasting);
}

static struct field finish_field(struct rewrite *rewrite, const struct draft *draft, size_t f)
{
    const struct share *shares = VECTOR_ITEMS(&rewrite->lasting, &draft->shares, struct share);
    bool is_common = true, has_own = false, is_all_own = true;
    for (size_t i = 0; i < draft->shares.count; i++) {
        is_common &= are_equal(own_member(shares, f), own_member(&shares[i], f));
        has_own |= own_member(&shares[i], f).variant != NULL || shares[i].part != NULL;
        is_all_own &= own_member(&shares[i], f).numbers != NULL;
    }
    arena_reset(&rewrite->spare);
    if (is_common) {
        struct field_builder builder = {.arena = &rewrite->spare};
        field_builder_add(&builder, own_member(shares, f));
        return field_builder_finish(&builder, &rewrite->lasting);
    }
    struct field original = is_all_own ? (struct field){0} : original_entity(rewrite, draft->original)->fields[f];
    if (!has_own && !has_links(&original) &&
        (field_is_uniform(&rewrite->spare, &original) || keeps_streams(rewrite, draft)))
        return original;
    return build_field(rewrite, draft, f, original);
}

void draft_finish_fields(struct rewrite *rewrite, struct draft *draft)
{
    for (size_t f = 0; f < draft->entity.field_count && draft->shares.count > 0; f++)
        draft->entity.fields[f] = finish_field(rewrite, draft, f);
}
