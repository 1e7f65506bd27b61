#include "analyze/diagnose/findings.h"

#include "analyze/diagnose/time_findings.h"
#include "base/sort.h"

/* A call group, and the fraction of its time that a rule blames. */
struct blamed_group {
    const struct call_group *group;
    double part;
};

struct findings_builder {
    const struct io_profile *profile;
    const struct diagnosis *diagnosis;
    struct arena *arena;
    struct vector findings; /* pointers */
    size_t *parents;        /* a union-find forest over the call groups; each root is the first group of a finding */
};

static const struct blamed_group *blamed_groups_of(const struct findings_builder *builder,
                                                   const struct finding *finding)
{
    return VECTOR_ITEMS(builder->arena, &finding->blamed_groups, struct blamed_group);
}

static size_t root_of(size_t *parents, size_t group)
{
    while (parents[group] != group)
        group = parents[group] = parents[parents[group]];
    return group;
}

/* Puts a call group in the same finding as the first group that had this key. */
static void join_by(struct findings_builder *builder, struct table *firsts, uint64_t key, size_t group)
{
    uint64_t first = table_get(&builder->profile->analysis->arena, firsts, key);
    if (first == 0) {
        table_put(&builder->profile->analysis->arena, firsts, key, group + 1);
        return;
    }
    size_t ours = root_of(builder->parents, group), theirs = root_of(builder->parents, first - 1);
    builder->parents[larger(ours, theirs)] = smaller(ours, theirs);
}

/* Returns the time that the slowest rank loses. If `among` is not NULL, only the call groups that it marks count. With
 * `is_whole`, their whole time counts, and not only the blamed fraction. */
static double seconds_lost(const struct findings_builder *builder, const struct finding *finding, const bool *among,
                           bool is_whole)
{
    double bands[RANK_BANDS] = {0}, most = 0;
    for (size_t i = 0; i < finding->blamed_groups.count; i++) {
        struct blamed_group blamed = blamed_groups_of(builder, finding)[i];
        for (size_t band = 0; band < RANK_BANDS && (among == NULL || among[blamed.group->index]); band++)
            most = fmax(most, bands[band] += blamed.group->by_band[band] * (is_whole ? 1 : blamed.part));
    }
    return fmin(most, fmin(builder->profile->times[0].slowest.seconds, builder->profile->seconds));
}

static void add_patterns(struct access_pattern *sum, const struct access_pattern *part)
{
    enum { COUNT = sizeof *sum / sizeof(double) };
    double sums[COUNT], parts[COUNT];
    memcpy(sums, sum, sizeof sums);
    memcpy(parts, part, sizeof parts);
    for (size_t i = 0; i < COUNT; i++)
        sums[i] += parts[i];
    memcpy(sum, sums, sizeof sums);
}

static void add_if_significant(struct findings_builder *builder, struct finding *finding)
{
    const struct thresholds *limits = &builder->diagnosis->thresholds;
    double most = 0;
    for (size_t i = 0; i < finding->blamed_groups.count; i++) {
        struct blamed_group blamed = blamed_groups_of(builder, finding)[i];
        const struct call_group *group = blamed.group;
        sums_add(&finding->usage.sums, &group->usage.sums);
        add_patterns(&finding->access, &group->access);
        bool is_secondary = group->op == OP_SEEK && finding->rule->seeks_are_secondary;
        double lost = is_secondary ? -1 : blamed.part * group->usage.slowest.seconds;
        if (finding->worst == NULL || lost > most) {
            most = lost;
            finding->worst = group;
        }
    }
    finding->seconds = seconds_lost(builder, finding, NULL, false);
    if (finding->seconds >= fmax(limits->min_seconds, limits->min_share * builder->profile->seconds) &&
        (finding->rule->is_enough == NULL || finding->rule->is_enough(limits, finding)))
        *VECTOR_PUSH(builder->arena, &builder->findings, struct finding *) = finding;
}

static uint64_t key_of_line(const struct call_group *group)
{
    return hash_bytes(group->source->text, strlen(group->source->text), 0);
}

static uint64_t key_of_files(const struct findings_builder *builder, const struct call_group *group)
{
    const void *files = group->source->module != NULL ? (const void *)group->family : group->family->directory;
    return hash_pair(arena_ref(builder->arena, files), 0);
}

