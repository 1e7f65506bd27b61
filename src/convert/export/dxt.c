/* Exports a trace as the text that darshan-dxt-parser prints. */
#include "analyze/counters/counters.h"
#include "base/command/plain_text.h"
#include "convert/export/dxt_records.h"
#include "convert/export/export.h"
#include "convert/export/text_output.h"

#include <inttypes.h>

enum { SEGMENT_WIDTH = 8, BYTES_WIDTH = 15, TIME_WIDTH = 11, LONGEST_VALUE = 24 };

/* The lines of one block. */
struct block_row {
    row_formatter *format;
    struct slice start, segments; /* what each line starts with, and the block */
    uint64_t first_segment;
};

struct dxt_text {
    struct text_output *output;
    int64_t rank;
    struct slice write_start, read_start; /* of that rank's lines */
};

/* A list of segments that is being written. */
struct listing {
    struct text_output *output;
    struct slice start;
    uint64_t next_segment;
};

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
    at = store_padding(at, TIME_WIDTH, 1 + (digits > TEXT_DECIMALS ? digits : 1 + TEXT_DECIMALS));
    at = store_fixed_point(at, ticks, TEXT_DECIMALS);
    *at = ' ';
    return at + 1;
}

static char *format_block(char *at, const void *data)
{
    const struct block_row *row = data;
    int64_t number = (int64_t)row->first_segment;
    for (const uint8_t *in = row->segments.data, *end = in + row->segments.size; in < end;) {
        struct segment segment = segment_load(&in);
        at = store_kept(at, row->start);
        at = store_column(at, number++, SEGMENT_WIDTH);
        at = store_column(at, segment.offset, BYTES_WIDTH);
        at = store_column(at, segment.length, BYTES_WIDTH);
        at = store_time(at, segment.start);
        at = store_time(at, segment.end);
        at = store_decimal(at, segment.thread);
        *at++ = '\n';
    }
    return at;
}

static void add_block(struct slice block, uint32_t count, void *data)
{
    struct listing *listing = data;
    struct slice segments = output_keep(listing->output, block), start = output_keep(listing->output, listing->start);
    *(struct block_row *)output_row(listing->output) =
        (struct block_row){format_block, start, segments, listing->next_segment};
    output_end_row(listing->output, count * (start.size + (size_t)(1 + SEGMENT_VALUES) * LONGEST_VALUE));
    listing->next_segment += count;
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

static void put_heading(struct text_output *output, const struct dxt_module *module, const struct dxt_record *record)
{
    struct arena *arena = &output->analysis->arena;
    struct printer *printer = &output->printer;
    rondo_mount mount = counters_mount(output->analysis->info, record->file);
    put_labelled_number(printer, "\n# DXT, file_id: ", record_id(record->file));
    put_labelled_text(printer, ", file_name: ", plain_text(arena, record->file));
    put_labelled_number(printer, "\n# DXT, rank: ", (uint64_t)module->rank);
    put_labelled_text(printer, ", hostname: ", module->host);
    put_labelled_number(printer, "\n# DXT, number of threads: ", (uint64_t)record->threads);
    put_labelled_number(printer, "\n# DXT, write_count: ", record->writes.count);
    put_labelled_number(printer, ", read_count: ", record->reads.count);
    put_labelled_text(printer, "\n# DXT, mnt_pt: ", plain_text(arena, mount.path));
    put_labelled_text(printer, ", fs_type: ", plain_text(arena, mount.type));
    put_text(printer, "\n# Module    Rank  Wt/Rd  Segment          Offset          Length    Start(s)      End(s)"
                      "   Pthread-ID\n");
    output_add_printed(output);
}

static struct slice line_start(const struct dxt_module *module, const char *direction)
{
    return slice_of_string(
        arena_printf(&module->analysis->arena, " X_%s %7" PRId64 "%7s ", module->name, module->rank, direction));
}

static void put_record(const struct dxt_module *module, const struct dxt_record *record, void *data)
{
    struct dxt_text *text = data;
    if (text->rank != module->rank)
        *text = (struct dxt_text){text->output, module->rank, line_start(module, "write"), line_start(module, "read")};
    put_heading(text->output, module, record);
    dxt_visit_blocks(module, &record->writes, add_block, &(struct listing){text->output, text->write_start, 0});
    dxt_visit_blocks(module, &record->reads, add_block, &(struct listing){text->output, text->read_start, 0});
}

static void add_rows(struct text_output *output)
{
    struct dxt_module modules[DXT_MODULES];
    size_t count = dxt_open_modules(output->analysis, true, modules);
    for (struct dxt_module *module = modules; module < modules + count; module++) {
        put_text(&output->printer, arena_printf(&output->analysis->arena, "\n# DXT_%s module data\n", module->name));
        output_add_printed(output);
        dxt_visit_records(module, put_record, &(struct dxt_text){output, .rank = -1});
    }
}

void export_dxt(struct analysis *analysis, FILE *out)
{
    counters_print_header(out, analysis->info);
    output_write(analysis, out, add_rows, NULL);
}
