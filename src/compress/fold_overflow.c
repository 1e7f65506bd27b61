#include "compress/fold_overflow.h"

#include "compress/series.h"

void fold_overflow_add(struct arena *arena, struct fold_overflow *overflow, struct node node)
{
    uint64_t place = table_get(arena, &overflow->place_of, node.symbol);
    if (place == 0) {
        arena_save(arena, &overflow->symbols.count, sizeof overflow->symbols.count);
        *VECTOR_PUSH(arena, &overflow->symbols, ref) = (ref)node.symbol;
        place = overflow->symbols.count;
        table_put(arena, &overflow->place_of, node.symbol, place);
    }
    column_append(arena, &overflow->places, (int64_t)place - 1, 1);
    column_append(arena, &overflow->counts, (int64_t)node.count, 1);
}

void fold_overflow_visit(const struct arena *arena, const struct fold_overflow *overflow, struct arena *spare,
                         node_visitor *visit, void *context)
{
    if (column_is_empty(&overflow->places))
        return;
    struct series_reader places = series_reader_of(spare, column_series(arena, &overflow->places, spare));
    struct series_reader counts = series_reader_of(spare, column_series(arena, &overflow->counts, spare));
    for (uint64_t left = column_length(arena, &overflow->places); left > 0; left--) {
        uint64_t place = (uint64_t)series_next(&places);
        if (place >= overflow->symbols.count)
            arena_fail_damaged(spare);
        visit(context,
              (struct node){VECTOR_ITEMS(arena, &overflow->symbols, ref)[place], (uint64_t)series_next(&counts)});
    }
}
