#include "analyze/diagnose/findings.h"

#include "base/sort.h"

/* A call group, and the fraction of its time that a rule blames. */
struct charge {
    const struct cell *cell;
    double part;
};

struct judge {
    const struct census *census;
    const struct diagnosis *diagnosis;
    struct arena *arena;
    struct vector findings; /* pointers */
    size_t *leaders;        /* by cell: another of its finding, which leads to the finding's first */
};

static const struct charge *charges_of(const struct judge *judge, const struct finding *finding)
{
    return VECTOR_ITEMS(judge->arena, &finding->charges, struct charge);
}

static size_t leader_of(size_t *leaders, size_t cell)
{
    while (leaders[cell] != cell)
        cell = leaders[cell] = leaders[leaders[cell]];
    return cell;
}

/* Joins a cell's finding with that of the first cell to have had this key. */
static void join_by(struct judge *judge, struct table *firsts, uint64_t key, size_t cell)
{
    uint64_t first = table_get(&judge->census->analysis->arena, firsts, key);
    if (first == 0) {
        table_put(&judge->census->analysis->arena, firsts, key, cell + 1);
        return;
    }
    size_t ours = leader_of(judge->leaders, cell), theirs = leader_of(judge->leaders, first - 1);
    judge->leaders[larger(ours, theirs)] = smaller(ours, theirs);
}

/* The seconds of the slowest rank, if only the cells that `among` marks are counted. That may be NULL. */
static double seconds_lost(const struct judge *judge, const struct finding *finding, const bool *among, bool is_whole)
{
    double bands[RANK_BANDS] = {0}, most = 0;
    for (size_t i = 0; i < finding->charges.count; i++) {
        struct charge charge = charges_of(judge, finding)[i];
        for (size_t band = 0; band < RANK_BANDS && (among == NULL || among[charge.cell->index]); band++)
            most = fmax(most, bands[band] += charge.cell->by_band[band] * (is_whole ? 1 : charge.part));
    }
    return fmin(most, fmin(judge->census->times[0].slowest.seconds, judge->census->seconds));
}

static void add_signs(struct signs *sum, const struct signs *part)
{
    enum { COUNT = sizeof *sum / sizeof(double) };
    double sums[COUNT], parts[COUNT];
    memcpy(sums, sum, sizeof sums);
    memcpy(parts, part, sizeof parts);
    for (size_t i = 0; i < COUNT; i++)
        sums[i] += parts[i];
    memcpy(sum, sums, sizeof sums);
}

static void weigh(struct judge *judge, struct finding *finding)
{
    const struct thresholds *limits = &judge->diagnosis->thresholds;
    double most = 0;
    for (size_t i = 0; i < finding->charges.count; i++) {
        struct charge charge = charges_of(judge, finding)[i];
        const struct cell *cell = charge.cell;
        load_add(&finding->usage.load, &cell->usage.load);
        add_signs(&finding->signs, &cell->signs);
        bool is_secondary = cell->deed == DEED_SEEK && finding->rule->seeks_are_secondary;
        double lost = is_secondary ? -1 : charge.part * cell->usage.slowest.seconds;
        if (finding->chief == NULL || lost > most) {
            most = lost;
            finding->chief = cell;
        }
    }
    finding->seconds = seconds_lost(judge, finding, NULL, false);
    if (finding->seconds >= fmax(limits->min_seconds, limits->min_share * judge->census->seconds) &&
        (finding->rule->is_enough == NULL || finding->rule->is_enough(limits, finding)))
        *VECTOR_PUSH(judge->arena, &judge->findings, struct finding *) = finding;
}

static uint64_t key_of_line(const struct cell *cell)
{
    return hash_bytes(cell->source->text, strlen(cell->source->text), 0);
}

static uint64_t key_of_files(const struct judge *judge, const struct cell *cell)
{
    const void *files = cell->source->module != NULL ? (const void *)cell->family : cell->family->directory;
    return hash_pair(arena_ref(judge->arena, files), 0);
}

