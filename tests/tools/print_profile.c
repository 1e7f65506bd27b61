/* Prints as JSON the parts of a trace's I/O profile that the commands show only in words or pictures.
 *
 *     Usage: print_profile TRACE [--each-call]
 *
 * "added" is how often a pass over all files is handed some calls, which shows whether any were taken together. */
#include "analyze/diagnose/io_profile.h"
#include "base/command/json_values.h"
#include "model/events/traffic_matrix.h"

#include <stdlib.h>

enum { HEAT_ROWS = 4, HEAT_COLUMNS = 64, MATRIX_GROUPS = 5, NUMBERS_OF_LAYER = OP_KINDS + 3 };

static json_t *numbers_json(const double *numbers, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_real(numbers[i]));
    return array;
}

#define NUMBERS(...) numbers_json((const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static json_t *usage_json(const struct usage *usage)
{
    return NUMBERS(usage->sums.calls, usage->sums.bytes[OP_READ], usage->sums.bytes[OP_WRITE], usage->sums.seconds,
                   (double)usage->ranks, usage->rank_seconds, usage->slowest.seconds, usage->largest.bytes);
}

static json_t *groups_json(const struct io_profile *profile)
{
    struct arena *arena = &profile->analysis->lasting;
    json_t *groups = json_object();
    for (size_t i = 0; i < profile->groups.count; i++) {
        const struct call_group *group = profile_group(profile, i);
        const struct rank_run *runs = VECTOR_ITEMS(arena, &group->ranks, struct rank_run);
        json_t *ranks = json_array();
        for (size_t run = 0; run < group->ranks.count; run++)
            json_array_append_new(ranks, NUMBERS((double)runs[run].first, (double)runs[run].last));
        json_object_set_new(
            groups,
            arena_printf(arena, "%s %s %s %zu", group->source->text, group->facts->function->name,
                         pattern_text(arena, &group->family->pattern), power_of(sums_mean_size(&group->usage.sums))),
            json_pack("{s:o, s:o, s:o, s:o}", "usage", usage_json(&group->usage), "ranks", ranks, "access",
                      numbers_json((const double *)&group->access, sizeof group->access / sizeof(double)), "bands",
                      numbers_json(group->by_band, RANK_BANDS)));
    }
    return groups;
}

static json_t *families_json(const struct io_profile *profile)
{
    json_t *families = json_object();
    for (size_t i = 0; i < profile->files.families.words.count; i++) {
        const struct family *family = ITEM_OF(string_table_at(&profile->files.families, i), struct family);
        json_object_set_new(families, pattern_text(&profile->analysis->lasting, &family->pattern),
                            json_pack("[o, o]", usage_json(&family->usage),
                                      NUMBERS(family->files, family->shared_files, family->opens, family->erratic,
                                              family->first_reads, family->read_span)));
    }
    return families;
}

/* For each column of the heat map, the share of the I/O time that lies before its end. */
static json_t *progress_json(const struct io_profile *profile)
{
    double shares[HEAT_COLUMNS], seconds = 0;
    for (size_t column = 0; column < HEAT_COLUMNS; column++) {
        for (size_t row = 0; row < profile->heat_rows; row++)
            seconds += profile->heat[row * HEAT_COLUMNS + column].seconds;
        shares[column] = ratio_of(seconds, profile->times[0].sums.seconds);
    }
    return numbers_json(shares, HEAT_COLUMNS);
}

static void count_added(const struct like_calls *calls, void *added)
{
    (void)calls;
    ++*(json_int_t *)added;
}

static void print_profile(struct analysis *analysis, void *data)
{
    (void)data;
    const struct io_profile *profile = io_profile_build(analysis, HEAT_ROWS, HEAT_COLUMNS);
    size_t groups = smaller(MATRIX_GROUPS, (uint64_t)analysis->info->ranks);
    json_t *matrix = numbers_json((const double *)traffic_add_up(analysis, groups).cells, 2 * groups * groups);
    json_t *layers = numbers_json((const double *)profile->layers, LAYERS * NUMBERS_OF_LAYER);
    json_int_t added = 0;
    struct visit_needs needs = {params_of_files(analysis), .files = FILES_OF_ANY};
    analysis_visit(analysis, (struct pass){needs, .add = count_added, .context = &added});
    json_t *all = json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:I}", "groups", groups_json(profile), "families",
                            families_json(profile), "layers", layers, "matrix", matrix, "rank_seconds",
                            numbers_json(profile->rank_seconds, (size_t)analysis->info->ranks), "progress",
                            progress_json(profile), "added", added);
    analysis_require(analysis, all != NULL && json_dumpf(all, stdout, 0) == 0);
    json_decref(all);
}

int main(int argc, char **argv)
{
    rondo_error error = {"usage: print_profile TRACE [--each-call]"};
    rondo_trace *trace = argc < 2 ? NULL : rondo_open(argv[1], &error);
    struct analysis analysis = {trace, &error, .skips_lines = true, .takes_each_call = argc > 2};
    bool is_done = trace != NULL && analysis_try(&analysis, print_profile, NULL);
    analysis_close(&analysis);
    rondo_close(trace);
    if (!is_done)
        fprintf(stderr, "%s\n", error.message);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
