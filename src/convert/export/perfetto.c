/* Exports a trace in the JSON Trace Event format, which Perfetto opens. Each rank is a process, each call is a complete
 * event, and each region is a pair of asynchronous events. */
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

struct perfetto {
    struct analysis *analysis;
    struct printer *printer;
    struct members *members; /* by token */
    int64_t rank;
    int thread;
    struct slice track; /* the JSON members that name the rank and the thread */
    struct regions regions;
    size_t shown; /* regions that have begun */
    struct buffer names[MOST_REGIONS];
};

static void add_member(struct buffer *out, const char *before, const char *text)
{
    write_bytes(out, before, strlen(before));
    write_json_string(out, text);
}

static void put_member(struct perfetto *perfetto, const char *before, const char *text)
{
    put_text(perfetto->printer, before);
    put_string(perfetto->printer, text);
}

static __attribute__((noinline)) void fill_members(struct perfetto *perfetto, struct members *members,
                                                   const rondo_call *call)
{
    struct buffer first = {.arena = &perfetto->analysis->lasting}, last = first;
    add_member(&first, ",\n{\"ph\":\"X\",\"name\":", call->function->name);
    add_member(&first, ",\"cat\":", call->function->layer);
    add_member(&last, ",\"args\":{\"site\":", source_lines_locate(perfetto->analysis, call->site)->text);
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

static void put_call(struct perfetto *perfetto, const rondo_event *event, struct span span)
{
    const rondo_call *call = event->call;
    struct printer *printer = perfetto->printer;
    struct members *members = &perfetto->members[call->token];
    if (UNLIKELY(members->first.size == 0))
        fill_members(perfetto, members, call);
    put_slice(printer, members->first);
    put_slice(printer, perfetto->track);
    put_decimal(printer, span.start, 3, 0);
    put_text(printer, ",\"dur\":");
    put_decimal(printer, span.end - span.start, 3, 0);
    put_slice(printer, members->last);
    if (call->file != NULL) {
        put_text(printer, ",\"file\":");
        put_slice(printer, escape_cached(perfetto->analysis, &members->file, call->file, write_json_string));
    }
    if (event->dataset != NULL) {
        put_text(printer, ",\"dataset\":");
        put_slice(printer, escape_cached(perfetto->analysis, &members->dataset, event->dataset, write_json_string));
    }
    put_known(printer, ",\"offset\":", call->offset >= 0, call->offset);
    put_known(printer, ",\"bytes\":", call->function->moves_data, (int64_t)event->bytes);
    put_known(printer, ",\"peer\":", event->peer >= 0, event->peer);
    if (call->failed)
        put_text(printer, ",\"failed\":true");
    put_text(printer, event->is_estimate ? ",\"estimated\":true}}" : "}}");
}

static void put_region(struct perfetto *perfetto, const char *phase, size_t index, int64_t time)
{
    put_member(perfetto, ",\n{\"cat\":\"region\",\"ph\":", phase);
    put_member(perfetto, ",\"name\":", (const char *)perfetto->names[index].data);
    put_known(perfetto->printer, ",\"id2\":{\"local\":\"", true, perfetto->thread);
    put_text(perfetto->printer, "\"}");
    put_slice(perfetto->printer, perfetto->track);
    put_decimal(perfetto->printer, time, 3, 0);
    put_text(perfetto->printer, "}");
}

static void show_regions(struct perfetto *perfetto, size_t count, int64_t time)
{
    while (perfetto->shown > count)
        put_region(perfetto, "e", --perfetto->shown, time);
    for (; perfetto->shown < count; perfetto->shown++) {
        struct buffer *name = &perfetto->names[perfetto->shown];
        name->arena = &perfetto->analysis->lasting;
        name->size = 0;
        write_bytes(name, perfetto->regions.names[perfetto->shown],
                    strlen(perfetto->regions.names[perfetto->shown]) + 1);
        put_region(perfetto, "b", perfetto->shown, time);
    }
}

static void put_name(struct perfetto *perfetto, const char *kind, const char *name)
{
    put_member(perfetto, ",\n{\"ph\":\"M\",\"name\":", kind);
    put_slice(perfetto->printer, perfetto->track);
    put_member(perfetto, "0,\"args\":{\"name\":", name);
    put_text(perfetto->printer, "}}");
}

static void begin_thread(struct perfetto *perfetto, int thread)
{
    struct arena *arena = &perfetto->analysis->arena;
    bool is_first = perfetto->thread < 0;
    perfetto->thread = thread;
    perfetto->track =
        slice_of_string(arena_printf(arena, ",\"pid\":%" PRId64 ",\"tid\":%d,\"ts\":", perfetto->rank, thread));
    const char *host = is_first ? rondo_cursor_host(perfetto->analysis->cursor) : NULL;
    if (host != NULL)
        put_name(perfetto, "process_name", arena_printf(arena, "rank %" PRId64 " (%s)", perfetto->rank, host));
    put_name(perfetto, "thread_name", arena_printf(arena, "thread %d", thread));
}

static void put_rank(struct perfetto *perfetto)
{
    struct analysis *analysis = perfetto->analysis;
    struct events *events = events_open(analysis, perfetto->rank, NEEDS_ALL);
    struct spans spans = {0};
    perfetto->regions = (struct regions){.path.arena = &analysis->arena};
    perfetto->thread = -1;
    for (const rondo_event *event; (event = events_step(events)) != NULL;) {
        if (UNLIKELY(event->call->thread != perfetto->thread)) {
            show_regions(perfetto, 0, spans.floors[0]);
            begin_thread(perfetto, event->call->thread);
        }
        struct span span = span_of(&spans, events, event);
        if (regions_follow(&perfetto->regions, facts_of(analysis, event->call), event->call))
            show_regions(perfetto, perfetto->regions.count, span.start);
        if (analysis_admits(analysis, event->call))
            put_call(perfetto, event, span);
    }
    show_regions(perfetto, 0, spans.floors[0]);
}

void export_perfetto(struct analysis *analysis, FILE *out)
{
    struct perfetto *perfetto = ARENA_NEW(&analysis->lasting, struct perfetto, 1);
    perfetto->analysis = analysis;
    perfetto->printer = export_printer(analysis, out);
    perfetto->members = ARENA_NEW(&analysis->lasting, struct members, rondo_index_count(analysis->trace));
    put_member(perfetto, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"command\":", analysis->info->command);
    put_member(perfetto, ",\"times\":", times_in_words(analysis->info));
    /* A harmless first event lets every other event start with a comma. */
    put_text(perfetto->printer,
             "},\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":0,\"tid\":0,\"ts\":0,"
             "\"args\":{\"sort_index\":0}}");
    for (perfetto->rank = -1; analysis_next_rank(analysis, &perfetto->rank);)
        put_rank(perfetto);
    put_text(perfetto->printer, "\n]}\n");
    printer_flush(perfetto->printer);
}
