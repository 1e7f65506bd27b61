/* Exports a trace in the JSON Trace Event format, which Perfetto opens. Each rank is a process, each call is a complete
 * event, and each region is a pair of asynchronous events. */
#include "analyze/source/source_lines.h"
#include "base/json_string.h"
#include "convert/export/call_rows.h"
#include "convert/export/export.h"
#include "convert/export/nested_spans.h"
#include "model/events/regions.h"

#include <inttypes.h>

enum { MICROSECOND_DECIMALS = 3 };

/* The ranks of several traces are numbered on from each other. */
struct perfetto_file {
    FILE *out;
    const struct trace_set *set;
    const struct set_member *member;
    int64_t first_pid;
};

struct perfetto {
    const struct perfetto_file *file;
    int64_t offset; /* the trace's start on the common clock, in nanoseconds */
    struct analysis *analysis;
    struct text_output *output;
    struct printer *printer;
    struct call_rows calls;
    int64_t rank;
    int thread;
    struct slice track; /* the JSON members that name the rank and the thread */
    struct regions regions;
    size_t shown; /* regions that have begun */
    struct buffer names[MOST_REGIONS];
};

static void put_member(struct perfetto *perfetto, const char *before, const char *text)
{
    put_text(perfetto->printer, before);
    put_string(perfetto->printer, text);
}

static void compose_fixed(struct perfetto *perfetto, const rondo_call *call, struct slice fixed[2])
{
    put_member(perfetto, ",\n{\"ph\":\"X\",\"name\":", call->function->name);
    put_member(perfetto, ",\"cat\":", call->function->layer);
    fixed[0] = printer_take_copy(perfetto->printer, &perfetto->analysis->lasting);
    put_member(perfetto, ",\"args\":{\"site\":", source_lines_locate(perfetto->analysis, call->site)->text);
    fixed[1] = printer_take_copy(perfetto->printer, &perfetto->analysis->lasting);
}

static void compose(void *context, const rondo_event *event, struct slice fixed[2], struct call_texts *texts)
{
    const rondo_call *call = event->call;
    struct perfetto *perfetto = context;
    struct printer *printer = perfetto->printer;
    if (fixed[0].size == 0)
        compose_fixed(perfetto, call, fixed);
    put_slice(printer, fixed[0]);
    put_slice(printer, perfetto->track);
    texts->head = output_keep_printed(perfetto->output);

    put_slice(printer, fixed[1]);
    if (call->file != NULL)
        put_member(perfetto, ",\"file\":", call->file);
    if (event->dataset != NULL)
        put_member(perfetto, ",\"dataset\":", event->dataset);
    texts->middle = output_keep_printed(perfetto->output);

    if (call->failed)
        put_text(printer, ",\"failed\":true");
    put_text(printer, event->is_estimate ? ",\"estimated\":true}}" : "}}");
    texts->tail = output_keep_printed(perfetto->output);
}

ALWAYS_INLINE char *store_key(char *at, const char *key)
{
    return mempcpy(at, key, strlen(key));
}

ALWAYS_INLINE char *store_if_known(char *at, const char *key, int64_t value)
{
    return value < 0 ? at : store_unsigned(store_key(at, key), (uint64_t)value);
}

static char *format_call(char *at, const void *data)
{
    const struct call_row *row = data;
    at = store_kept(at, row->texts->head);
    at = store_fixed_point(at, (uint64_t)row->start, MICROSECOND_DECIMALS);
    at = store_fixed_point(store_key(at, ",\"dur\":"), (uint64_t)row->duration, MICROSECOND_DECIMALS);
    at = store_kept(at, row->texts->middle);
    at = store_if_known(at, ",\"offset\":", row->offset);
    at = store_if_known(at, ",\"bytes\":", row->bytes);
    at = store_if_known(at, ",\"peer\":", row->peer);
    return store_kept(at, row->texts->tail);
}

