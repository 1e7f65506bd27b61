/* The report's summary, which shows what Darshan's job summary does, from the same counters. */
#include "analyze/report/sections.h"

static const enum module_id SHOWN[] = {MOD_POSIX, MOD_STDIO, MOD_MPIIO, MOD_H5D, MOD_NC_VAR};

static const char *module_title(enum module_id id)
{
    static const enum layer LAYER_OF[MODULES] = {
        [MOD_POSIX] = LAYER_POSIX, [MOD_STDIO] = LAYER_STDIO,     [MOD_MPIIO] = LAYER_MPIIO,   [MOD_H5F] = LAYER_HDF5,
        [MOD_H5D] = LAYER_HDF5,    [MOD_NC_FILE] = LAYER_PNETCDF, [MOD_NC_VAR] = LAYER_PNETCDF};
    return layer_title(LAYER_OF[id]);
}

static double counted(const struct record *total, enum counter counter, size_t index)
{
    return module_has(total->module, counter) ? (double)(&COUNTER(total, counter))[index] : 0;
}

/* Returns all reads or all writes. MPI-IO has a separate counter for each kind of access. */
static double accesses(const struct record *total, int direction)
{
    static const enum counter KINDS[] = {C_ACCESSES, C_COLLECTIVE, C_SPLIT, C_NONBLOCKING};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        sum += counted(total, KINDS[i] + direction, 0);
    return sum;
}

static void put_performance(struct html_writer *page, struct counters *counters, const struct record *totals)
{
    html_begin_table(page, "<Layer|Read|Written|Reads|Writes|Time|Performance estimate", false);
    for (const enum module_id *id = SHOWN; id < SHOWN + COUNT_OF(SHOWN); id++) {
        if (counters->stores[*id].count == 0)
            continue;
        struct performance performance = counters_performance(counters, *id);
        html_row(page, module_title(*id));
        for (int direction = 0; direction < DIRECTIONS; direction++)
            html_number_cell(page, counted(&totals[*id], C_BYTES + direction, 0), format_bytes);
        for (int direction = 0; direction < DIRECTIONS; direction++)
            html_number_cell(page, accesses(&totals[*id], direction), format_count);
        html_number_cell(page, if_timed(page, performance.seconds), format_seconds);
        html_number_cell(page, if_timed(page, performance.mib_per_second * (1 << 20)), format_rate);
    }
    html_end_table(page, 0, 0, NULL);
}

static void put_time_split(struct html_writer *page, const struct io_profile *profile)
{
    struct bars chart = {"Mean time of a rank, by layer", format_seconds, NULL, true,
                         .series = {"read", "write", "metadata", "computation and the rest"}};
    for (enum layer layer = LAYER_REGION; layer-- > 0;) {
        const double *seconds = profile->layers[layer].seconds, ranks = (double)profile->ranks;
        double read = seconds[OP_READ], write = seconds[OP_WRITE] + seconds[OP_SYNC];
        double meta = seconds[OP_META] + seconds[OP_SEEK] + seconds[OP_OTHER];
        if (layer != LAYER_MPI && profile->layers[layer].calls > 0)
            chart.bars[chart.count++] = (struct bar){
                layer_title(layer),
                {read / ranks, write / ranks, meta / ranks, fmax(0, profile->seconds - (read + write + meta) / ranks)}};
    }
    if (page->analysis->info->timed && chart.count > 0)
        put_bars(page, &chart);
}

static void add_bar(struct bars *chart, const char *label, double first, double second, double third)
{
    if (first + second + third > 0)
        chart->bars[chart->count++] = (struct bar){label, {first, second, third}};
}