static uint64_t key_of_call(const struct call_group *group)
{
    const char *name = group->facts->function->name;
    return hash_bytes(name, strlen(name), key_of_line(group));
}

/* Adds the unblamed calls without data that share a finding's lines and files, so that its counts match the program's.
 * For example, the one open that a file needs is not blamed, but is counted with the needless ones. */
static void add_unblamed(struct findings_builder *builder, const double *parts, const struct table *firsts,
                         struct finding **by_root)
{
    const struct io_profile *profile = builder->profile;
    struct arena *scratch = &profile->analysis->arena;
    struct table blamed = {0};
    for (size_t i = 0; i < profile->groups.count; i++)
        if (parts[i] > 0)
            table_put(scratch, &blamed, hash_pair(key_of_call(profile_group(profile, i)), root_of(builder->parents, i)),
                      1);
    for (size_t i = 0; i < profile->groups.count; i++) {
        const struct call_group *group = profile_group(profile, i);
        uint64_t first = parts[i] > 0 || (int)group->op < DIRECTIONS || group->source->module == NULL
                             ? 0
                             : table_get(scratch, firsts, key_of_files(builder, group));
        size_t root = first == 0 ? 0 : root_of(builder->parents, first - 1);
        if (first != 0 && table_get(scratch, &blamed, hash_pair(key_of_call(group), root)) != 0)
            *VECTOR_PUSH(builder->arena, &by_root[root]->blamed_groups, struct blamed_group) =
                (struct blamed_group){group, 0};
    }
}

/* Applies a rule. The call groups that it blames form one finding if they share a source line or a family of files. */
static void apply(struct findings_builder *builder, const struct rule *rule)
{
    const struct io_profile *profile = builder->profile;
    struct arena *scratch = &profile->analysis->arena;
    arena_reset(scratch);
    double *parts = ARENA_NEW(scratch, double, profile->groups.count + 1);
    struct finding **by_root = arena_array(scratch, profile->groups.count + 1, sizeof(void *));
    struct table firsts = {0};
    for (size_t i = 0; i < profile->groups.count; i++) {
        const struct call_group *group = profile_group(profile, i);
        builder->parents[i] = i;
        parts[i] = rule->spares_bursts && is_healthy_burst(profile, &group->usage)
                       ? 0
                       : rule->blame(builder->diagnosis, group);
        if (parts[i] > 0 && group->source->module != NULL)
            join_by(builder, &firsts, key_of_line(group), i);
        if (parts[i] > 0)
            join_by(builder, &firsts, key_of_files(builder, group), i);
    }
    for (size_t i = 0; i < profile->groups.count; i++) {
        struct finding **finding = &by_root[root_of(builder->parents, i)];
        if (!(parts[i] > 0))
            continue;
        if (*finding == NULL)
            *finding =
                arena_copy(builder->arena, &(struct finding){profile, rule, .name = rule->name}, sizeof **finding);
        *VECTOR_PUSH(builder->arena, &(*finding)->blamed_groups, struct blamed_group) =
            (struct blamed_group){profile_group(profile, i), fmin(1, parts[i])};
    }
    add_unblamed(builder, parts, &firsts, by_root);
    for (size_t i = 0; i < profile->groups.count; i++)
        if (by_root[i] != NULL)
            add_if_significant(builder, by_root[i]);
}

/* Returns a flag for each call group of the profile, which is set if the group belongs to the finding. */
static const bool *mark_groups(const struct findings_builder *builder, const struct finding *finding)
{
    bool *marks = ARENA_NEW(&builder->profile->analysis->arena, bool, builder->profile->groups.count);
    for (size_t i = 0; i < finding->blamed_groups.count; i++)
        marks[blamed_groups_of(builder, finding)[i].group->index] = true;
    return marks;
}

/* Marks the findings of more general rules that `cause` explains, because they blame mostly the same calls. Fixing the
 * cause would save their time too. */
