#include "compress/fold_overflow.h"

#include "compress/series.h"

void past_add(struct arena *arena, struct past *past, struct node node)
{
    uint64_t place = table_get(arena, &past->place_of, node.symbol);
    if (place == 0) {
        arena_save(arena, &past->symbols.count, sizeof past->symbols.count);
        *VECTOR_PUSH(arena, &past->symbols, ref) = (ref)node.symbol;
        place = past->symbols.count;
        table_put(arena, &past->place_of, node.symbol, place);
    }
    column_append(arena, &past->places, (int64_t)place - 1, 1);
    column_append(arena, &past->counts, (int64_t)node.count, 1);
}

void past_visit(const struct arena *arena, const struct past *past, struct arena *spare, node_visitor *visit,
                void *context)
{
    if (column_is_empty(&past->places))
        return;
    struct series_reader places = series_reader_of(spare, column_series(arena, &past->places, spare));
    struct series_reader counts = series_reader_of(spare, column_series(arena, &past->counts, spare));
    for (uint64_t left = column_length(arena, &past->places); left > 0; left--) {
        uint64_t place = (uint64_t)series_next(&places);
        if (place >= past->symbols.count)
            arena_fail_damaged(spare);
        visit(context, (struct node){VECTOR_ITEMS(arena, &past->symbols, ref)[place], (uint64_t)series_next(&counts)});
    }
}
