/* The Trace Event format: a process for each rank, a complete event for each call, and an asynchronous one for each
 * region. */
#include "analyze/source/source_lines.h"
#include "convert/export/export.h"
#include "convert/export/nested_spans.h"
#include "convert/export/output_buffer.h"
#include "model/call_printer.h"
#include "model/events/regions.h"

#include <inttypes.h>

/* What the events of one token have in common. */
struct members {
    struct slice first, last;
    struct escaped file, dataset;
};

struct chart {
    struct analysis *analysis;
    struct page *page;
    struct members *members; /* by token */
    int64_t rank;
    int thread;
    struct slice track; /* the members that name those two */
    struct buffer scratch;
    struct regions regions;
    size_t shown; /* regions that have begun */
    struct buffer names[MOST_REGIONS];
};

/* With quotes. */
static void escape_string(struct buffer *out, const char *text)
{
    struct printer printer;
    printer_start(&printer, NULL, RONDO_JSON);
    printer.buffer = out;
    put_string(&printer, text);
    printer_flush(&printer);
}

static void add_member(struct buffer *out, const char *before, const char *text)
{
    write_bytes(out, before, strlen(before));
    escape_string(out, text);
}

static void put_member(struct chart *chart, const char *before, const char *text)
{
    chart->scratch.size = 0;
    add_member(&chart->scratch, before, text);
    page_put(chart->page, buffer_slice(&chart->scratch));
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

ALWAYS_INLINE void put_known(struct page *page, const char *key, bool is_known, int64_t value)
{
    if (!is_known)
        return;
    page_say(page, key);
    page_integer(page, value);
}

static void put_call(struct chart *chart, const rondo_event *event, struct span span)
{
    const rondo_call *call = event->call;
    struct page *page = chart->page;
    struct members *members = &chart->members[call->token];
    if (UNLIKELY(members->first.size == 0))
        fill_members(chart, members, call);
    page_put(page, members->first);
    page_put(page, chart->track);
    page_number(page, span.start, 3, 0);
    page_say(page, ",\"dur\":");
    page_number(page, span.end - span.start, 3, 0);
    page_put(page, members->last);
    if (call->file != NULL) {
        page_say(page, ",\"file\":");
        page_put_escaped(page, &members->file, call->file, escape_string);
    }
    if (event->dataset != NULL) {
        page_say(page, ",\"dataset\":");
        page_put_escaped(page, &members->dataset, event->dataset, escape_string);
    }
    put_known(page, ",\"offset\":", call->offset >= 0, call->offset);
    put_known(page, ",\"bytes\":", call->function->moves_data, (int64_t)event->bytes);
    put_known(page, ",\"peer\":", event->peer >= 0, event->peer);
    if (call->failed)
        page_say(page, ",\"failed\":true");
    page_say(page, event->is_estimate ? ",\"estimated\":true}}" : "}}");
}

static void put_region(struct chart *chart, const char *phase, size_t index, int64_t time)
{
    put_member(chart, ",\n{\"cat\":\"region\",\"ph\":", phase);
    put_member(chart, ",\"name\":", (const char *)chart->names[index].data);
    put_known(chart->page, ",\"id2\":{\"local\":\"", true, chart->thread);
    page_say(chart->page, "\"}");
    page_put(chart->page, chart->track);
    page_number(chart->page, time, 3, 0);
    page_say(chart->page, "}");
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
    page_put(chart->page, chart->track);
    put_member(chart, "0,\"args\":{\"name\":", name);
    page_say(chart->page, "}}");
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
    *chart = (struct chart){analysis, page_open(analysis, out),
                            ARENA_NEW(&analysis->lasting, struct members, rondo_index_count(analysis->trace)),
                            .scratch.arena = &analysis->lasting};
    put_member(chart, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"command\":", analysis->info->command);
    put_member(chart, ",\"times\":", times_in_words(analysis->info));
    /* A first event, so that each of the others can follow a comma. */
    page_say(chart->page,
             "},\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":0,\"tid\":0,\"ts\":0,"
             "\"args\":{\"sort_index\":0}}");
    for (chart->rank = -1; analysis_next_rank(analysis, &chart->rank);)
        put_rank(chart);
    page_say(chart->page, "\n]}\n");
    page_flush(chart->page);
}
