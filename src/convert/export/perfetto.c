/* The Trace Event format: a process for each rank, a complete event for each call, and an asynchronous one for each
 * region. */
#include "analyze/source/source_lines.h"
#include "base/json_string.h"
#include "convert/export/export.h"
#include "convert/export/nested_spans.h"
#include "convert/export/text_output.h"
#include "model/events/regions.h"

#include <inttypes.h>

/* What the events of one token have in common. */
struct members {
    struct slice first, last;
    struct escaped file, dataset;
};

struct chart {
    struct analysis *analysis;
    struct printer *printer;
    struct members *members; /* by token */
    int64_t rank;
    int thread;
    struct slice track; /* the members that name those two */
    struct regions regions;
    size_t shown; /* regions that have begun */
    struct buffer names[MOST_REGIONS];
};

static void add_member(struct buffer *out, const char *before, const char *text)
{
    write_bytes(out, before, strlen(before));
    write_json_string(out, text);
}

static void put_member(struct chart *chart, const char *before, const char *text)
{
    put_text(chart->printer, before);
    put_string(chart->printer, text);
}

static __attribute__((noinline)) void fill_members(struct chart *chart, struct members *members, const rondo_call *call)
{
    struct buffer first = {.arena = &chart->analysis->lasting}, last = first;
    add_member(&first, ",\n{\"ph\":\"X\",\"name\":", call->function->name);
    add_member(&first, ",\"cat\":", call->function->layer);
    add_member(&last, ",\"args\":{\"site\":", lines_locate(chart->analysis, call->site)->text);
    members->first = buffer_slice(&first);
    members->last = buffer_slice(&last);
}

ALWAYS_INLINE void put_known(struct printer *printer, const char *key, bool is_known, int64_t value)
{
    if (!is_known)
        return;
    put_text(printer, key);
    put_signed(printer, value);
}

static void put_call(struct chart *chart, const rondo_event *event, struct span span)
{
    const rondo_call *call = event->call;
    struct printer *printer = chart->printer;
    struct members *members = &chart->members[call->token];
    if (UNLIKELY(members->first.size == 0))
        fill_members(chart, members, call);
    put_slice(printer, members->first);
    put_slice(printer, chart->track);
    put_decimal(printer, span.start, 3, 0);
    put_text(printer, ",\"dur\":");
    put_decimal(printer, span.end - span.start, 3, 0);
    put_slice(printer, members->last);
    if (call->file != NULL) {
        put_text(printer, ",\"file\":");
        put_slice(printer, escape_cached(chart->analysis, &members->file, call->file, write_json_string));
    }
    if (event->dataset != NULL) {
        put_text(printer, ",\"dataset\":");
        put_slice(printer, escape_cached(chart->analysis, &members->dataset, event->dataset, write_json_string));
    }
    put_known(printer, ",\"offset\":", call->offset >= 0, call->offset);
    put_known(printer, ",\"bytes\":", call->function->moves_data, (int64_t)event->bytes);
    put_known(printer, ",\"peer\":", event->peer >= 0, event->peer);
    if (call->failed)
        put_text(printer, ",\"failed\":true");
    put_text(printer, event->is_estimate ? ",\"estimated\":true}}" : "}}");
}

static void put_region(struct chart *chart, const char *phase, size_t index, int64_t time)
{
    put_member(chart, ",\n{\"cat\":\"region\",\"ph\":", phase);
    put_member(chart, ",\"name\":", (const char *)chart->names[index].data);
    put_known(chart->printer, ",\"id2\":{\"local\":\"", true, chart->thread);
    put_text(chart->printer, "\"}");
    put_slice(chart->printer, chart->track);
    put_decimal(chart->printer, time, 3, 0);
    put_text(chart->printer, "}");
}

static void show_regions(struct chart *chart, size_t count, int64_t time)
{
    while (chart->shown > count)
        put_region(chart, "e", --chart->shown, time);
    for (; chart->shown < count; chart->shown++) {
        struct buffer *name = &chart->names[chart->shown];
        name->arena = &chart->analysis->lasting;
        name->size = 0;
        write_bytes(name, chart->regions.names[chart->shown], strlen(chart->regions.names[chart->shown]) + 1);
        put_region(chart, "b", chart->shown, time);
    }
}

static void put_name(struct chart *chart, const char *kind, const char *name)
{
    put_member(chart, ",\n{\"ph\":\"M\",\"name\":", kind);
    put_slice(chart->printer, chart->track);
    put_member(chart, "0,\"args\":{\"name\":", name);
    put_text(chart->printer, "}}");
}

static void begin_thread(struct chart *chart, int thread)
{
    struct arena *arena = &chart->analysis->arena;
    bool is_first = chart->thread < 0;
    chart->thread = thread;
    chart->track =
        slice_of_string(analysis_print(arena, ",\"pid\":%" PRId64 ",\"tid\":%d,\"ts\":", chart->rank, thread));
    const char *host = is_first ? rondo_cursor_host(chart->analysis->cursor) : NULL;
    if (host != NULL)
        put_name(chart, "process_name", analysis_print(arena, "rank %" PRId64 " (%s)", chart->rank, host));
    put_name(chart, "thread_name", analysis_print(arena, "thread %d", thread));
}

static void put_rank(struct chart *chart)
{
    struct analysis *analysis = chart->analysis;
    struct events *events = events_open(analysis, chart->rank, NEEDS_ALL);
    struct spans spans = {0};
    chart->regions = (struct regions){.path.arena = &analysis->arena};
    chart->thread = -1;
    for (const rondo_event *event; (event = events_step(events)) != NULL;) {
        if (UNLIKELY(event->call->thread != chart->thread)) {
            show_regions(chart, 0, spans.floors[0]);
            begin_thread(chart, event->call->thread);
        }
        struct span span = span_of(&spans, events, event);
        if (regions_follow(&chart->regions, facts_of(analysis, event->call), event->call))
            show_regions(chart, chart->regions.count, span.start);
        if (analysis_admits(analysis, event->call))
            put_call(chart, event, span);
    }
    show_regions(chart, 0, spans.floors[0]);
}

void export_perfetto(struct analysis *analysis, FILE *out)
{
    struct chart *chart = ARENA_NEW(&analysis->lasting, struct chart, 1);
    chart->analysis = analysis;
    chart->printer = export_printer(analysis, out);
    chart->members = ARENA_NEW(&analysis->lasting, struct members, rondo_index_count(analysis->trace));
    put_member(chart, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"command\":", analysis->info->command);
    put_member(chart, ",\"times\":", times_in_words(analysis->info));
    /* A first event, so that each of the others can follow a comma. */
    put_text(chart->printer,
             "},\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":0,\"tid\":0,\"ts\":0,"
             "\"args\":{\"sort_index\":0}}");
    for (chart->rank = -1; analysis_next_rank(analysis, &chart->rank);)
        put_rank(chart);
    put_text(chart->printer, "\n]}\n");
    printer_flush(chart->printer);
}
