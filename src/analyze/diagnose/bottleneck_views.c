#include "analyze/diagnose/bottleneck_views.h"

#include "base/sort.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>

const char *const VIEW_NAMES[VIEWS] = {"time", "process", "file", "size", "bandwidth"};
const char *const METRIC_NAMES[METRICS] = {"bytes",     "seconds",       "operations", "files",
                                           "bandwidth", "transfer_size", "ranks"};

/* A negative weight is for a metric whose low values are the suspicious ones. */
static const double WEIGHTS[METRICS] = {1, 3, 1, 1, -2, -1, -1};

enum { FILES_SHOWN = 1000, TINY_TRANSFER = 16 << 10 };

struct builder {
    const struct io_profile *profile;
    struct arena *arena;
    struct vector rows;
    struct view_table view;
};

bool is_healthy_burst(const struct io_profile *profile, const struct usage *usage)
{
    const struct io_sums *sums = &usage->sums;
    enum io_op op = sums->bytes[OP_READ] > sums->bytes[OP_WRITE] ? OP_READ : OP_WRITE;
    double good = 0.8 * sums_bandwidth(&profile->large[op]);
    bool is_shared_out = profile->ranks == 1 || usage->largest.bytes < 0.9 * sums_bytes(sums);
    return 2 * usage->ranks > profile->ranks && is_shared_out && good > 0 && sums_mean_size(sums) >= TINY_TRANSFER &&
           ratio_of(sums_bytes(sums), sums->seconds) >= good;
}

static void measure(const struct usage *usage, double *metrics)
{
    metrics[M_BYTES] = round(sums_bytes(&usage->sums));
    metrics[M_SECONDS] = ratio_of(usage->rank_seconds, (double)usage->ranks);
    metrics[M_OPERATIONS] = ceil(usage->sums.calls - 1e-6);
    metrics[M_FILES] = usage_files(usage);
    metrics[M_BANDWIDTH] = sums_bandwidth(&usage->sums);
    metrics[M_SIZE] = sums_mean_size(&usage->sums);
    metrics[M_RANKS] = (double)usage->ranks;
}

/* Amounts differ by orders of magnitude, so all but time are compared by their logarithms. */
static double on_scale(enum metric metric, double value)
{
    return metric == M_SECONDS ? value : log1p(value);
}

double view_score(const struct view_table *view, const struct usage *usage)
{
    double metrics[METRICS], sum = 0, weights = 0;
    measure(usage, metrics);
    for (enum metric m = 0; m < METRICS; m++) {
        double least = on_scale(m, view->least[m]), range = on_scale(m, view->most[m]) - least;
        double place = range > 1e-12 ? fmin(1, fmax(0, (on_scale(m, metrics[m]) - least) / range)) : 0.5;
        sum += fabs(WEIGHTS[m]) * (WEIGHTS[m] > 0 ? place : 1 - place);
        weights += fabs(WEIGHTS[m]);
    }
    return sum / weights;
}

static void widen_scales(struct view_table *view, const struct usage *usage)
{
    double metrics[METRICS];
    measure(usage, metrics);
    for (enum metric m = 0; usage->ranks > 0 && m < METRICS; m++) {
        view->least[m] = fmin(view->least[m], metrics[m]);
        view->most[m] = fmax(view->most[m], metrics[m]);
    }
}

static void forget_scales(struct view_table *view)
{
    for (enum metric m = 0; m < METRICS; m++) {
        view->least[m] = INFINITY;
        view->most[m] = 0;
    }
}

static void add_row(struct builder *builder, struct view_row row)
{
    if (row.usage->ranks == 0)
        return;
    measure(row.usage, row.metrics);
    row.is_explained = is_healthy_burst(builder->profile, row.usage);
    widen_scales(&builder->view, row.usage);
    *VECTOR_PUSH(builder->arena, &builder->rows, struct view_row) = row;
}

static void score_rows(struct builder *builder, size_t first)
{
    struct view_row *rows = VECTOR_ITEMS(builder->arena, &builder->rows, struct view_row);
    for (size_t i = first; i < builder->rows.count; i++)
        rows[i].score = view_score(&builder->view, rows[i].usage);
}

/* Splits the run into quarters, then the worst quarter again, and so on. Each level is scaled by all ranges of its
 * length. */