static uint64_t key_of_call(const struct cell *cell)
{
    const char *name = cell->facts->function->name;
    return hash_bytes(name, strlen(name), key_of_line(cell));
}

/* Calls without data count in full on a finding's lines and files, as a user would count them, though a file that
 * needs its one open is not blamed for it. */
static void add_blameless(struct judge *judge, const double *parts, const struct table *firsts,
                          struct finding **by_leader)
{
    const struct census *census = judge->census;
    struct arena *scratch = &census->analysis->arena;
    struct table blamed = {0};
    for (size_t i = 0; i < census->cells.count; i++)
        if (parts[i] > 0)
            table_put(scratch, &blamed, hash_pair(key_of_call(census_cell(census, i)), leader_of(judge->leaders, i)),
                      1);
    for (size_t i = 0; i < census->cells.count; i++) {
        const struct cell *cell = census_cell(census, i);
        uint64_t first = parts[i] > 0 || (int)cell->deed < DIRECTIONS || cell->source->module == NULL
                             ? 0
                             : table_get(scratch, firsts, key_of_files(judge, cell));
        size_t leader = first == 0 ? 0 : leader_of(judge->leaders, first - 1);
        if (first != 0 && table_get(scratch, &blamed, hash_pair(key_of_call(cell), leader)) != 0)
            *VECTOR_PUSH(judge->arena, &by_leader[leader]->charges, struct charge) = (struct charge){cell, 0};
    }
}

/* The cells that a rule blames make one finding if they share a line or a family of files. */
static void apply(struct judge *judge, const struct symptom *rule)
{
    const struct census *census = judge->census;
    struct arena *scratch = &census->analysis->arena;
    arena_reset(scratch);
    double *parts = ARENA_NEW(scratch, double, census->cells.count + 1);
    struct finding **by_leader = arena_array(scratch, census->cells.count + 1, sizeof(void *));
    struct table firsts = {0};
    for (size_t i = 0; i < census->cells.count; i++) {
        const struct cell *cell = census_cell(census, i);
        judge->leaders[i] = i;
        parts[i] =
            rule->spares_bursts && is_healthy_burst(census, &cell->usage) ? 0 : rule->blame(judge->diagnosis, cell);
        if (parts[i] > 0 && cell->source->module != NULL)
            join_by(judge, &firsts, key_of_line(cell), i);
        if (parts[i] > 0)
            join_by(judge, &firsts, key_of_files(judge, cell), i);
    }
    for (size_t i = 0; i < census->cells.count; i++) {
        struct finding **finding = &by_leader[leader_of(judge->leaders, i)];
        if (!(parts[i] > 0))
            continue;
        if (*finding == NULL)
            *finding = arena_copy(judge->arena, &(struct finding){census, .rule = rule}, sizeof **finding);
        *VECTOR_PUSH(judge->arena, &(*finding)->charges, struct charge) =
            (struct charge){census_cell(census, i), fmin(1, parts[i])};
    }
    add_blameless(judge, parts, &firsts, by_leader);
    for (size_t i = 0; i < census->cells.count; i++)
        if (by_leader[i] != NULL)
            weigh(judge, by_leader[i]);
}

/* Returns a flag for each call group of the profile, which is set if the group belongs to the finding. */
static const bool *mark_groups(const struct judge *judge, const struct finding *finding)
{
    bool *marks = ARENA_NEW(&judge->census->analysis->arena, bool, judge->census->cells.count);
    for (size_t i = 0; i < finding->charges.count; i++)
        marks[charges_of(judge, finding)[i].cell->index] = true;
    return marks;
}

/* Marks the findings of more general rules that `cause` explains, because they blame mostly the same calls. Fixing the
 * cause would save their time too. */