static void look_for_effects(struct findings_builder *builder, struct finding *cause)
{
    struct finding **findings = VECTOR_ITEMS(builder->arena, &builder->findings, struct finding *);
    const bool *is_blamed = mark_groups(builder, cause);
    double own = cause->seconds, whole = seconds_lost(builder, cause, NULL, true);
    for (size_t i = 0; i < builder->findings.count; i++) {
        struct finding *effect = findings[i];
        if (effect->rule <= cause->rule || effect->cause != NULL || own < 0.4 * effect->seconds ||
            3 * seconds_lost(builder, effect, is_blamed, false) < 2 * effect->seconds)
            continue;
        cause->seconds = fmax(cause->seconds, fmin(effect->seconds, whole));
        effect->seconds = fmin(effect->seconds, cause->seconds);
        effect->cause = cause;
    }
}

/* Sets the finding's time range, leaving out up to 1% of the lost time at each end. */
static void place_in_time(const struct findings_builder *builder, struct finding *finding)
{
    double slices[TIME_SLICES] = {0}, total = 0, width = builder->profile->seconds / TIME_SLICES;
    for (size_t i = 0; i < finding->blamed_groups.count; i++) {
        struct blamed_group blamed = blamed_groups_of(builder, finding)[i];
        for (size_t slice = 0; slice < TIME_SLICES; slice++) {
            double lost = blamed.part * blamed.group->by_slice[slice];
            slices[slice] += lost;
            total += lost;
        }
    }
    size_t first = 0, last = TIME_SLICES - 1;
    for (double spare = total / 100; first < last && slices[first] <= spare; first++)
        spare -= slices[first];
    for (double spare = total / 100; first < last && slices[last] <= spare; last--)
        spare -= slices[last];
    finding->from = fmax(width * (double)first, fmin(finding->usage.sums.first, builder->profile->seconds));
    finding->to = fmax(finding->from, fmin(width * (double)(last + 1), finding->usage.sums.last));
}

static int earlier_run_first(const void *left, const void *right)
{
    return compare_numbers((uint64_t)((const struct rank_run *)left)->first,
                           (uint64_t)((const struct rank_run *)right)->first);
}

static void collect_ranks(const struct findings_builder *builder, struct finding *finding)
{
    struct vector *ranks = &finding->ranks.runs;
    for (size_t i = 0; i < finding->blamed_groups.count; i++) {
        const struct call_group *group = blamed_groups_of(builder, finding)[i].group;
        int64_t busiest = group->usage.largest.rank;
        bool is_one = finding->rule->blames_one_rank;
        for (size_t run = 0; run < (is_one ? 1 : group->ranks.count); run++)
            *VECTOR_PUSH(builder->arena, ranks, struct rank_run) =
                is_one ? (struct rank_run){busiest, busiest}
                       : VECTOR_ITEMS(builder->arena, &group->ranks, struct rank_run)[run];
        finding->usage.ranks =
            (int64_t)larger((uint64_t)finding->usage.ranks, is_one ? 1 : (uint64_t)group->usage.ranks);
    }
    struct rank_run *runs = VECTOR_ITEMS(builder->arena, ranks, struct rank_run);
    sort_items(builder->arena, runs, ranks->count, sizeof *runs, earlier_run_first);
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
    finding->ranks.count = finding->usage.ranks = (int64_t)larger((uint64_t)finding->usage.ranks, count);
    if (finding->rule->blames_one_rank)
        finding->culprits = (struct rank_list){*ranks, finding->ranks.count, finding->worst->usage.largest.rank};
}

void finding_add_source(struct finding *finding, const rondo_source *source)
{
    enum { NAMED_LINES = 8 };
    struct arena *arena = &finding->profile->analysis->lasting;
    const rondo_source **sources = VECTOR_ITEMS(arena, &finding->sources, const rondo_source *);
    bool is_new = finding->sources.count < NAMED_LINES;
    for (size_t i = 0; i < finding->sources.count; i++)
        is_new &= strcmp(sources[i]->text, source->text) != 0;
    if (is_new)
        *VECTOR_PUSH(arena, &finding->sources, const rondo_source *) = source;
}

static void collect_lines_and_files(const struct findings_builder *builder, struct finding *finding,
                                    const struct call_group *group)
{
    finding_add_source(finding, group->source);
    for (size_t f = 0; f < group->file_count && finding->file_count < NAMED_FILES; f++) {
        size_t known = 0;
        while (known < finding->file_count && strcmp(finding->files[known], group->files[f]) != 0)
            known++;
        finding->files[known] = group->files[f];
        finding->file_count += known == finding->file_count;
    }
    usage_add_files(builder->arena, &finding->usage, &group->usage);
}