static void narrow_time(struct builder *builder)
{
    const struct io_profile *profile = builder->profile;
    size_t range = 0, first = 1, count = 4;
    for (int level = 1; level <= TIME_LEVELS; level++, first += count, count *= 4) {
        double width = profile->seconds / (double)count, worst = -1;
        int decimals = (int)fmin(9, fmax(0, 1 - floor(log10(fmax(width, 1e-9)))));
        size_t earlier = builder->rows.count, quarters = 4 * range + 1;
        forget_scales(&builder->view);
        for (size_t i = first; i < first + count; i++)
            widen_scales(&builder->view, &profile->times[i]);
        for (size_t i = quarters; i < quarters + 4; i++) {
            const struct usage *usage = &profile->times[i];
            double from = width * (double)(i - first);
            const char *label = arena_printf(builder->arena, "%.*f-%.*f s", decimals, from, decimals, from + width);
            add_row(builder, (struct view_row){label, usage, level, from, .to = from + width});
            double suspicion = is_healthy_burst(profile, usage) ? 0 : view_score(&builder->view, usage);
            if (usage->ranks > 0 && suspicion * usage->slowest.seconds > worst) {
                worst = suspicion * usage->slowest.seconds;
                range = i;
            }
        }
        score_rows(builder, earlier);
        if (worst < 0)
            return;
    }
}

static void split_processes(struct builder *builder)
{
    int64_t ranks = builder->profile->analysis->info->ranks;
    for (size_t i = 0; i < smaller(RANK_GROUPS, (uint64_t)ranks); i++) {
        int64_t first = first_rank_of(i, ranks, RANK_GROUPS), last = first_rank_of(i + 1, ranks, RANK_GROUPS) - 1;
        const char *label = first == last ? arena_printf(builder->arena, "rank %" PRId64, first)
                                          : arena_printf(builder->arena, "ranks %" PRId64 "-%" PRId64, first, last);
        label = arena_printf(builder->arena, "%s%s", label,
                             programs_of_ranks(builder->arena, builder->profile->analysis->trace, first, last));
        add_row(builder,
                (struct view_row){label, &builder->profile->processes[i], 0, (double)first, .to = (double)last});
    }
}

static int slowest_file_first(const void *left, const void *right)
{
    double a = (*(const struct file *const *)left)->usage.slowest.seconds;
    double b = (*(const struct file *const *)right)->usage.slowest.seconds;
    return compare_descending(a, b);
}

static void split_files(struct builder *builder)
{
    const struct files *files = &builder->profile->files;
    size_t count = files->all.words.count;
    const struct file **all = arena_array(builder->arena, count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        all[i] = ITEM_OF(string_table_at(&files->all, i), struct file);
    sort_items(builder->arena, (void *)all, count, sizeof(void *), slowest_file_first);
    for (size_t i = 0; i < smaller(count, FILES_SHOWN); i++)
        add_row(builder, (struct view_row){file_in_words(builder->arena, all[i]), .usage = &all[i]->usage});
    for (size_t i = 0; i < files->families.words.count; i++) {
        const struct family *family = ITEM_OF(string_table_at(&files->families, i), struct family);
        if (family->files > 1)
            add_row(builder,
                    (struct view_row){pattern_text(builder->arena, &family->pattern), .usage = &family->usage});
    }
    for (size_t i = 0; i < files->directories.words.count; i++) {
        const struct directory *directory = ITEM_OF(string_table_at(&files->directories, i), struct directory);
        if (directory->families > 1)
            add_row(builder,
                    (struct view_row){pattern_text(builder->arena, &directory->pattern), .usage = &directory->usage});
    }
}

static void split_powers(struct builder *builder, const struct usage *groups, struct amount_text (*say)(double))
{
    for (int power = 0; power < POWERS; power++) {
        double to = ldexp(1, 2 * power), from = power == 0 ? 0 : to / 4;
        const char *label = power == 0 ? arena_printf(builder->arena, "%s", say(0).text)
                                       : arena_printf(builder->arena, "%s to under %s", say(from).text, say(to).text);
        add_row(builder, (struct view_row){label, &groups[power], 0, from, .to = to});
    }
}

static int highest_score_first(const void *left, const void *right)
{
    const struct view_row *a = left, *b = right;
    return compare_descending(a->score, b->score);
}

struct view_table view_build(const struct io_profile *profile, enum view_id view)
{
    struct builder builder = {profile, .arena = &profile->analysis->lasting};
    forget_scales(&builder.view);
    if (view == VIEW_TIME) {
        narrow_time(&builder);
    } else if (view == VIEW_PROCESS) {
        split_processes(&builder);
    } else if (view == VIEW_FILE) {
        split_files(&builder);
    } else if (view == VIEW_SIZE) {
        add_row(&builder, (struct view_row){"no data", .usage = &profile->without_data});
        split_powers(&builder, profile->sizes, format_bytes);
    } else {
        split_powers(&builder, profile->bandwidths, format_rate);
    }
    if (view != VIEW_TIME)
        score_rows(&builder, 0);
    builder.view.count = builder.rows.count;
    builder.view.rows = VECTOR_ITEMS(builder.arena, &builder.rows, struct view_row);
    if (view == VIEW_FILE)
        sort_items(builder.arena, builder.view.rows, builder.view.count, sizeof *builder.view.rows,
                   highest_score_first);
    return builder.view;
}