static void look_for_effects(struct judge *judge, struct finding *cause)
{
    struct finding **findings = VECTOR_ITEMS(judge->arena, &judge->findings, struct finding *);
    const bool *is_blamed = mark_groups(judge, cause);
    double own = cause->seconds, whole = seconds_lost(judge, cause, NULL, true);
    for (size_t i = 0; i < judge->findings.count; i++) {
        struct finding *effect = findings[i];
        if (effect->rule <= cause->rule || effect->cause != NULL || own < 0.4 * effect->seconds ||
            3 * seconds_lost(judge, effect, is_blamed, false) < 2 * effect->seconds)
            continue;
        cause->seconds = fmax(cause->seconds, fmin(effect->seconds, whole));
        effect->seconds = fmin(effect->seconds, cause->seconds);
        effect->cause = cause;
    }
}

/* Narrows the range from both ends, as long as next to nothing is lost there. */
static void place_in_time(const struct judge *judge, struct finding *finding)
{
    double slices[TIME_SLICES] = {0}, total = 0, width = judge->census->seconds / TIME_SLICES;
    for (size_t i = 0; i < finding->charges.count; i++) {
        struct charge charge = charges_of(judge, finding)[i];
        for (size_t slice = 0; slice < TIME_SLICES; slice++) {
            double lost = charge.part * charge.cell->by_slice[slice];
            slices[slice] += lost;
            total += lost;
        }
    }
    size_t first = 0, last = TIME_SLICES - 1;
    for (double spare = total / 100; first < last && slices[first] <= spare; first++)
        spare -= slices[first];
    for (double spare = total / 100; first < last && slices[last] <= spare; last--)
        spare -= slices[last];
    finding->from = fmax(width * (double)first, fmin(finding->usage.load.first, judge->census->seconds));
    finding->to = fmax(finding->from, fmin(width * (double)(last + 1), finding->usage.load.last));
}

static int earlier_run_first(const void *left, const void *right)
{
    return compare_numbers((uint64_t)((const struct rank_run *)left)->first,
                           (uint64_t)((const struct rank_run *)right)->first);
}

static void name_ranks(const struct judge *judge, struct finding *finding)
{
    struct vector *ranks = &finding->ranks;
    for (size_t i = 0; i < finding->charges.count; i++) {
        const struct cell *cell = charges_of(judge, finding)[i].cell;
        int64_t busiest = cell->usage.largest.rank;
        bool is_one = finding->rule->blames_one_rank;
        for (size_t run = 0; run < (is_one ? 1 : cell->ranks.count); run++)
            *VECTOR_PUSH(judge->arena, ranks, struct rank_run) =
                is_one ? (struct rank_run){busiest, busiest}
                       : VECTOR_ITEMS(judge->arena, &cell->ranks, struct rank_run)[run];
        finding->usage.ranks =
            (int64_t)larger((uint64_t)finding->usage.ranks, is_one ? 1 : (uint64_t)cell->usage.ranks);
    }
    struct rank_run *runs = VECTOR_ITEMS(judge->arena, ranks, struct rank_run);
    sort_items(judge->arena, runs, ranks->count, sizeof *runs, earlier_run_first);
    size_t kept = 0;
    uint64_t count = 0;
    for (size_t i = 0; i < ranks->count; i++)
        if (kept > 0 && runs[i].first <= runs[kept - 1].last + 1)
            runs[kept - 1].last = (int64_t)larger((uint64_t)runs[kept - 1].last, (uint64_t)runs[i].last);
        else
            runs[kept++] = runs[i];
    for (size_t i = 0; i < kept; i++)
        count += (uint64_t)(runs[i].last - runs[i].first) + 1;
    ranks->count = kept;
    finding->usage.ranks = (int64_t)larger((uint64_t)finding->usage.ranks, count);
}

