/* The report's tables of datasets, files and counters. The datasets and files that took longest come first. */
#include "analyze/report/sections.h"
#include "base/sort.h"
#include "model/events/rank_labels.h"

struct entry {
    const struct io_sums *sums;
    const void *item;
};

static int busiest_first(const void *left, const void *right)
{
    const struct io_sums *a = ((const struct entry *)left)->sums, *b = ((const struct entry *)right)->sums;
    return a->seconds != b->seconds ? compare_descending(a->seconds, b->seconds)
                                    : compare_descending(sums_bytes(a), sums_bytes(b));
}

/* Returns the items of a string table that have calls, busiest first. Each item has a struct usage at `offset`. */
static struct entry *sorted(struct html_writer *page, const struct string_table *string_table, size_t offset,
                            size_t *count)
{
    struct entry *entries = ARENA_NEW(page->arena, struct entry, string_table->words.count + 1);
    *count = 0;
    for (size_t i = 0; i < string_table->words.count; i++) {
        const char *item = item_of(string_table_at(string_table, i));
        entries[*count] = (struct entry){&((const struct usage *)(item + offset))->sums, item};
        *count += entries[*count].sums->calls > 0;
    }
    sort_items(page->arena, entries, *count, sizeof *entries, busiest_first);
    return entries;
}

#define USAGE_HEADINGS "Ranks|Calls|Read|Written|Mean size|Time of all ranks|Bandwidth of one"

static void put_usage(struct html_writer *page, const struct usage *usage)
{
    const struct io_sums *sums = &usage->sums;
    bool moves_data = sums_transfers(sums) > 0;
    html_number_cell(page, (double)usage->ranks, format_count);
    html_number_cell(page, sums->calls, format_count);
    html_number_cell(page, sums->bytes[OP_READ], format_bytes);
    html_number_cell(page, sums->bytes[OP_WRITE], format_bytes);
    html_number_cell(page, moves_data ? sums_mean_size(sums) : NAN, format_bytes);
    html_number_cell(page, if_timed(page, sums->seconds), format_seconds);
    html_number_cell(page, if_timed(page, moves_data ? sums_bandwidth(sums) : NAN), format_rate);
}

static const char *or_else(const char *text, const char *otherwise)
{
    return text != NULL && text[0] != '\0' ? text : otherwise;
}

void put_datasets(struct html_writer *page, const struct io_profile *profile)
{
    size_t count, shown = 0;
    const struct entry *entries = sorted(page, &profile->datasets.all, offsetof(struct dataset, usage), &count);
    if (count == 0) {
        html_empty_section(page, "datasets", "Datasets",
                           "No dataset of HDF5 or variable of PnetCDF was read or written.");
        return;
    }
    html_begin_section(page, "datasets", "Datasets");
    html_begin_table(page, "<Dataset|<Files|<Shape|<Chunks|<First selection|Collective|" USAGE_HEADINGS, true);
    for (; shown < count && html_has_room(page, 120); shown++) {
        const struct dataset *dataset = entries[shown].item;
        html_row(page, dataset->name);
        html_text_cell(page, pattern_text(page->arena, &dataset->family->pattern));
        html_text_cell(page, or_else(dataset->dims, "scalar"));
        html_text_cell(page, or_else(dataset->chunk, "none"));
        html_text_cell(page, or_else(dataset->selection, "all"));
        html_number_cell(page, ratio_of(dataset->collective, dataset->usage.sums.calls), format_percent);
        put_usage(page, &dataset->usage);
    }
    html_end_table(page, shown, count, "datasets");
}

void put_files(struct html_writer *page, const struct io_profile *profile)
{
    size_t count, shown = 0;
    const struct entry *entries = sorted(page, &profile->files.families, offsetof(struct family, usage), &count);
    if (count == 0) {
        html_empty_section(page, "files", "Files", "No call named a file.");
        return;
    }
    html_begin_section(page, "files", "Files");
    html_note(page, "# stands for a number that varies. Click a heading to sort.");
    html_begin_table(page, "<Name pattern|Files|Opens|" USAGE_HEADINGS, true);
    double files = 0;
    for (size_t i = 0; i < count; i++)
        files += ((const struct family *)entries[i].item)->files;
    for (; shown < count && html_has_room(page, 150); shown++) {
        const struct family *family = entries[shown].item;
        html_row(page, pattern_text(page->arena, &family->pattern));
        html_number_cell(page, family->files, format_count);
        html_number_cell(page, family->opens, format_count);
        put_usage(page, &family->usage);
    }
    html_end_table(page, shown, count, "patterns");
    if (files <= (double)count)
        return;
    entries = sorted(page, &profile->files.all, offsetof(struct file, usage), &count);
    html_printf(page, "<details%s><summary>Each file</summary>", page->analysis->filter->has_pattern ? " open" : "");
    html_begin_table(page, "<File|" USAGE_HEADINGS, true);
    size_t covered = 0;
    for (shown = 0; shown < count && html_has_room(page, 250); shown++) {
        const struct file *file = entries[shown].item;
        html_row(page, file_in_words(page->arena, file));
        put_usage(page, &file->usage);
        covered += (size_t)file_count(file);
    }
    html_end_table(page, covered, larger(count, (uint64_t)files), "files");
    html_printf(page, "</details>\n");
}

struct listing {
    struct html_writer *page;
    size_t shown, count;
};

static void put_record(const struct record *record, void *data)
{
    struct listing *listing = data;
    struct html_writer *page = listing->page;
    listing->count++;
    if (!html_has_room(page, 120))
        return;
    html_printf(page, "<details%s><summary>%s, %s, %s</summary><dl class=\"counters\">",
                listing->shown++ == 0 ? " open" : "", html_escape(page, record->name), record->module->name,
                record->rank == SHARED_RANK ? "all ranks"
                                            : html_escape(page, rank_label(page->analysis, record->rank)));
    for (size_t i = 0; i < record->module->column_count; i++) {
        const struct column *column = &record->module->columns[i];
        if (record->values[i] == 0 || is_id(column) || is_unknown(page->analysis->info, column))
            continue;
        html_printf(page, "<div><dt>%s</dt><dd>", column->name);
        html_printf(page, column->is_time ? "%.6g</dd></div>" : "%.0f</dd></div>",
                    column->is_time ? record_seconds(record, i) : (double)record->values[i]);
    }
    html_printf(page, "</dl></details>\n");
}

void put_file_counters(struct html_writer *page, struct counters *counters)
{
    struct listing listing = {page, 0, 0};
    html_begin_section(page, "counters", "Counters");
    html_note(page, "Darshan's counters for each chosen file, where they are not 0. Times are in seconds.");
    for (enum module_id id = 0; id < MODULES; id++)
        counters_visit(counters, id, put_record, &listing);
    if (listing.shown < listing.count)
        html_printf(
            page,
            "<p class=\"note\">These are the first %zu of %s records. <code>rondo counters</code> lists all.</p>\n",
            listing.shown, format_count((double)listing.count).text);
}