static void put_operations(struct html_writer *page, const struct record *totals, enum module_id id)
{
    static const struct {
        const char *label;
        enum counter counter;
    } KINDS[] = {{"collective", C_COLLECTIVE},
                 {"split", C_SPLIT},
                 {"non-blocking", C_NONBLOCKING},
                 {"stat", C_STATS},
                 {"seek", C_SEEKS},
                 {"mmap", C_MAPS},
                 {"set view", C_VIEWS},
                 {"hints", C_HINTS}};
    const struct record *total = &totals[id];
    const struct record *files = id == MOD_H5D ? &totals[MOD_H5F] : id == MOD_NC_VAR ? &totals[MOD_NC_FILE] : NULL;
    struct bars chart = {arena_printf(page->arena, "%s: operations", module_title(id)), format_count, " calls", true,
                         .series = {"read", "write", "other"}};
    add_bar(&chart, id == MOD_MPIIO || id == MOD_NC_VAR ? "independent" : "transfer", counted(total, C_ACCESSES, 0),
            counted(total, C_ACCESSES_WRITE, 0), 0);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        double count = counted(total, KINDS[i].counter, 0);
        if (KINDS[i].counter < C_BYTES)
            add_bar(&chart, KINDS[i].label, count, counted(total, KINDS[i].counter + 1, 0), 0);
        else
            add_bar(&chart, KINDS[i].label, 0, 0, count);
    }
    add_bar(&chart, files != NULL ? "open dataset" : "open", 0, 0,
            counted(total, C_OPENS, 0) + (id == MOD_MPIIO ? counted(total, C_OTHER_OPENS, 0) : 0));
    if (files != NULL)
        add_bar(&chart, "open file", 0, 0, counted(files, C_OPENS, 0) + counted(files, C_OTHER_OPENS, 0));
    add_bar(&chart, "sync or flush", 0, 0,
            counted(total, C_SYNCS, 0) + counted(total, C_DATA_SYNCS, 0) +
                (files != NULL ? counted(files, C_SYNCS, 0) : 0));
    if (chart.count > 0)
        put_bars(page, &chart);
}

static void put_sizes(struct html_writer *page, const struct record *total)
{
    static const char *const BINS[SIZE_BINS] = {"0&ndash;100 B", "to 1 KiB",  "to 10 KiB",  "to 100 KiB", "to 1 MiB",
                                                "to 4 MiB",      "to 10 MiB", "to 100 MiB", "to 1 GiB",   "above"};
    struct bars chart = {arena_printf(page->arena, "%s: accesses by size", module_title(total->module->id)),
                         format_count,
                         " accesses",
                         true,
                         {"read", "write"},
                         .count = SIZE_BINS};
    for (size_t bin = 0; bin < SIZE_BINS; bin++)
        chart.bars[bin] = (struct bar){BINS[bin], {counted(total, C_SIZES, bin), counted(total, C_SIZES_WRITE, bin)}};
    if (module_has(total->module, C_SIZES) && accesses(total, OP_READ) + accesses(total, OP_WRITE) > 0)
        put_bars(page, &chart);
}

static void put_pattern(struct html_writer *page, const struct record *posix)
{
    static const enum counter KINDS[] = {C_ACCESSES, C_SEQUENTIAL, C_CONSECUTIVE};
    static const char *const LABELS[] = {"all", "sequential", "consecutive"};
    struct bars chart = {"POSIX: accesses that follow the one before",
                         format_count,
                         " accesses",
                         false,
                         {"read", "write"},
                         .count = COUNT_OF(KINDS)};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        chart.bars[i] = (struct bar){LABELS[i], {counted(posix, KINDS[i], 0), counted(posix, KINDS[i] + 1, 0)}};
    if (accesses(posix, OP_READ) + accesses(posix, OP_WRITE) > 0)
        put_bars(page, &chart);
}

static void put_common_sizes(struct html_writer *page, const struct record *totals)
{
    html_printf(page, "<figure><figcaption>Most common access sizes</figcaption>");
    html_begin_table(page, "<Layer|Bytes|Accesses", false);
    for (enum module_id id = MOD_POSIX; id <= MOD_MPIIO; id++) {
        for (size_t i = 0; i < COMMON_SHOWN && counted(&totals[id], C_COMMON_SIZES, COMMON_SHOWN + i) > 0; i++) {
            html_row(page, module_title(id));
            html_number_cell(page, counted(&totals[id], C_COMMON_SIZES, i), format_count);
            html_number_cell(page, counted(&totals[id], C_COMMON_SIZES, COMMON_SHOWN + i), format_count);
        }
    }
    html_end_table(page, 0, 0, NULL);
    html_printf(page, "</figure>\n");
}

