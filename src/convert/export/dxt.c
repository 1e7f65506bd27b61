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

enum { BLOCK_BYTES = 4096, TIME_DECIMALS = 4, TICK = 100000 /* nanoseconds in the last digit */ };
enum { ACCESS_VALUES = 5, SEGMENT_WIDTH = 8, BYTES_WIDTH = 15, TIME_WIDTH = 11, LONGEST_VALUE = 24 };

struct block {
    int64_t at;
    uint32_t size, count;
};

struct access_list {
    uint64_t count;
    struct vector blocks;
    struct buffer tail;
    uint32_t tail_count;
};

struct dxt_record {
    struct access_list lists[2]; /* of writes and of reads */
    int threads, last_thread;
};

/* The lines of one block. */
struct block_row {
    row_formatter *format;
    struct slice start, accesses; /* what each line starts with, and their values as varints */
    uint64_t first_segment;
};

struct dxt {
    struct analysis *analysis;
    struct text_output *output;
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
    *VECTOR_PUSH(list->tail.arena, &list->blocks, struct block) =
        (struct block){dxt->stored, (uint32_t)list->tail.size, list->tail_count};
    dxt->stored += (int64_t)list->tail.size;
    list->tail.size = list->tail_count = 0;
}

static uint64_t ticks_of(double seconds)
{
    return ((uint64_t)whole_nanoseconds(seconds) + TICK / 2) / TICK;
}

static void add_access(struct dxt *dxt, struct dxt_record *record, const rondo_call *call, double start)
{
    struct access_list *list = &record->lists[(facts_of(dxt->analysis, call)->classes & RONDO_READ) != 0];
    record->threads += record->threads == 0 || record->last_thread != call->thread;
    record->last_thread = call->thread;
    list->tail.arena = &dxt->analysis->arena;
    list->count++;
    list->tail_count++;
    uint8_t *at = buffer_room(&list->tail, (size_t)ACCESS_VALUES * VARINT_MAX);
    at = store_varint(at, zigzag(call->offset));
    at = store_varint(at, call->bytes > 0 ? (uint64_t)call->bytes : 0);
    at = store_varint(at, ticks_of(start));
    at = store_varint(at, ticks_of(start + rondo_cursor_seconds(dxt->analysis->cursor)));
    at = store_varint(at, zigzag(call->thread));
    list->tail.size = (size_t)(at - list->tail.data);
    if (list->tail.size + (size_t)2 * ACCESS_VALUES * VARINT_MAX > BLOCK_BYTES)
        store_block(dxt, list);
}

/* Unlike read_unsigned(), this needs no arena to fail, which a formatter lacks. The bytes come from add_access(). */
ALWAYS_INLINE uint64_t load_varint(const uint8_t **in)
{
    uint64_t value = 0;
    int shift = 0;
    for (; **in >= 0x80; shift += 7)
        value |= (uint64_t)(*(*in)++ & 0x7f) << shift;
    return value | (uint64_t) * (*in)++ << shift;
}

/* Stores the spaces that bring a value of `length` characters to `width`, which is at most 16. */
ALWAYS_INLINE char *store_padding(char *at, int width, int length)
{
    memset(at, ' ', 16);
    return at + (length < width ? width - length : 0);
}

ALWAYS_INLINE char *store_column(char *at, int64_t value, int width)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    at = store_decimal(store_padding(at, width, (value < 0) + count_digits(size)), value);
    *at = ' ';
    return at + 1;
}

ALWAYS_INLINE char *store_time(char *at, uint64_t ticks)
{
    int digits = count_digits(ticks);
    at = store_padding(at, TIME_WIDTH, 1 + (digits > TIME_DECIMALS ? digits : 1 + TIME_DECIMALS));
    at = store_fixed_point(at, ticks, TIME_DECIMALS);
    *at = ' ';
    return at + 1;
}

static char *format_block(char *at, const void *data)
{
    const struct block_row *row = data;
    int64_t segment = (int64_t)row->first_segment;
    for (const uint8_t *in = row->accesses.data, *end = in + row->accesses.size; in < end;) {
        at = store_kept(at, row->start);
        at = store_column(at, segment++, SEGMENT_WIDTH);
        at = store_column(at, unzigzag(load_varint(&in)), BYTES_WIDTH);
        at = store_column(at, (int64_t)load_varint(&in), BYTES_WIDTH);
        at = store_time(at, load_varint(&in));
        at = store_time(at, load_varint(&in));
        at = store_decimal(at, unzigzag(load_varint(&in)));
        *at++ = '\n';
    }
    return at;
}

/* `accesses` is kept already. */
static void add_block(struct dxt *dxt, struct slice start, struct slice accesses, uint64_t first, uint32_t count)
{
    struct slice kept = output_keep(dxt->output, start);
    *(struct block_row *)output_row(dxt->output) = (struct block_row){format_block, kept, accesses, first};
    output_end_row(dxt->output, count * (start.size + (size_t)(1 + ACCESS_VALUES) * LONGEST_VALUE));
}

