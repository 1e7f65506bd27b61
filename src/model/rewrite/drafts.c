/* Numbers the entities of the new trace as they are first needed, so that it has none that nothing refers to. */
#include "model/rewrite/rewrite_state.h"

struct draft *draft_at(const struct rewrite *rewrite, size_t number)
{
    return VECTOR_ITEMS(&rewrite->lasting, &rewrite->drafts, struct draft *)[number];
}

static uint32_t add_draft(struct rewrite *rewrite, struct entity entity, size_t original)
{
    struct draft *draft = ARENA_NEW(&rewrite->lasting, struct draft, 1);
    draft->entity = entity;
    draft->entity.fields = ARENA_NEW(&rewrite->lasting, struct field, entity.field_count);
    draft->original = original;
    *VECTOR_PUSH(&rewrite->lasting, &rewrite->drafts, struct draft *) = draft;
    return (uint32_t)rewrite->drafts.count - 1;
}

uint32_t draft_of(struct rewrite *rewrite, size_t original)
{
    if (rewrite->numbers[original] != 0)
        return rewrite->numbers[original] - 1;
    const struct entity *old = original_entity(rewrite, original);
    struct entity entity = {old->type, old->bytes, .refs = ARENA_NEW(&rewrite->lasting, uint32_t, old->ref_count)};
    if (old->type == ENTITY_TOKEN || old->type == ENTITY_SITE)
        for (; entity.ref_count < old->ref_count; entity.ref_count++)
            entity.refs[entity.ref_count] = draft_of(rewrite, old->refs[entity.ref_count]);
    if (old->type == ENTITY_TOKEN)
        entity.bytes.size = 1;
    if (old->type == ENTITY_TOKEN || old->type == ENTITY_NAME)
        entity.field_count = old->field_count;
    if (old->type == ENTITY_STREAMS)
        entity = (struct entity){ENTITY_STREAMS, .field_count = STREAM_FIELDS, entity.refs};
    rewrite->numbers[original] = 1 + add_draft(rewrite, entity, original);
    return rewrite->numbers[original] - 1;
}

uint32_t draft_of_loop(struct rewrite *rewrite, enum entity_type type, const uint32_t *symbols, size_t count)
{
    struct entity loop = {type, .ref_count = count, type == ENTITY_ROOT ? 1 : count, (uint32_t *)symbols};
    uint64_t key = hash_bytes(symbols, count * sizeof *symbols, type);
    for (uint64_t found; (found = table_get(&rewrite->lasting, &rewrite->loops, key)) != 0; key = table_next(key))
        if (entity_equal(&draft_at(rewrite, found - 1)->entity, &loop))
            return (uint32_t)found - 1;
    loop.refs = arena_copy(&rewrite->lasting, symbols, count * sizeof *symbols);
    uint32_t number = add_draft(rewrite, loop, 0);
    table_put(&rewrite->lasting, &rewrite->loops, key, 1 + number);
    return number;
}

struct share *draft_share(struct rewrite *rewrite, size_t number, const struct stream_class *class)
{
    struct vector *shares = &draft_at(rewrite, number)->shares;
    uint32_t index = (uint32_t)(class - rewrite->classes);
    if (shares->count == 0 || VECTOR_ITEMS(&rewrite->lasting, shares, struct share)[shares->count - 1].class != index)
        *VECTOR_PUSH(&rewrite->lasting, shares, struct share) = (struct share){.class = index};
    return &VECTOR_ITEMS(&rewrite->lasting, shares, struct share)[shares->count - 1];
}

struct member *draft_own(struct rewrite *rewrite, size_t number, const struct stream_class *class, size_t field)
{
    struct share *share = draft_share(rewrite, number, class);
    if (share->own == NULL)
        share->own = ARENA_NEW(&rewrite->lasting, struct member, draft_at(rewrite, number)->entity.field_count);
    return &share->own[field];
}

const struct share **draft_shares_by_class(struct rewrite *rewrite, const struct draft *draft)
{
    const struct share **by_class = arena_array(&rewrite->spare, rewrite->class_count, sizeof(void *));
    const struct share *shares = VECTOR_ITEMS(&rewrite->lasting, &draft->shares, struct share);
    for (size_t i = 0; i < draft->shares.count; i++)
        by_class[shares[i].class] = &shares[i];
    return by_class;
}

const struct draft *kept_token(const struct rewrite *rewrite, size_t entity)
{
    const struct draft *draft = rewrite->numbers[entity] == 0 ? NULL : draft_at(rewrite, rewrite->numbers[entity] - 1);
    return draft != NULL && draft->entity.type == ENTITY_TOKEN && draft->shares.count > 0 ? draft : NULL;
}
