/* The text of darshan-dxt-parser. It lists each file's writes and then its reads, so a rank's accesses are sorted into
 * trails, whose full blocks wait in a temporary file. */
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

struct trail {
    uint64_t count;
    struct vector blocks;
    struct buffer tail;
};

struct dxt_record {
    struct trail trails[2]; /* of writes and of reads */
    int threads, last_thread;
};

struct listing {
    struct analysis *analysis;
    struct printer *printer;
    const char *module;
    enum layer layer;
    int64_t rank;
    FILE *store;
    int64_t stored;
};

static void store_block(struct listing *listing, struct trail *trail)
{
    if (listing->store == NULL)
        listing->store = spill_file(listing->analysis);
    if (pwrite(fileno(listing->store), trail->tail.data, trail->tail.size, listing->stored) !=
        (ssize_t)trail->tail.size)
        analysis_fail(listing->analysis, "cannot write a temporary file; is TMPDIR full?");
    *VECTOR_PUSH(trail->tail.arena, &trail->blocks, struct block) = (struct block){listing->stored, trail->tail.size};
    listing->stored += (int64_t)trail->tail.size;
    trail->tail.size = 0;
}

static void add_access(struct listing *listing, struct dxt_record *record, const rondo_event *event)
{
    const rondo_call *call = event->call;
    struct trail *trail = &record->trails[(event->classes & RONDO_READ) != 0];
    const int64_t values[] = {call->offset, (int64_t)event->bytes, (whole_nanoseconds(event->start) + TICK / 2) / TICK,
                              (whole_nanoseconds(event->start + event->seconds) + TICK / 2) / TICK, call->thread};
    record->threads += record->threads == 0 || record->last_thread != call->thread;
    record->last_thread = call->thread;
    trail->tail.arena = &listing->analysis->arena;
    trail->count++;
    uint8_t *at = buffer_room(&trail->tail, COUNT_OF(values) * VARINT_MAX);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        at = store_varint(at, zigzag(values[i]));
    trail->tail.size = (size_t)(at - trail->tail.data);
    if (trail->tail.size + 2 * COUNT_OF(values) * VARINT_MAX > BLOCK_BYTES)
        store_block(listing, trail);
}

static void put_rows(struct listing *listing, struct slice start, struct slice block, int64_t *segment)
{
    struct printer *printer = listing->printer;
    for (struct input in = input_of(&listing->analysis->arena, block); in.at < in.end;) {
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

static void put_trail(struct listing *listing, const struct trail *trail, const char *direction)
{
    struct arena *arena = &listing->analysis->arena;
    struct slice start =
        slice_of_string(analysis_print(arena, " X_%s %7" PRId64 "%7s ", listing->module, listing->rank, direction));
    int64_t segment = 0;
    for (size_t i = 0; i < trail->blocks.count; i++) {
        uint8_t bytes[BLOCK_BYTES];
        struct block block = VECTOR_ITEMS(arena, &trail->blocks, struct block)[i];
        if (pread(fileno(listing->store), bytes, block.size, block.at) != (ssize_t)block.size)
            analysis_fail(listing->analysis, "cannot read a temporary file: %s", strerror(errno));
        put_rows(listing, start, (struct slice){bytes, block.size}, &segment);
    }
    put_rows(listing, start, buffer_slice(&trail->tail), &segment);
}

static void put_record(struct listing *listing, const struct word *word, const char *host)
{
    struct arena *arena = &listing->analysis->arena;
    const struct dxt_record *record = ITEM_OF(word, const struct dxt_record);
    rondo_mount mount = counters_mount(listing->analysis->info, word->text);
    put_text(listing->printer,
             analysis_print(arena,
                            "\n# DXT, file_id: %" PRIu64 ", file_name: %s\n# DXT, rank: %" PRId64 ", hostname: %s\n"
                            "# DXT, number of threads: %d\n# DXT, write_count: %" PRIu64 ", read_count: %" PRIu64 "\n"
                            "# DXT, mnt_pt: %s, fs_type: %s\n# Module    Rank  Wt/Rd  Segment          Offset"
                            "          Length    Start(s)      End(s)   Pthread-ID\n",
                            record_id(word->text), plain_text(arena, word->text), listing->rank, host, record->threads,
                            record->trails[0].count, record->trails[1].count, plain_text(arena, mount.path),
                            plain_text(arena, mount.type)));
    put_trail(listing, &record->trails[0], "write");
    put_trail(listing, &record->trails[1], "read");
}

static bool is_listed(const struct listing *listing, const struct facts *facts)
{
    return facts->layer == listing->layer && facts->is_admitted && (facts->classes & (RONDO_READ | RONDO_WRITE));
}

static void put_rank(struct listing *listing)
{
    struct analysis *analysis = listing->analysis;
    struct string_table records = STRING_TABLE_OF(&analysis->arena, struct dxt_record);
    struct events *events = events_open(analysis, listing->rank, NEEDS_STARTS);
    const char *host = rondo_cursor_host(analysis->cursor);
    host = plain_text(&analysis->arena, host != NULL ? host : "");
    listing->stored = 0;
    for (const rondo_event *event; (event = events_next(events)) != NULL;) {
        const rondo_call *call = event->call;
        if (is_listed(listing, facts_of(analysis, call)) && !call->failed && call->file != NULL)
            add_access(listing, ITEM_OF(string_table_recall(&records, call->file, call->token), struct dxt_record),
                       event);
    }
    for (size_t i = 0; i < records.words.count; i++)
        put_record(listing, string_table_at(&records, i), host);
}

static bool has_accesses(const struct listing *listing)
{
    for (size_t i = 0; i < rondo_function_count(listing->analysis->trace); i++)
        if (is_listed(listing, &listing->analysis->facts[i]))
            return true;
    return false;
}

void export_dxt(struct analysis *analysis, FILE *out)
{
    struct printer *printer = export_printer(analysis, out);
    struct listing listings[] = {{analysis, printer, "POSIX", .layer = LAYER_POSIX},
                                 {analysis, printer, "MPIIO", .layer = LAYER_MPIIO}};
    counters_print_header(out, analysis->info);
    analysis->progress.total = analysis->info->calls * (uint64_t)(has_accesses(listings) + has_accesses(listings + 1));
    for (struct listing *listing = listings; listing < listings + COUNT_OF(listings); listing++) {
        if (!has_accesses(listing))
            continue;
        put_text(printer, analysis_print(&analysis->arena, "\n# DXT_%s module data\n", listing->module));
        for (listing->rank = -1; analysis_next_rank(analysis, &listing->rank);)
            put_rank(listing);
    }
    printer_flush(printer);
}