static int most_called_first(const void *left, const void *right)
{
    const struct function_count *a = left, *b = right;
    return compare_descending(a->calls, b->calls);
}

struct function_count *finding_count_of(struct finding *finding, const char *name, enum io_op op)
{
    struct arena *arena = &finding->profile->analysis->lasting;
    struct function_count *counts = VECTOR_ITEMS(arena, &finding->functions, struct function_count);
    for (size_t i = 0; i < finding->functions.count; i++)
        if (strcmp(counts[i].name, name) == 0)
            return &counts[i];
    struct function_count *added = VECTOR_PUSH(arena, &finding->functions, struct function_count);
    *added = (struct function_count){name, op, 0, 0};
    return added;
}

static void count_functions(const struct findings_builder *builder, struct finding *finding)
{
    finding_count_of(finding, finding->worst->facts->function->name, finding->worst->op);
    for (size_t i = 0; i < finding->blamed_groups.count; i++) {
        const struct call_group *group = blamed_groups_of(builder, finding)[i].group;
        struct function_count *count = finding_count_of(finding, group->facts->function->name, group->op);
        count->calls += group->usage.sums.calls;
        count->bytes += sums_bytes(&group->usage.sums);
    }
    sort_items(builder->arena, VECTOR_ITEMS(builder->arena, &finding->functions, struct function_count) + 1,
               finding->functions.count - 1, sizeof(struct function_count), most_called_first);
}

/* Returns the finding's file families, each once, with that of its worst group first. */
static const struct family **families_of(const struct findings_builder *builder, const struct finding *finding,
                                         size_t *count)
{
    struct arena *scratch = &builder->profile->analysis->arena;
    const struct family **families = arena_array(scratch, finding->blamed_groups.count, sizeof(void *));
    struct table seen = {0};
    *count = 0;
    for (size_t i = 0; i <= finding->blamed_groups.count; i++) {
        const struct family *family =
            (i == 0 ? finding->worst : blamed_groups_of(builder, finding)[i - 1].group)->family;
        if (table_get(scratch, &seen, family->index) == 0)
            families[(*count)++] = family;
        table_put(scratch, &seen, family->index, 1);
    }
    return families;
}

static void count_kept_files(const struct findings_builder *builder, struct finding *finding)
{
    const struct files *files = &builder->profile->files;
    const bool *is_blamed = mark_groups(builder, finding);
    for (size_t i = 0; i < files->all.words.count; i++) {
        const struct file *file = ITEM_OF(string_table_at(&files->all, i), struct file);
        size_t at = 0;
        while (at < file->groups.count && !is_blamed[VECTOR_ITEMS(builder->arena, &file->groups, uint32_t)[at]])
            at++;
        if (at == file->groups.count)
            continue;
        struct io_sums sums = sums_scaled(&file->usage.sums, file_count(file));
        finding->all_files += file_count(file);
        sums_add(&finding->on_files, &sums);
    }
}

/* The number of files is printed beside the pattern, so the pattern must cover all of them. */
static void describe_files(const struct findings_builder *builder, struct finding *finding)
{
    enum { NAMED_FAMILIES = 3 };
    size_t count;
    const struct family **families = families_of(builder, finding, &count);
    if (builder->profile->files.has_overflowed) {
        finding->all_files = usage_files(&finding->usage);
        for (size_t i = 0; i < count; i++)
            sums_add(&finding->on_files, &families[i]->usage.sums);
    } else {
        count_kept_files(builder, finding);
    }
    const char *text = "";
    for (size_t i = 0; i < smaller(count, NAMED_FAMILIES); i++) {
        const char *pattern = pattern_text(builder->arena, &families[i]->pattern);
        text = arena_printf(builder->arena, "%s%s%s", text, text[0] != '\0' && pattern[0] != '\0' ? ", " : "", pattern);
    }
    finding->pattern = finding->all_files == 1 && finding->file_count > 0 ? finding->files[0]
                       : count > NAMED_FAMILIES ? arena_printf(builder->arena, "%s and others", text)
                                                : text;
}

