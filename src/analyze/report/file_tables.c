/* The tables of datasets and of files, with those that took longest first. */
#include "analyze/report/sections.h"
#include "base/sort.h"

struct entry {
    const struct load *load;
    const void *item;
};

static int busiest_first(const void *left, const void *right)
{
    const struct load *a = ((const struct entry *)left)->load, *b = ((const struct entry *)right)->load;
    return a->seconds != b->seconds ? (a->seconds < b->seconds) - (a->seconds > b->seconds)
                                    : (load_bytes(a) < load_bytes(b)) - (load_bytes(a) > load_bytes(b));
}

/* Those items of a lexicon that have calls. Each has a usage at this offset. */
static struct entry *sorted(struct sheet *sheet, const struct string_table *string_table, size_t offset, size_t *count)
{
    struct entry *entries = ARENA_NEW(sheet->arena, struct entry, string_table->words.count + 1);
    *count = 0;
    for (size_t i = 0; i < string_table->words.count; i++) {
        const char *item = item_of(string_table_at(string_table, i));
        entries[*count] = (struct entry){&((const struct usage *)(item + offset))->load, item};
        *count += entries[*count].load->calls > 0;
    }
    sort_items(sheet->arena, entries, *count, sizeof *entries, busiest_first);
    return entries;
}

#define USAGE_HEADINGS "Ranks|Calls|Read|Written|Mean size|Time of all ranks|Bandwidth of one"

static void put_usage(struct sheet *sheet, const struct usage *usage)
{
    const struct load *load = &usage->load;
    bool moves_data = load_transfers(load) > 0;
    put_number(sheet, (double)usage->ranks, in_full);
    put_number(sheet, load->calls, in_full);
    put_number(sheet, load->bytes[DEED_READ], in_bytes);
    put_number(sheet, load->bytes[DEED_WRITE], in_bytes);
    put_number(sheet, moves_data ? load_size(load) : NAN, in_bytes);
    put_number(sheet, if_timed(sheet, load->seconds), in_seconds);
    put_number(sheet, if_timed(sheet, moves_data ? load_bandwidth(load) : NAN), in_rate);
}

static const char *or_else(const char *text, const char *otherwise)
{
    return text != NULL && text[0] != '\0' ? text : otherwise;
}

void put_datasets(struct sheet *sheet, const struct census *census)
{
    size_t count, shown = 0;
    const struct entry *entries = sorted(sheet, &census->datasets.all, offsetof(struct dataset, usage), &count);
    begin_section(sheet, "datasets", "Datasets");
    if (count == 0) {
        put_note(sheet, "No dataset of HDF5 or variable of PnetCDF was read or written.");
        return;
    }
    begin_table(sheet, "<Dataset|<Files|<Shape|<Chunks|<First selection|Collective|" USAGE_HEADINGS, true);
    for (; shown < count && has_room(sheet, 120); shown++) {
        const struct dataset *dataset = entries[shown].item;
        put_row(sheet, dataset->name);
        put_name(sheet, likeness_text(sheet->arena, &dataset->family->likeness));
        put_name(sheet, or_else(dataset->dims, "scalar"));
        put_name(sheet, or_else(dataset->chunk, "none"));
        put_name(sheet, or_else(dataset->selection, "all"));
        put_number(sheet, ratio_of(dataset->collective, dataset->usage.load.calls), in_percent);
        put_usage(sheet, &dataset->usage);
    }
    end_table(sheet, shown, count, "datasets");
}

void put_files(struct sheet *sheet, const struct census *census)
{
    size_t count, shown = 0;
    const struct entry *entries = sorted(sheet, &census->files.families, offsetof(struct family, usage), &count);
    begin_section(sheet, "files", "Files");
    if (count == 0) {
        put_note(sheet, "No call named a file.");
        return;
    }
    put_note(sheet, "# stands for a number that varies. Click a heading to sort.");
    begin_table(sheet, "<Name pattern|Files|Opens|" USAGE_HEADINGS, true);
    double files = 0;
    for (size_t i = 0; i < count; i++)
        files += ((const struct family *)entries[i].item)->files;
    for (; shown < count && has_room(sheet, 150); shown++) {
        const struct family *family = entries[shown].item;
        put_row(sheet, likeness_text(sheet->arena, &family->likeness));
        put_number(sheet, family->files, in_full);
        put_number(sheet, family->opens, in_full);
        put_usage(sheet, &family->usage);
    }
    end_table(sheet, shown, count, "patterns");
    if (files <= (double)count)
        return;
    entries = sorted(sheet, &census->files.all, offsetof(struct file, usage), &count);
    put(sheet, "<details%s><summary>Each file</summary>", sheet->analysis->filter->has_pattern ? " open" : "");
    begin_table(sheet, "<File|" USAGE_HEADINGS, true);
    for (shown = 0; shown < count && has_room(sheet, 250); shown++) {
        put_row(sheet, ((const struct file *)entries[shown].item)->path);
        put_usage(sheet, &((const struct file *)entries[shown].item)->usage);
    }
    end_table(sheet, shown, larger(count, (uint64_t)files), "files");
    put(sheet, "</details>\n");
}

struct listing {
    struct sheet *sheet;
    size_t shown, count;
};

static void put_record(const struct record *record, void *data)
{
    struct listing *listing = data;
    struct sheet *sheet = listing->sheet;
    listing->count++;
    if (!has_room(sheet, 120))
        return;
    put(sheet, "<details%s><summary>%s, %s, %s%s</summary><dl class=\"counters\">",
        listing->shown++ == 0 ? " open" : "", as_text(sheet, record->name), record->module->name,
        record->rank == SHARED_RANK ? "all ranks" : "rank ",
        record->rank == SHARED_RANK ? "" : in_full((double)record->rank).text);
    for (size_t i = 0; i < record->module->column_count; i++) {
        const struct column *column = &record->module->columns[i];
        if (record->values[i] == 0 || is_id(column) || is_unknown(sheet->analysis->info, column))
            continue;
        put(sheet, "<div><dt>%s</dt><dd>", column->name);
        put(sheet, column->is_time ? "%.6g</dd></div>" : "%.0f</dd></div>",
            column->is_time ? record_seconds(record, i) : (double)record->values[i]);
    }
    put(sheet, "</dl></details>\n");
}

void put_file_counters(struct sheet *sheet, struct counters *counters)
{
    struct listing listing = {sheet, 0, 0};
    begin_section(sheet, "counters", "Counters");
    put_note(sheet, "Darshan's counters for each chosen file, where they are not 0. Times are in seconds.");
    for (enum module_id id = 0; id < MODULES; id++)
        counters_visit(counters, id, put_record, &listing);
    if (listing.shown < listing.count)
        put(sheet,
            "<p class=\"note\">These are the first %zu of %s records. <code>rondo counters</code> lists all.</p>\n",
            listing.shown, in_full((double)listing.count).text);
}