static void put_region(struct perfetto *perfetto, const char *phase, size_t index, int64_t time)
{
    put_member(perfetto, ",\n{\"cat\":\"region\",\"ph\":", phase);
    put_member(perfetto, ",\"name\":", (const char *)perfetto->names[index].data);
    put_text(perfetto->printer, ",\"id2\":{\"local\":\"");
    put_signed(perfetto->printer, perfetto->thread);
    put_text(perfetto->printer, "\"}");
    put_slice(perfetto->printer, perfetto->track);
    put_fixed_point(perfetto->printer, (uint64_t)(perfetto->offset + time), MICROSECOND_DECIMALS);
    put_text(perfetto->printer, "}");
    output_add_printed(perfetto->output);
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
    output_add_printed(perfetto->output);
}

static const char *name_of_rank(const struct perfetto *perfetto, const char *host)
{
    struct analysis *analysis = perfetto->analysis;
    const rondo_process *process = rondo_rank_process(analysis->trace, perfetto->rank);
    bool has_several = perfetto->file->set->count > 1,
         names_program = process != NULL && (has_several || !process->stands_for_ranks);
    return arena_printf(&analysis->arena, "%s%srank %" PRId64 " (%s%s%s)",
                        has_several ? perfetto->file->member->name : "", has_several ? ": " : "", perfetto->rank,
                        names_program ? process->program : "", names_program && *host != '\0' ? ", " : "", host);
}

static void begin_thread(struct perfetto *perfetto, int thread)
{
    struct arena *arena = &perfetto->analysis->arena;
    bool is_first = perfetto->thread < 0;
    perfetto->thread = thread;
    perfetto->track = slice_of_string(arena_printf(
        arena, ",\"pid\":%" PRId64 ",\"tid\":%d,\"ts\":", perfetto->file->first_pid + perfetto->rank, thread));
    const char *host = is_first ? rondo_cursor_host(perfetto->analysis->cursor) : NULL;
    if (host != NULL)
        put_name(perfetto, "process_name", name_of_rank(perfetto, host));
    put_name(perfetto, "thread_name", arena_printf(arena, "thread %d", thread));
}

static void put_rank(struct perfetto *perfetto)
{
    struct analysis *analysis = perfetto->analysis;
    struct events *events = events_open(analysis, perfetto->rank, NEEDS_STARTS | NEEDS_PEERS);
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
            call_rows_add(&perfetto->calls, event, NULL, perfetto->offset + span.start, span.end - span.start);
    }
    show_regions(perfetto, 0, spans.floors[0]);
}

static void put_start(struct perfetto *perfetto)
{
    const struct trace_set *set = perfetto->file->set;
    put_member(perfetto, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"command\":", perfetto->analysis->info->command);
    put_member(perfetto, ",\"times\":", set_times_in_words(set));
    /* A harmless first event lets every other event start with a comma. */
    put_text(perfetto->printer,
             "},\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":0,\"tid\":0,\"ts\":0,"
             "\"args\":{\"sort_index\":0}}");
    output_add_printed(perfetto->output);
}

static void add_rows(struct text_output *output)
{
    struct analysis *analysis = output->analysis;
    const struct perfetto_file *file = output->context;
    struct perfetto *perfetto = ARENA_NEW(&analysis->lasting, struct perfetto, 1);
    perfetto->file = file;
    perfetto->offset = whole_nanoseconds(file->member->offset);
    perfetto->analysis = analysis;
    perfetto->output = output;
    perfetto->printer = &output->printer;
    perfetto->calls = (struct call_rows){output, compose, perfetto, .format = format_call};
    call_rows_open(&perfetto->calls);
    if (file->member == file->set->members)
        put_start(perfetto);
    for (perfetto->rank = -1; analysis_next_rank(analysis, &perfetto->rank);)
        put_rank(perfetto);
    if (file->member + 1 == file->set->members + file->set->count) {
        put_text(perfetto->printer, "\n]}\n");
        output_add_printed(output);
    }
}

static void add_trace(struct analysis *analysis, const struct set_member *member, void *data)
{
    struct perfetto_file *file = data;
    file->member = member;
    source_lines_prepare(analysis);
    output_write(analysis, file->out, add_rows, file);
    file->first_pid += member->info->ranks;
}

void export_perfetto(struct analysis *analysis, const struct trace_set *set, FILE *out)
{
    struct perfetto_file file = {out, .set = set};
    for (size_t m = 0; m < set->count; m++)
        analyze_member(analysis, set, &set->members[m], add_trace, &file);
}