static void name_places(const struct judge *judge, struct finding *finding, const struct cell *cell)
{
    enum { NAMED_LINES = 8 };
    const rondo_source **sources = VECTOR_ITEMS(judge->arena, &finding->sources, const rondo_source *);
    bool is_new = finding->sources.count < NAMED_LINES;
    for (size_t i = 0; i < finding->sources.count; i++)
        is_new &= strcmp(sources[i]->text, cell->source->text) != 0;
    if (is_new)
        *VECTOR_PUSH(judge->arena, &finding->sources, const rondo_source *) = cell->source;
    for (size_t f = 0; f < cell->file_count && finding->file_count < NAMED_FILES; f++) {
        size_t known = 0;
        while (known < finding->file_count && strcmp(finding->files[known], cell->files[f]) != 0)
            known++;
        finding->files[known] = cell->files[f];
        finding->file_count += known == finding->file_count;
    }
    usage_add_files(judge->arena, &finding->usage, &cell->usage);
}

static int most_called_first(const void *left, const void *right)
{
    const struct function_count *a = left, *b = right;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

static struct function_count *count_of_function(const struct judge *judge, struct finding *finding,
                                                const struct cell *cell)
{
    struct function_count *counts = VECTOR_ITEMS(judge->arena, &finding->functions, struct function_count);
    for (size_t i = 0; i < finding->functions.count; i++)
        if (strcmp(counts[i].name, cell->facts->function->name) == 0)
            return &counts[i];
    struct function_count *added = VECTOR_PUSH(judge->arena, &finding->functions, struct function_count);
    *added = (struct function_count){cell->facts->function->name, cell->deed, 0, 0};
    return added;
}

static void count_functions(const struct judge *judge, struct finding *finding)
{
    count_of_function(judge, finding, finding->chief);
    for (size_t i = 0; i < finding->charges.count; i++) {
        const struct cell *cell = charges_of(judge, finding)[i].cell;
        struct function_count *count = count_of_function(judge, finding, cell);
        count->calls += cell->usage.load.calls;
        count->bytes += load_bytes(&cell->usage.load);
    }
    sort_items(judge->arena, VECTOR_ITEMS(judge->arena, &finding->functions, struct function_count) + 1,
               finding->functions.count - 1, sizeof(struct function_count), most_called_first);
}

/* Each once, the chief's first. */
static const struct family **families_of(const struct judge *judge, const struct finding *finding, size_t *count)
{
    struct arena *scratch = &judge->census->analysis->arena;
    const struct family **families = arena_array(scratch, finding->charges.count, sizeof(void *));
    struct table seen = {0};
    *count = 0;
    for (size_t i = 0; i <= finding->charges.count; i++) {
        const struct family *family = (i == 0 ? finding->chief : charges_of(judge, finding)[i - 1].cell)->family;
        if (table_get(scratch, &seen, family->index) == 0)
            families[(*count)++] = family;
        table_put(scratch, &seen, family->index, 1);
    }
    return families;
}

static void count_kept_files(const struct judge *judge, struct finding *finding)
{
    const struct files *files = &judge->census->files;
    const bool *is_blamed = mark_groups(judge, finding);
    for (size_t i = 0; i < files->all.words.count; i++) {
        const struct file *file = ITEM_OF(string_table_at(&files->all, i), struct file);
        size_t at = 0;
        while (at < file->cells.count && !is_blamed[VECTOR_ITEMS(judge->arena, &file->cells, uint32_t)[at]])
            at++;
        if (at == file->cells.count)
            continue;
        finding->all_files++;
        load_add(&finding->on_files, &file->usage.load);
    }
}

/* The number of files goes with the pattern, so that must stand for all of them. */
static void describe_files(const struct judge *judge, struct finding *finding)
{
    enum { NAMED_FAMILIES = 3 };
    size_t count;
    const struct family **families = families_of(judge, finding, &count);
    if (judge->census->files.has_overflowed) {
        finding->all_files = usage_files(&finding->usage);
        for (size_t i = 0; i < count; i++)
            load_add(&finding->on_files, &families[i]->usage.load);
    } else {
        count_kept_files(judge, finding);
    }
    const char *text = "";
    for (size_t i = 0; i < smaller(count, NAMED_FAMILIES); i++) {
        const char *pattern = likeness_text(judge->arena, &families[i]->likeness);
        text = analysis_print(judge->arena, "%s%s%s", text, text[0] != '\0' && pattern[0] != '\0' ? ", " : "", pattern);
    }
    finding->pattern = finding->all_files == 1 && finding->file_count > 0 ? finding->files[0]
                       : count > NAMED_FAMILIES ? analysis_print(judge->arena, "%s and others", text)
                                                : text;
}

/* The mean score of the five groups that the chief cell falls in. */
static double likelihood_of(const struct judge *judge, const struct cell *chief)
{
    const struct census *census = judge->census;
    const struct load *load = &chief->usage.load;
    bool moves_data = (int)chief->deed < DIRECTIONS;
    size_t peak = 0;
    for (size_t slice = 0; slice < TIME_SLICES; slice++)
        peak = chief->by_slice[slice] > chief->by_slice[peak] ? slice : peak;
    const struct usage *groups[VIEWS] = {
        &census->times[TIME_RANGES - TIME_SLICES + peak],
        &census->processes[group_of_rank(chief->usage.slowest.rank, census->analysis->info->ranks, RANK_GROUPS)],
        &chief->family->usage, moves_data ? &census->sizes[power_of(load_size(load))] : &census->without_data,
        moves_data ? &census->bandwidths[power_of(load_bandwidth(load))] : &chief->usage};
    double sum = 0;
    for (enum view_id view = 0; view < VIEWS; view++)
        sum += view_score(&judge->diagnosis->views[view], groups[view]->ranks > 0 ? groups[view] : &chief->usage);
    return sum / VIEWS;
}

static void complete(const struct judge *judge, struct finding *finding)
{
    finding->share = ratio_of(finding->seconds, judge->census->seconds);
    finding->likelihood = likelihood_of(judge, finding->chief);
    double full = judge->diagnosis->thresholds.full_share;
    double weight = finding->share >= full ? 1 : sqrt(finding->share / full);
    finding->score = weight * (1 + finding->likelihood) / 2;
    place_in_time(judge, finding);
    name_ranks(judge, finding);
    name_places(judge, finding, finding->chief);
    for (size_t i = 0; i < finding->charges.count; i++)
        name_places(judge, finding, charges_of(judge, finding)[i].cell);
    count_functions(judge, finding);
    describe_files(judge, finding);
    finding->rule->describe(judge->arena, finding);
}

static int greatest_loss_first(const void *left, const void *right)
{
    double a = (*(struct finding *const *)left)->seconds, b = (*(struct finding *const *)right)->seconds;
    return (a < b) - (a > b);
}

struct diagnosis diagnose(const struct census *census, const struct thresholds *thresholds)
{
    struct arena *arena = &census->analysis->lasting;
    struct diagnosis diagnosis = {census, .thresholds = *thresholds};
    struct judge judge = {census, &diagnosis, arena, .leaders = ARENA_NEW(arena, size_t, census->cells.count + 1)};
    for (enum view_id view = 0; view < VIEWS; view++)
        diagnosis.views[view] = view_build(census, view);
    for (const struct symptom *rule = SYMPTOMS; rule->name != NULL && census->analysis->info->timed; rule++)
        apply(&judge, rule);
    diagnosis.count = judge.findings.count;
    diagnosis.findings = VECTOR_ITEMS(arena, &judge.findings, struct finding *);
    for (size_t i = 0; i < diagnosis.count; i++)
        if (diagnosis.findings[i]->cause == NULL)
            look_for_effects(&judge, diagnosis.findings[i]);
    sort_items(arena, (void *)diagnosis.findings, diagnosis.count, sizeof(void *), greatest_loss_first);
    for (size_t i = 0; i < diagnosis.count; i++) {
        struct finding *finding = diagnosis.findings[i];
        complete(&judge, finding);
        /* So that the order by time is also that by score. */
        finding->score = i > 0 ? fmin(finding->score, diagnosis.findings[i - 1]->score) : finding->score;
    }
    return diagnosis;
}
