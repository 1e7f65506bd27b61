/* Shows whether a trace is whole, and where the ranks of a partial one stopped. Those in one place share a line. */
#include "analyze/filter.h"
#include "analyze/info.h"
#include "analyze/text.h"
#include "compress/bytes.h"
#include "compress/sort.h"
#include "compress/table.h"

#include <inttypes.h>

struct place {
    rondo_stop stop; /* with the last rank so far */
    uint64_t count;
    int64_t first;       /* of the run of ranks that ends with that */
    struct buffer ranks; /* the earlier runs, as text */
};

struct places {
    struct arena arena;
    struct vector list;
    struct table index; /* 1 + each one's place in the list */
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text == NULL ? hash_pair(hash, 0) : hash_bytes(text, strlen(text), hash);
}

static void end_run(struct place *place)
{
    char text[64];
    int length = snprintf(text, sizeof text, "%s%" PRId64, place->ranks.size > 0 ? "," : "", place->first);
    if (place->stop.rank > place->first)
        length += snprintf(text + length, sizeof text - (size_t)length, "-%" PRId64, place->stop.rank);
    write_bytes(&place->ranks, text, (size_t)length);
    *buffer_room(&place->ranks, 1) = '\0';
}

static void add_stop(const rondo_stop *stop, void *context)
{
    struct places *places = context;
    struct arena *arena = &places->arena;
    uint64_t key = hash_pair(hash_pair((uint64_t)stop->thread, stop->offset), stop->is_missing);
    key = hash_text(hash_text(hash_text(key, stop->call), stop->beneath), stop->module);
    if (table_get(arena, &places->index, key) == 0) {
        struct place added = {*stop, 0, stop->rank, {.arena = arena}};
        added.stop.module = stop->module == NULL ? NULL : arena_string(arena, stop->module, strlen(stop->module));
        *VECTOR_PUSH(arena, &places->list, struct place) = added;
        table_put(arena, &places->index, key, places->list.count);
    }
    struct place *place = &VECTOR_ITEMS(arena, &places->list, struct place)[table_get(arena, &places->index, key) - 1];
    if (stop->rank > place->stop.rank + 1) {
        end_run(place);
        place->first = stop->rank;
    }
    place->count += place->count == 0 || stop->rank > place->stop.rank;
    place->stop.rank = stop->rank;
}

/* In a hang, the few ranks that are somewhere else are the cause. */
static int rarest_first(const void *left, const void *right)
{
    return compare_numbers(((const struct place *)left)->count, ((const struct place *)right)->count);
}

static bool try_to_collect(struct places *places, const rondo_trace *trace, rondo_cursor *cursor, rondo_error *error)
{
    jmp_buf jump;
    if (!ARENA_TRY(&places->arena, jump))
        return set_error(error, "%s", places->arena.error);
    const rondo_info *info = rondo_trace_info(trace);
    for (int64_t rank = 0; info->is_partial && rank < info->ranks; rank++)
        if (!rondo_cursor_stops(cursor, rank, add_stop, places))
            return cursor_is_sound(cursor, error);
    struct place *list = VECTOR_ITEMS(&places->arena, &places->list, struct place);
    for (size_t i = 0; i < places->list.count; i++)
        end_run(&list[i]);
    sort_items(&places->arena, list, places->list.count, sizeof *list, rarest_first);
    return true;
}

static bool visit_places(const rondo_trace *trace, void (*visit)(const struct place *, size_t, void *), void *context,
                         rondo_error *error)
{
    struct places places = {0};
    rondo_cursor *cursor = rondo_cursor_open(trace, error);
    bool done = cursor != NULL && (arena_open(&places.arena, false) || set_error(error, "out of memory")) &&
                try_to_collect(&places, trace, cursor, error);
    for (size_t i = 0; done && i < places.list.count; i++)
        visit(&VECTOR_ITEMS(&places.arena, &places.list, struct place)[i], i, context);
    rondo_cursor_close(cursor);
    arena_close(&places.arena);
    return done;
}

static void print_place(const struct place *place, size_t index, void *unused)
{
    enum { MOST_LINES = 24, LONGEST_LIST = 120 };
    const rondo_stop *stop = &place->stop;
    (void)unused;
    if (index == MOST_LINES)
        printf("%-10sand elsewhere; --json lists all\n", "");
    if (index >= MOST_LINES)
        return;
    printf("%-10srank%s %.*s%s", index == 0 ? "stopped" : "", place->count > 1 ? "s" : "", LONGEST_LIST,
           place->ranks.data, place->ranks.size > LONGEST_LIST ? "..." : "");
    if (stop->thread != 0)
        printf(", thread %d", stop->thread);
    if (stop->call == NULL)
        fputs(stop->is_missing ? ": calls are missing" : ": between calls", stdout);
    else
        printf(": in %s", stop->call);
    if (stop->beneath != NULL)
        printf(" > %s", stop->beneath);
    if (stop->module != NULL) {
        fputs(", from ", stdout);
        print_plain(stdout, stop->module);
        printf("+0x%" PRIx64, stop->offset);
    }
    putchar('\n');
}

bool print_completeness(const rondo_trace *trace, rondo_error *error)
{
    const rondo_info *info = rondo_trace_info(trace);
    if (info->lost_calls > 0)
        printf("lost      %" PRIu64 " calls\n", info->lost_calls);
    printf("complete  %s\n", info->complete ? "yes" : info->is_partial ? "no: a partial trace" : "no");
    return visit_places(trace, print_place, NULL, error);
}

static void add_place(const struct place *place, size_t index, void *list)
{
    const rondo_stop *stop = &place->stop;
    (void)index;
    json_array_append_new(list,
                          json_pack("{s:s, s:I, s:i, s:b, s:o, s:o, s:o, s:I}", "ranks", place->ranks.data, "count",
                                    (json_int_t)place->count, "thread", stop->thread, "missing", stop->is_missing,
                                    "call", text_or_null(stop->call), "beneath", text_or_null(stop->beneath), "module",
                                    text_or_null(stop->module), "offset", (json_int_t)stop->offset));
}

bool add_stops_to_json(const rondo_trace *trace, json_t *object, rondo_error *error)
{
    json_t *list = json_array();
    bool done = visit_places(trace, add_place, list, error);
    json_object_set_new(object, "partial", json_boolean(rondo_trace_info(trace)->is_partial));
    json_object_set_new(object, "stops", list);
    return done;
}
