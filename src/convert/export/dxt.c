/* Exports a trace as the text that darshan-dxt-parser prints. That lists each file's writes and then its reads, so a
 * rank's accesses are first sorted into two lists for each file. Full blocks of a list wait in a temporary file. */
#include "analyze/counters/counters.h"
#include "base/command/plain_text.h"
#include "base/command/string_table.h"
#include "convert/export/export.h"
#include "convert/export/nested_spans.h"
#include "convert/export/text_output.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, TICK = 100000 /* nanoseconds in the last digit */ };

struct block {
    int64_t at;
    size_t size;
};

struct access_list {
    uint64_t count;
    struct vector blocks;
    struct buffer tail;
};

struct dxt_record {
    struct access_list lists[2]; /* of writes and of reads */
    int threads, last_thread;
};

struct dxt {
    struct analysis *analysis;
    struct printer *printer;
    const char *module;
    enum layer layer;
    int64_t rank;
    FILE *store;
    int64_t stored;
};

static void store_block(struct dxt *dxt, struct access_list *list)
{
    if (dxt->store == NULL)
        dxt->store = spill_file(dxt->analysis);
    if (pwrite(fileno(dxt->store), list->tail.data, list->tail.size, dxt->stored) != (ssize_t)list->tail.size)
        analysis_fail(dxt->analysis, "cannot write a temporary file; is TMPDIR full?");
    *VECTOR_PUSH(list->tail.arena, &list->blocks, struct block) = (struct block){dxt->stored, list->tail.size};
    dxt->stored += (int64_t)list->tail.size;
    list->tail.size = 0;
}

static void add_access(struct dxt *dxt, struct dxt_record *record, const rondo_event *event)
{
    const rondo_call *call = event->call;
    struct access_list *list = &record->lists[(event->classes & RONDO_READ) != 0];
    const int64_t values[] = {call->offset, (int64_t)event->bytes, (whole_nanoseconds(event->start) + TICK / 2) / TICK,
                              (whole_nanoseconds(event->start + event->seconds) + TICK / 2) / TICK, call->thread};
    record->threads += record->threads == 0 || record->last_thread != call->thread;
    record->last_thread = call->thread;
    list->tail.arena = &dxt->analysis->arena;
    list->count++;
    uint8_t *at = buffer_room(&list->tail, COUNT_OF(values) * VARINT_MAX);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        at = store_varint(at, zigzag(values[i]));
    list->tail.size = (size_t)(at - list->tail.data);
    if (list->tail.size + 2 * COUNT_OF(values) * VARINT_MAX > BLOCK_BYTES)
        store_block(dxt, list);
}

static void put_rows(struct dxt *dxt, struct slice start, struct slice block, int64_t *segment)
{
    struct printer *printer = dxt->printer;
    for (struct input in = input_of(&dxt->analysis->arena, block); in.at < in.end;) {
        put_slice(printer, start);
        put_decimal(printer, (*segment)++, 0, 8);
        for (int i = 0; i < 4; i++) {
            put_text(printer, " ");
            put_decimal(printer, read_signed(&in), i < 2 ? 0 : 4, i < 2 ? 15 : 11);
        }
        put_text(printer, " ");
        put_signed(printer, read_signed(&in));
        put_text(printer, "\n");
    }
}

static void put_list(struct dxt *dxt, const struct access_list *list, const char *direction)
{
    struct arena *arena = &dxt->analysis->arena;
    struct slice start =
        slice_of_string(arena_printf(arena, " X_%s %7" PRId64 "%7s ", dxt->module, dxt->rank, direction));
    int64_t segment = 0;
    for (size_t i = 0; i < list->blocks.count; i++) {
        uint8_t bytes[BLOCK_BYTES];
        struct block block = VECTOR_ITEMS(arena, &list->blocks, struct block)[i];
        if (pread(fileno(dxt->store), bytes, block.size, block.at) != (ssize_t)block.size)
            analysis_fail(dxt->analysis, "cannot read a temporary file: %s", strerror(errno));
        put_rows(dxt, start, (struct slice){bytes, block.size}, &segment);
    }
    put_rows(dxt, start, buffer_slice(&list->tail), &segment);
}

static void put_record(struct dxt *dxt, const struct string_entry *word, const char *host)
{
    struct arena *arena = &dxt->analysis->arena;
    const struct dxt_record *record = ITEM_OF(word, const struct dxt_record);
    rondo_mount mount = counters_mount(dxt->analysis->info, word->text);
    put_text(dxt->printer,
             arena_printf(arena,
                          "\n# DXT, file_id: %" PRIu64 ", file_name: %s\n# DXT, rank: %" PRId64 ", hostname: %s\n"
                          "# DXT, number of threads: %d\n# DXT, write_count: %" PRIu64 ", read_count: %" PRIu64 "\n"
                          "# DXT, mnt_pt: %s, fs_type: %s\n# Module    Rank  Wt/Rd  Segment          Offset"
                          "          Length    Start(s)      End(s)   Pthread-ID\n",
                          record_id(word->text), plain_text(arena, word->text), dxt->rank, host, record->threads,
                          record->lists[0].count, record->lists[1].count, plain_text(arena, mount.path),
                          plain_text(arena, mount.type)));
    put_list(dxt, &record->lists[0], "write");
    put_list(dxt, &record->lists[1], "read");
}

static bool is_listed(const struct dxt *dxt, const struct facts *facts)
{
    return facts->layer == dxt->layer && facts->is_admitted && (facts->classes & (RONDO_READ | RONDO_WRITE));
}

static void put_rank(struct dxt *dxt)
{
    struct analysis *analysis = dxt->analysis;
    struct string_table records = STRING_TABLE_OF(&analysis->arena, struct dxt_record);
    struct events *events = events_open(analysis, dxt->rank, NEEDS_STARTS);
    const char *host = rondo_cursor_host(analysis->cursor);
    host = plain_text(&analysis->arena, host != NULL ? host : "");
    dxt->stored = 0;
    for (const rondo_event *event; (event = events_next(events)) != NULL;) {
        const rondo_call *call = event->call;
        if (is_listed(dxt, facts_of(analysis, call)) && !call->failed && call->file != NULL)
            add_access(dxt, ITEM_OF(string_table_add_cached(&records, call->file, call->token), struct dxt_record),
                       event);
    }
    for (size_t i = 0; i < records.words.count; i++)
        put_record(dxt, string_table_at(&records, i), host);
}

static bool has_accesses(const struct dxt *dxt)
{
    for (size_t i = 0; i < rondo_function_count(dxt->analysis->trace); i++)
        if (is_listed(dxt, &dxt->analysis->facts[i]))
            return true;
    return false;
}

void export_dxt(struct analysis *analysis, FILE *out)
{
    struct printer *printer = export_printer(analysis, out);
    struct dxt modules[] = {{analysis, printer, "POSIX", .layer = LAYER_POSIX},
                            {analysis, printer, "MPIIO", .layer = LAYER_MPIIO}};
    counters_print_header(out, analysis->info);
    analysis->progress.total = analysis->info->calls * (uint64_t)(has_accesses(modules) + has_accesses(modules + 1));
    for (struct dxt *dxt = modules; dxt < modules + COUNT_OF(modules); dxt++) {
        if (!has_accesses(dxt))
            continue;
        put_text(printer, arena_printf(&analysis->arena, "\n# DXT_%s module data\n", dxt->module));
        for (dxt->rank = -1; analysis_next_rank(analysis, &dxt->rank);)
            put_rank(dxt);
    }
    printer_flush(printer);
}
