/* What Darshan's job summary shows, from the same counters. */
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

/* MPI-IO counts each kind of access apart. */
static double accesses(const struct record *total, int direction)
{
    static const enum counter KINDS[] = {C_ACCESSES, C_COLLECTIVE, C_SPLIT, C_NONBLOCKING};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        sum += counted(total, KINDS[i] + direction, 0);
    return sum;
}

static void put_performance(struct sheet *sheet, struct counters *counters, const struct record *totals)
{
    begin_table(sheet, "<Layer|Read|Written|Reads|Writes|Time|Performance estimate", false);
    for (const enum module_id *id = SHOWN; id < SHOWN + COUNT_OF(SHOWN); id++) {
        if (counters->shelves[*id].count == 0)
            continue;
        struct performance performance = counters_performance(counters, *id);
        put_row(sheet, module_title(*id));
        for (int direction = 0; direction < DIRECTIONS; direction++)
            put_number(sheet, counted(&totals[*id], C_BYTES + direction, 0), in_bytes);
        for (int direction = 0; direction < DIRECTIONS; direction++)
            put_number(sheet, accesses(&totals[*id], direction), in_full);
        put_number(sheet, if_timed(sheet, performance.seconds), in_seconds);
        put_number(sheet, if_timed(sheet, performance.mib_per_second * (1 << 20)), in_rate);
    }
    end_table(sheet, 0, 0, NULL);
}

static void put_time_split(struct sheet *sheet, const struct census *census)
{
    struct bars chart = {"Mean time of a rank, by layer", in_seconds, NULL, true,
                         .series = {"read", "write", "metadata", "computation and the rest"}};
    for (enum layer layer = LAYER_REGION; layer-- > 0;) {
        const double *seconds = census->layers[layer].seconds, ranks = (double)census->ranks;
        double read = seconds[DEED_READ], write = seconds[DEED_WRITE] + seconds[DEED_SYNC];
        double meta = seconds[DEED_META] + seconds[DEED_SEEK] + seconds[DEED_OTHER];
        if (layer != LAYER_MPI && census->layers[layer].calls > 0)
            chart.bars[chart.count++] = (struct bar){
                layer_title(layer),
                {read / ranks, write / ranks, meta / ranks, fmax(0, census->seconds - (read + write + meta) / ranks)}};
    }
    if (sheet->analysis->info->timed && chart.count > 0)
        put_bars(sheet, &chart);
}

static void add_bar(struct bars *chart, const char *label, double first, double second, double third)
{
    if (first + second + third > 0)
        chart->bars[chart->count++] = (struct bar){label, {first, second, third}};
}

static void put_operations(struct sheet *sheet, const struct record *totals, enum module_id id)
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
    struct bars chart = {analysis_print(sheet->arena, "%s: operations", module_title(id)), in_full, " calls", true,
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
        put_bars(sheet, &chart);
}

static void put_sizes(struct sheet *sheet, const struct record *total)
{
    static const char *const BINS[SIZE_BINS] = {"0&ndash;100 B", "to 1 KiB",  "to 10 KiB",  "to 100 KiB", "to 1 MiB",
                                                "to 4 MiB",      "to 10 MiB", "to 100 MiB", "to 1 GiB",   "above"};
    struct bars chart = {analysis_print(sheet->arena, "%s: accesses by size", module_title(total->module->id)),
                         in_full,
                         " accesses",
                         true,
                         {"read", "write"},
                         .count = SIZE_BINS};
    for (size_t bin = 0; bin < SIZE_BINS; bin++)
        chart.bars[bin] = (struct bar){BINS[bin], {counted(total, C_SIZES, bin), counted(total, C_SIZES_WRITE, bin)}};
    if (module_has(total->module, C_SIZES) && accesses(total, DEED_READ) + accesses(total, DEED_WRITE) > 0)
        put_bars(sheet, &chart);
}

static void put_pattern(struct sheet *sheet, const struct record *posix)
{
    static const enum counter KINDS[] = {C_ACCESSES, C_SEQUENTIAL, C_CONSECUTIVE};
    static const char *const LABELS[] = {"all", "sequential", "consecutive"};
    struct bars chart = {"POSIX: accesses that follow the one before",
                         in_full,
                         " accesses",
                         false,
                         {"read", "write"},
                         .count = COUNT_OF(KINDS)};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        chart.bars[i] = (struct bar){LABELS[i], {counted(posix, KINDS[i], 0), counted(posix, KINDS[i] + 1, 0)}};
    if (accesses(posix, DEED_READ) + accesses(posix, DEED_WRITE) > 0)
        put_bars(sheet, &chart);
}