/* Returns the mean score of the five view rows that a call group falls in. */
static double likelihood_of(const struct findings_builder *builder, const struct call_group *worst)
{
    const struct io_profile *profile = builder->profile;
    const struct io_sums *sums = &worst->usage.sums;
    bool moves_data = (int)worst->op < DIRECTIONS;
    size_t peak = 0;
    for (size_t slice = 0; slice < TIME_SLICES; slice++)
        peak = worst->by_slice[slice] > worst->by_slice[peak] ? slice : peak;
    const struct usage *rows[VIEWS] = {
        &profile->times[TIME_RANGES - TIME_SLICES + peak],
        &profile->processes[group_of_rank(worst->usage.slowest.rank, profile->analysis->info->ranks, RANK_GROUPS)],
        &worst->family->usage, moves_data ? &profile->sizes[power_of(sums_mean_size(sums))] : &profile->without_data,
        moves_data ? &profile->bandwidths[power_of(sums_bandwidth(sums))] : &worst->usage};
    double sum = 0;
    for (enum view_id view = 0; view < VIEWS; view++)
        sum += view_score(&builder->diagnosis->views[view], rows[view]->ranks > 0 ? rows[view] : &worst->usage);
    return sum / VIEWS;
}

static void complete(const struct findings_builder *builder, struct finding *finding)
{
    finding->likelihood = likelihood_of(builder, finding->worst);
    place_in_time(builder, finding);
    collect_ranks(builder, finding);
    collect_lines_and_files(builder, finding, finding->worst);
    for (size_t i = 0; i < finding->blamed_groups.count; i++)
        collect_lines_and_files(builder, finding, blamed_groups_of(builder, finding)[i].group);
    count_functions(builder, finding);
    describe_files(builder, finding);
    finding->rule->describe(builder->arena, finding);
}

static int greatest_loss_first(const void *left, const void *right)
{
    double a = (*(struct finding *const *)left)->seconds, b = (*(struct finding *const *)right)->seconds;
    return compare_descending(a, b);
}

const rondo_source *finding_source(const struct finding *finding)
{
    return *VECTOR_ITEMS(&finding->profile->analysis->lasting, &finding->sources, const rondo_source *);
}

double score_of(const struct thresholds *thresholds, double share, double likelihood)
{
    double weight = share >= thresholds->full_share ? 1 : sqrt(share / thresholds->full_share);
    return weight * (1 + likelihood) / 2;
}

/* Keeps the scores in the same order as the lost times. */
static void score_findings(const struct diagnosis *diagnosis)
{
    double highest = 1;
    for (size_t i = 0; i < diagnosis->count; i++) {
        struct finding *finding = diagnosis->findings[i];
        finding->share = ratio_of(finding->seconds, diagnosis->profile->seconds);
        highest = finding->score = fmin(highest, score_of(&diagnosis->thresholds, finding->share, finding->likelihood));
    }
}

struct diagnosis diagnose(const struct io_profile *profile, const struct time_profile *times,
                          const struct thresholds *thresholds)
{
    struct arena *arena = &profile->analysis->lasting;
    struct diagnosis diagnosis = {profile, *thresholds, .times = times};
    struct findings_builder builder = {profile, &diagnosis, arena,
                                       .parents = ARENA_NEW(arena, size_t, profile->groups.count + 1)};
    for (enum view_id view = 0; view < VIEWS; view++)
        diagnosis.views[view] = view_build(profile, view);
    if (times == NULL)
        return diagnosis;
    for (const struct rule *rule = RULES; rule->name != NULL; rule++)
        apply(&builder, rule);
    struct finding **of_io = VECTOR_ITEMS(arena, &builder.findings, struct finding *);
    for (size_t i = 0; i < builder.findings.count; i++)
        if (of_io[i]->cause == NULL)
            look_for_effects(&builder, of_io[i]);
    for (size_t i = 0; i < builder.findings.count; i++)
        complete(&builder, of_io[i]);
    diagnosis.delays = delays_find(times);
    time_findings_add(&diagnosis, &builder.findings);
    diagnosis.count = builder.findings.count;
    diagnosis.findings = VECTOR_ITEMS(arena, &builder.findings, struct finding *);
    sort_items(arena, (void *)diagnosis.findings, diagnosis.count, sizeof(void *), greatest_loss_first);
    score_findings(&diagnosis);
    return diagnosis;
}
