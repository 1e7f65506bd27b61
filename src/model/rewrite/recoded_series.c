/* A coded form may copy from another series of its stream, which the new trace may lack. So a class's irregular series
 * are decoded, and then coded again together with its new counts. */
#include "compress/coding/coded_form.h"
#include "compress/coding/stream_coding.h"
#include "compress/stream_field.h"
#include "model/rewrite/rewrite_state.h"

static struct share *latest_share(struct rewrite *rewrite, const struct draft *draft, const struct stream_class *class)
{
    struct share *end = VECTOR_ITEMS(&rewrite->lasting, &draft->shares, struct share) + draft->shares.count;
    return draft->shares.count > 0 && &rewrite->classes[end[-1].class] == class ? end - 1 : NULL;
}

/* Returns the selected stream's series in a token's column if that has a whole form, or else a constant. The streams of
 * a class share such a form, but not its first value. */
static struct field whole_form_of(struct rewrite *rewrite, const struct field *field)
{
    struct view *view = &rewrite->view;
    if (!field_has_whole_form(field))
        return (struct field){0};
    struct series choice = series_parse(&view->arena, field->choice);
    uint64_t chosen = field->variant_count == 1 ? 1 : (uint64_t)series_at(&choice, view->stream);
    size_t link;
    if (chosen == 0 || chosen > field->variant_count || !field->variants[chosen - 1].whole)
        return (struct field){0};
    struct split_series split = series_split(&view->arena, view_stored_series(view, field, &link));
    struct field whole = field_of_members(&view->arena, series_of_constant(&view->arena, split.first));
    whole.variants->whole = true;
    whole.variants->form = split.operations;
    return whole;
}

static struct entity entity_to_code(struct rewrite *rewrite, const struct draft *draft, const struct share *share)
{
    struct arena *arena = &rewrite->view.arena;
    struct entity entity = draft->entity;
    entity.fields = ARENA_NEW(arena, struct field, entity.field_count);
    for (size_t f = 0; f < entity.field_count; f++) {
        if (share->own == NULL || share->own[f].variant == NULL)
            entity.fields[f] = whole_form_of(rewrite, &original_entity(rewrite, draft->original)->fields[f]);
        else if (!member_is_constant(share->own[f]))
            entity.fields[f] = field_of_series(arena, member_series(arena, share->own[f]), 0);
    }
    return entity;
}

void class_code_series(struct rewrite *rewrite, const struct class_symbols *symbols)
{
    struct arena *arena = &rewrite->view.arena, *lasting = &rewrite->lasting;
    struct calls_section section = {1, .entity_count = rewrite->drafts.count,
                                    ARENA_NEW(arena, struct entity, rewrite->drafts.count)};
    for (size_t e = 0; e < section.entity_count; e++) {
        const struct draft *draft = draft_at(rewrite, e);
        const struct share *share = latest_share(rewrite, draft, symbols->class);
        if (share != NULL && draft->entity.type != ENTITY_NAME && draft->entity.type != ENTITY_STREAMS)
            section.entities[e] = entity_to_code(rewrite, draft, share);
    }
    section_code(arena, &section, timing_bucket_width((double)rewrite->trace->job.length) * TIMING_BUCKETS / 2);
    for (size_t e = 0; e < section.entity_count; e++) {
        for (size_t f = 0; f < section.entities[e].field_count; f++) {
            const struct field *field = &section.entities[e].fields[f];
            if (field->variant_count == 0 || !field->variants->whole)
                continue;
            struct variant variant = {field->variants->link, true, field->variants->form, .number_count = 1};
            variant.form.data = arena_copy(lasting, variant.form.data, variant.form.size);
            draft_own(rewrite, e, symbols->class, f)->variant = arena_copy(lasting, &variant, sizeof variant);
        }
    }
}
