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

static struct series_reader reader_of(const struct arena *arena, const struct column *column, struct arena *spare)
{
    struct series_reader reader;
    struct series series = series_parse(spare, column_series(arena, column, spare));
    series_read(spare, &series, &reader);
    return reader;
}

void past_visit(const struct arena *arena, const struct past *past, struct arena *spare, node_visitor *visit,
                void *context)
{
    if (column_is_empty(&past->places))
        return;
    struct series_reader places = reader_of(arena, &past->places, spare),
                         counts = reader_of(arena, &past->counts, spare);
    for (uint64_t left = column_length(arena, &past->places); left > 0; left--) {
        uint64_t place = (uint64_t)series_next(&places);
        if (place >= past->symbols.count)
            input_damaged(&(struct input){.arena = spare});
        visit(context, (struct node){VECTOR_ITEMS(arena, &past->symbols, ref)[place], (uint64_t)series_next(&counts)});
    }
}