static void put_list(struct dxt *dxt, const struct access_list *list, struct slice start)
{
    uint64_t segment = 0;
    for (size_t i = 0; i < list->blocks.count; i++) {
        struct block block = VECTOR_ITEMS(&dxt->analysis->arena, &list->blocks, struct block)[i];
        uint8_t *bytes = output_allocate(dxt->output, block.size);
        if (pread(fileno(dxt->store), bytes, block.size, block.at) != (ssize_t)block.size)
            analysis_fail(dxt->analysis, "cannot read a temporary file: %s", strerror(errno));
        add_block(dxt, start, (struct slice){bytes, block.size}, segment, block.count);
        segment += block.count;
    }
    if (list->tail_count > 0)
        add_block(dxt, start, output_keep(dxt->output, buffer_slice(&list->tail)), segment, list->tail_count);
}

ALWAYS_INLINE void put_labelled_number(struct printer *printer, const char *label, uint64_t value)
{
    put_text(printer, label);
    put_unsigned(printer, value);
}

ALWAYS_INLINE void put_labelled_text(struct printer *printer, const char *label, const char *text)
{
    put_text(printer, label);
    put_text(printer, text);
}

static void put_heading(struct dxt *dxt, const char *file, const struct dxt_record *record, const char *host)
{
    struct arena *arena = &dxt->analysis->arena;
    struct printer *printer = &dxt->output->printer;
    rondo_mount mount = counters_mount(dxt->analysis->info, file);
    put_labelled_number(printer, "\n# DXT, file_id: ", record_id(file));
    put_labelled_text(printer, ", file_name: ", plain_text(arena, file));
    put_labelled_number(printer, "\n# DXT, rank: ", (uint64_t)dxt->rank);
    put_labelled_text(printer, ", hostname: ", host);
    put_labelled_number(printer, "\n# DXT, number of threads: ", (uint64_t)record->threads);
    put_labelled_number(printer, "\n# DXT, write_count: ", record->lists[0].count);
    put_labelled_number(printer, ", read_count: ", record->lists[1].count);
    put_labelled_text(printer, "\n# DXT, mnt_pt: ", plain_text(arena, mount.path));
    put_labelled_text(printer, ", fs_type: ", plain_text(arena, mount.type));
    put_text(printer, "\n# Module    Rank  Wt/Rd  Segment          Offset          Length    Start(s)      End(s)"
                      "   Pthread-ID\n");
    output_add_printed(dxt->output);
}

static struct slice line_start(const struct dxt *dxt, const char *direction)
{
    return slice_of_string(
        arena_printf(&dxt->analysis->arena, " X_%s %7" PRId64 "%7s ", dxt->module, dxt->rank, direction));
}

static void put_records(struct dxt *dxt, const struct string_table *records, const char *host)
{
    struct slice writes = line_start(dxt, "write"), reads = line_start(dxt, "read");
    for (size_t i = 0; i < records->words.count; i++) {
        const struct string_entry *word = string_table_at(records, i);
        const struct dxt_record *record = ITEM_OF(word, const struct dxt_record);
        put_heading(dxt, word->text, record, host);
        put_list(dxt, &record->lists[0], writes);
        put_list(dxt, &record->lists[1], reads);
    }
}

static bool is_listed(const struct dxt *dxt, const struct facts *facts)
{
    return facts->layer == dxt->layer && facts->is_admitted && (facts->classes & (RONDO_READ | RONDO_WRITE));
}

static void put_rank(struct dxt *dxt)
{
    struct analysis *analysis = dxt->analysis;
    struct string_table records = STRING_TABLE_OF(&analysis->arena, struct dxt_record);
    rondo_cursor_seek(analysis->cursor, dxt->rank);
    const char *host = rondo_cursor_host(analysis->cursor);
    host = plain_text(&analysis->arena, host != NULL ? host : "");
    dxt->stored = 0;
    for (const rondo_call *call; (call = rondo_cursor_next(analysis->cursor)) != NULL;) {
        /* An estimated start builds on that of the previous call, so it is needed for every call. */
        double start = rondo_cursor_start(analysis->cursor);
        analysis_count_calls(analysis, 1);
        if (is_listed(dxt, facts_of(analysis, call)) && !call->failed && call->file != NULL &&
            analysis_admits(analysis, call))
            add_access(dxt, ITEM_OF(string_table_add_cached(&records, call->file, call->token), struct dxt_record),
                       call, start);
    }
    analysis_check_cursor(analysis, analysis->cursor);
    put_records(dxt, &records, host);
}

static bool has_accesses(const struct dxt *dxt)
{
    for (size_t i = 0; i < rondo_function_count(dxt->analysis->trace); i++)
        if (is_listed(dxt, &dxt->analysis->facts[i]))
            return true;
    return false;
}

static void add_rows(struct text_output *output)
{
    struct analysis *analysis = output->analysis;
    struct dxt modules[] = {{analysis, output, "POSIX", .layer = LAYER_POSIX},
                            {analysis, output, "MPIIO", .layer = LAYER_MPIIO}};
    analysis->progress.total = analysis->info->calls * (uint64_t)(has_accesses(modules) + has_accesses(modules + 1));
    for (struct dxt *dxt = modules; dxt < modules + COUNT_OF(modules); dxt++) {
        if (!has_accesses(dxt))
            continue;
        put_text(&output->printer, arena_printf(&analysis->arena, "\n# DXT_%s module data\n", dxt->module));
        output_add_printed(output);
        for (dxt->rank = -1; analysis_next_rank(analysis, &dxt->rank);)
            put_rank(dxt);
    }
}

void export_dxt(struct analysis *analysis, FILE *out)
{
    counters_print_header(out, analysis->info);
    output_write(analysis, out, add_rows);
}
