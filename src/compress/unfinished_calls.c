#include "compress/unfinished_calls.h"

#include "compress/series.h"
#include "compress/stream_field.h"

struct slice unfinished_descriptor(struct arena *arena, struct slice descriptor)
{
    struct buffer out = {.arena = arena};
    size_t length = 0;
    for (int spaces = 0; length < descriptor.size && spaces < 2; length++)
        spaces += descriptor.data[length] == ' ';
    write_bytes(&out, descriptor.data, length);
    write_bytes(&out, UNFINISHED_ROLE, strlen(UNFINISHED_ROLE));
    return buffer_slice(&out);
}

/* Returns, by entity, the counts of each body that holds the token at any depth, and NULL for other entities. */
static struct series **counts_around(struct arena *arena, const struct calls_section *section, uint32_t token)
{
    struct series **counts = arena_array(arena, section->entity_count, sizeof(void *));
    for (size_t e = token + 1; e < section->entity_count; e++) {
        const struct entity *body = &section->entities[e];
        for (size_t p = 0; body->type == ENTITY_BODY && p < body->ref_count && counts[e] == NULL; p++)
            if (body->refs[p] == token || counts[body->refs[p]] != NULL)
                counts[e] = ARENA_NEW(arena, struct series, body->ref_count);
        for (size_t p = 0; counts[e] != NULL && p < body->ref_count; p++)
            counts[e][p] = series_parse(arena, field_own_series(arena, &body->fields[p]));
    }
    return counts;
}

static void add_node(struct arena *arena, struct vector *nodes, uint64_t symbol, uint64_t count)
{
    if (count > 0)
        *VECTOR_PUSH(arena, nodes, struct node) = (struct node){symbol, count};
}

void unfinished_replace(struct arena *arena, const struct calls_section *section, uint64_t *iterations,
                        struct vector *nodes, uint32_t token, uint32_t placeholder)
{
    struct series **counts = counts_around(arena, section, token);
    struct vector later = {0}; /* the nodes after the call, in reverse order */
    for (bool is_found = false; !is_found && nodes->count > 0;) {
        struct node node = VECTOR_ITEMS(arena, nodes, struct node)[--nodes->count];
        const struct entity *body = &section->entities[node.symbol];
        is_found = node.symbol == token;
        if (!is_found && counts[node.symbol] == NULL) {
            add_node(arena, &later, node.symbol, node.count);
            continue;
        }
        add_node(arena, nodes, node.symbol, node.count - 1);
        add_node(arena, &later, placeholder, is_found);
        if (!is_found && iterations[node.symbol]-- == 0)
            arena_fail_damaged(arena);
        for (size_t p = 0; !is_found && p < body->ref_count; p++)
            add_node(arena, nodes, body->refs[p],
                     (uint64_t)series_at(&counts[node.symbol][p], iterations[node.symbol]));
    }
    while (later.count > 0)
        *VECTOR_PUSH(arena, nodes, struct node) = VECTOR_ITEMS(arena, &later, struct node)[--later.count];
}
