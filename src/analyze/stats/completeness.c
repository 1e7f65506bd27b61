/* Shows whether a trace is complete, what went unseen, and where the ranks of a partial trace stopped. Ranks that
 * stopped in the same place share a line. */
#include "analyze/source/source_lines.h"
#include "analyze/stats/trace_info.h"
#include "analyze/stats/unseen_summary.h"
#include "base/bytes.h"
#include "base/command/plain_text.h"
#include "base/hash_table.h"
#include "base/sort.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>
#include <time.h>

struct place {
    rondo_stop stop; /* its rank is the last one added */
    uint64_t count;
    int64_t first;       /* of the run of ranks that ends at stop.rank */
    struct buffer ranks; /* the earlier runs, as text */
    const char *line;    /* the source line, or NULL */
};

struct places {
    struct analysis *analysis;
    struct vector list;
    struct table index; /* 1 + the position of each place in `list` */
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
    struct arena *arena = &places->analysis->lasting;
    uint64_t key = hash_pair(hash_pair((uint64_t)stop->thread, stop->offset), stop->is_missing);
    key = hash_text(hash_text(hash_text(key, stop->call), stop->beneath), stop->module);
    if (table_get(arena, &places->index, key) == 0) {
        struct place added = {*stop, 0, stop->rank, {.arena = arena}, NULL};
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

/* In a hang, the few ranks that are somewhere else are the likely cause. */
static int rarest_first(const void *left, const void *right)
{
    return compare_numbers(((const struct place *)left)->count, ((const struct place *)right)->count);
}

static struct place *collect_places(struct analysis *analysis, size_t *count)
{
    struct places places = {.analysis = analysis};
    for (int64_t rank = -1; analysis->info->is_partial && analysis_next_rank(analysis, &rank);)
        rondo_cursor_stops(analysis->cursor, rank, add_stop, &places);
    struct place *list = VECTOR_ITEMS(&analysis->lasting, &places.list, struct place);
    *count = places.list.count;
    sort_items(&analysis->lasting, list, *count, sizeof *list, rarest_first);
    for (size_t i = 0; i < *count; i++) {
        const rondo_source *source =
            list[i].stop.site == NULL ? NULL : source_lines_locate(analysis, list[i].stop.site);
        list[i].line = source != NULL && source->file != NULL ? source->text : NULL;
        end_run(&list[i]);
    }
    return list;
}

/* Runs `step` only if the trace has gaps to show, since an analysis takes time and memory to set up. */
static bool analyze_gaps(const rondo_trace *trace, void (*step)(struct analysis *, void *), void *data,
                         rondo_error *error)
{
    const rondo_info *info = rondo_trace_info(trace);
    struct analysis analysis = {.trace = trace, .error = error};
    bool done = (!info->is_partial && info->unseen_count == 0) || analysis_try(&analysis, step, data);
    analysis_close(&analysis);
    return done;
}

static void print_place(struct analysis *analysis, const struct place *place, size_t index)
{
    enum { MOST_LINES = 24, LONGEST_LIST = 120 };
    const rondo_stop *stop = &place->stop;
    if (index == MOST_LINES)
        printf("%-10sand elsewhere; --json lists all\n", "");
    if (index >= MOST_LINES)
        return;
    printf("%-10srank%s %.*s%s", index == 0 ? "stopped" : "", place->count > 1 ? "s" : "", LONGEST_LIST,
           place->ranks.data, place->ranks.size > LONGEST_LIST ? "..." : "");
    if (place->count == 1 && program_of_rank(analysis->trace, stop->rank) != NULL)
        printf(" (%s)", plain_text(&analysis->lasting, program_of_rank(analysis->trace, stop->rank)));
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
        print_plain(stdout, place->line != NULL ? place->line : stop->module);
    }
    if (stop->module != NULL && place->line == NULL)
        printf("+0x%" PRIx64, stop->offset);
    putchar('\n');
}

static void print_gaps(struct analysis *analysis, void *unused)
{
    (void)unused;
    for (const struct unseen_kind *kind = unseen_collect(analysis); kind != NULL; kind = kind->next)
        printf("unseen    %s\n", plain_text(&analysis->lasting, kind->line));
    size_t count;
    const struct place *places = collect_places(analysis, &count);
    for (size_t i = 0; i < count; i++)
        print_place(analysis, &places[i], i);
}

bool print_completeness(const rondo_trace *trace, rondo_error *error)
{
    const rondo_info *info = rondo_trace_info(trace);
    if (info->lost_calls > 0)
        printf("lost      %" PRIu64 " calls\n", info->lost_calls);
    printf("complete  %s\n", info->complete ? "yes" : info->is_partial ? "no: a partial trace" : "no");
    char text[64];
    if (info->copy_time != 0)
        printf("copied    at %s, %.0f s ago; the trace lacks any later calls\n",
               time_text(info->copy_time, text, sizeof text),
               difftime(time(NULL), (time_t)(info->copy_time / 1000000000)));
    return analyze_gaps(trace, print_gaps, NULL, error);
}

static json_t *place_json(const struct place *place)
{
    const rondo_stop *stop = &place->stop;
    return json_pack("{s:s, s:I, s:i, s:b, s:o, s:o, s:o, s:I, s:o}", "ranks", place->ranks.data, "count",
                     (json_int_t)place->count, "thread", stop->thread, "missing", stop->is_missing, "call",
                     text_or_null(stop->call), "beneath", text_or_null(stop->beneath), "module",
                     text_or_null(stop->module), "offset", (json_int_t)stop->offset, "line", text_or_null(place->line));
}

static void add_gaps(struct analysis *analysis, void *object)
{
    size_t count;
    const struct place *places = collect_places(analysis, &count);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(json_object_get(object, "stops"), place_json(&places[i]));
    json_object_set_new(object, "unseen", unseen_json(unseen_collect(analysis)));
}

bool add_completeness_to_json(const rondo_trace *trace, json_t *object, rondo_error *error)
{
    json_object_update_new(
        object, json_pack("{s:b, s:[], s:[]}", "partial", rondo_trace_info(trace)->is_partial, "stops", "unseen"));
    return analyze_gaps(trace, add_gaps, object, error);
}