static void put_common_sizes(struct sheet *sheet, const struct record *totals)
{
    put(sheet, "<figure><figcaption>Most common access sizes</figcaption>");
    begin_table(sheet, "<Layer|Bytes|Accesses", false);
    for (enum module_id id = MOD_POSIX; id <= MOD_MPIIO; id++) {
        for (size_t i = 0; i < COMMON_SHOWN && counted(&totals[id], C_COMMON_SIZES, COMMON_SHOWN + i) > 0; i++) {
            put_row(sheet, module_title(id));
            put_number(sheet, counted(&totals[id], C_COMMON_SIZES, i), in_full);
            put_number(sheet, counted(&totals[id], C_COMMON_SIZES, COMMON_SHOWN + i), in_full);
        }
    }
    end_table(sheet, 0, 0, NULL);
    put(sheet, "</figure>\n");
}

struct file_use {
    bool is_used, was_read, was_written;
    double size; /* as far as the job went */
};

static void note_use(const struct record *record, void *data)
{
    struct file_use *use = ITEM_OF(string_table_add(data, record->name), struct file_use);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (counted(record, C_BYTES + direction, 0) > 0)
            use->size = fmax(use->size, counted(record, C_MAX_BYTE + direction, 0) + 1);
    use->was_read |= counted(record, C_BYTES, 0) > 0;
    use->was_written |= counted(record, C_BYTES_WRITE, 0) > 0;
    use->is_used |= counted(record, C_OPENS, 0) > 0 || use->size > 0;
}

/* As in Darshan's summary, a file that was written counts as created. */
static void put_file_kinds(struct sheet *sheet, struct counters *counters)
{
    static const char *const KINDS[] = {"opened", "read-only", "write-only", "read-write", "created"};
    struct string_table files = STRING_TABLE_OF(&sheet->analysis->arena, struct file_use);
    counters_visit(counters, MOD_POSIX, note_use, &files);
    counters_visit(counters, MOD_STDIO, note_use, &files);
    put(sheet, "<figure><figcaption>Files by kind</figcaption>");
    begin_table(sheet, "<Kind|Files|Mean size|Largest", false);
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        double count = 0, sum = 0, largest = 0;
        for (size_t i = 0; i < files.words.count; i++) {
            const struct file_use *use = ITEM_OF(string_table_at(&files, i), struct file_use);
            size_t own = (size_t)use->was_read + 2 * (size_t)use->was_written;
            if (!use->is_used || (kind != 0 && kind != own && (kind != COUNT_OF(KINDS) - 1 || !use->was_written)))
                continue;
            count++;
            sum += use->size;
            largest = fmax(largest, use->size);
        }
        put_row(sheet, KINDS[kind]);
        put_number(sheet, count, in_full);
        put_number(sheet, ratio_of(sum, count), in_bytes);
        put_number(sheet, largest, in_bytes);
    }
    end_table(sheet, 0, 0, NULL);
    put(sheet, "</figure>\n");
}

void put_summary(struct sheet *sheet, const struct census *census, struct counters *counters)
{
    struct record totals[MODULES];
    uint64_t records = 0;
    for (enum module_id id = 0; id < MODULES; id++) {
        totals[id] = counters_total(counters, id);
        records += counters->shelves[id].count;
    }
    begin_section(sheet, "summary", "Summary");
    if (records == 0) {
        put_note(sheet, "No file was opened, read or written.");
        return;
    }
    put_performance(sheet, counters, totals);
    put_note(sheet, "As in Darshan, the time is the slowest rank's on its own files plus each shared file's slowest "
                    "rank's, in the calls that Darshan counts.");
    put(sheet, "<div class=\"figures\">");
    put_time_split(sheet, census);
    put_pattern(sheet, &totals[MOD_POSIX]);
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++)
        put_operations(sheet, totals, SHOWN[i]);
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++)
        put_sizes(sheet, &totals[SHOWN[i]]);
    if (counted(&totals[MOD_POSIX], C_COMMON_SIZES, COMMON_SHOWN) +
            counted(&totals[MOD_MPIIO], C_COMMON_SIZES, COMMON_SHOWN) >
        0)
        put_common_sizes(sheet, totals);
    put_file_kinds(sheet, counters);
    put(sheet, "</div>\n");
}