struct file_use {
    bool is_used, was_read, was_written;
    double files; /* that it stands for */
    double size;  /* up to the last byte that the job read or wrote */
};

static void note_use(const struct record *record, void *data)
{
    struct file_use *use = ITEM_OF(string_table_add(data, record->name), struct file_use);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (counted(record, C_BYTES + direction, 0) > 0)
            use->size = fmax(use->size, counted(record, C_MAX_BYTE + direction, 0) + 1);
    use->files = (double)record->files * (record->has_own_files ? (double)record->copies : 1);
    use->was_read |= counted(record, C_BYTES, 0) > 0;
    use->was_written |= counted(record, C_BYTES_WRITE, 0) > 0;
    use->is_used |= counted(record, C_OPENS, 0) > 0 || use->size > 0;
}

/* As in Darshan's summary, a file that was written counts as created. */
static void put_file_kinds(struct html_writer *page, struct counters *counters)
{
    static const char *const KINDS[] = {"opened", "read-only", "write-only", "read-write", "created"};
    struct string_table files = STRING_TABLE_OF(&page->analysis->arena, struct file_use);
    counters_visit(counters, MOD_POSIX, note_use, &files);
    counters_visit(counters, MOD_STDIO, note_use, &files);
    html_printf(page, "<figure><figcaption>Files by kind</figcaption>");
    html_begin_table(page, "<Kind|Files|Mean size|Largest", false);
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        double count = 0, sum = 0, largest = 0;
        for (size_t i = 0; i < files.words.count; i++) {
            const struct file_use *use = ITEM_OF(string_table_at(&files, i), struct file_use);
            size_t own = (size_t)use->was_read + 2 * (size_t)use->was_written;
            if (!use->is_used || (kind != 0 && kind != own && (kind != COUNT_OF(KINDS) - 1 || !use->was_written)))
                continue;
            count += use->files;
            sum += use->files * use->size;
            largest = fmax(largest, use->size);
        }
        html_row(page, KINDS[kind]);
        html_number_cell(page, count, format_count);
        html_number_cell(page, ratio_of(sum, count), format_bytes);
        html_number_cell(page, largest, format_bytes);
    }
    html_end_table(page, 0, 0, NULL);
    html_printf(page, "</figure>\n");
}

void put_summary(struct html_writer *page, const struct io_profile *profile, struct counters *counters)
{
    struct record totals[MODULES];
    uint64_t records = 0;
    for (enum module_id id = 0; id < MODULES; id++) {
        totals[id] = counters_total(counters, id);
        records += counters->stores[id].count;
    }
    if (records == 0) {
        html_empty_section(page, "summary", "Summary", "No file was opened, read or written.");
        return;
    }
    html_begin_section(page, "summary", "Summary");
    put_performance(page, counters, totals);
    html_note(page, "As in Darshan, the time is the slowest rank's on its own files plus each shared file's slowest "
                    "rank's, in the calls that Darshan counts.");
    html_printf(page, "<div class=\"figures\">");
    put_time_split(page, profile);
    put_pattern(page, &totals[MOD_POSIX]);
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++)
        put_operations(page, totals, SHOWN[i]);
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++)
        put_sizes(page, &totals[SHOWN[i]]);
    if (counted(&totals[MOD_POSIX], C_COMMON_SIZES, COMMON_SHOWN) +
            counted(&totals[MOD_MPIIO], C_COMMON_SIZES, COMMON_SHOWN) >
        0)
        put_common_sizes(page, totals);
    put_file_kinds(page, counters);
    html_printf(page, "</div>\n");
}
