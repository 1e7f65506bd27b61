#include "analyze/diagnose/profile_rows.h"

#include "base/sort.h"

enum { MOST_RANK_RUNS = 1024 };

static bool is_latest(const struct usage *usage, const struct file *file)
{
    return file->hash != 0 && usage->latest_file == file->hash;
}

static void name_file_in_group(struct arena *arena, struct call_group *group, const struct file *file)
{
    if (file->path == NULL || group->file_count == NAMED_FILES || is_latest(&group->usage, file))
        return;
    for (size_t i = 0; i < group->file_count; i++)
        if (strcmp(group->files[i], file->path) == 0)
            return;
    group->files[group->file_count++] = arena_string(arena, file->path, strlen(file->path));
}

static void note_group_in_file(struct io_profile *profile, struct file *file, struct call_group *group)
{
    struct arena *arena = &profile->analysis->lasting;
    profile->files.has_overflowed |= profile->files.overflow.words.count > 0;
    if (file->path == NULL || (profile->files.has_overflowed && file->hash != 0) || is_latest(&group->usage, file))
        return;
    for (size_t i = 0; i < file->groups.count; i++)
        if (VECTOR_ITEMS(arena, &file->groups, uint32_t)[i] == group->index)
            return;
    *VECTOR_PUSH(arena, &file->groups, uint32_t) = (uint32_t)group->index;
    group->usage.like_files += file->hash == 0 ? file_count(file) : 0;
}

/* Sets a bit, and returns whether it was clear. */
static bool set_bit(uint64_t *bits, size_t index)
{
    uint64_t bit = (uint64_t)1 << index % 64, old = bits[index / 64];
    bits[index / 64] |= bit;
    return (old & bit) == 0;
}

/* Returns how many of the files that one stands for were used in some slices, if its rounds were equally long. */
static double files_in_slices(const struct io_profile *profile, const struct file *file, size_t first, size_t count)
{
    double width = profile->seconds / TIME_SLICES;
    double seconds = fmin(file->to, width * (double)(first + count)) - fmax(file->from, width * (double)first);
    double rounds = file->to > file->from ? round((double)file->rounds * seconds / (file->to - file->from)) : INFINITY;
    return (double)file->ranks * fmin(fmax(rounds, 1), (double)file->rounds);
}

/* Counts a file in the time ranges around a slice. In a job with many files, most are used in only one slice, so the
 * bitmap is allocated only for a second. */
static void count_in_time(struct io_profile *profile, struct file *file, size_t slice)
{
    enum { FIRST_SLICE = TIME_RANGES - TIME_SLICES };
    if (file->first_slice == 1 + slice && !file->is_of_overflow)
        return;
    if (file->first_slice == 0) {
        file->first_slice = (uint16_t)(1 + slice);
    } else if (file->times == NULL && !file->is_of_overflow) {
        file->times = ARENA_NEW(&profile->analysis->lasting, uint64_t, TIME_RANGES / 64 + 1);
        for (size_t range = FIRST_SLICE + file->first_slice - 1U; range > 0; range = (range - 1) / 4)
            set_bit(file->times, range);
    }
    for (size_t range = FIRST_SLICE + slice, slices = 1; range > 0; range = (range - 1) / 4, slices *= 4)
        if (file->times == NULL || set_bit(file->times, range))
            files_count_in(&profile->times[range], file,
                           files_in_slices(profile, file, slice - slice % slices, slices));
}

static void count_in_views(struct io_profile *profile, const struct row_keys *keys)
{
    struct file *file = keys->file;
    if ((int)keys->group->op >= DIRECTIONS) {
        files_count_in(&profile->without_data, file, set_bit(&file->sizes, POWERS) * file_count(file));
        return;
    }
    files_count_in(&profile->sizes[keys->size], file, set_bit(&file->sizes, keys->size) * file_count(file));
    files_count_in(&profile->bandwidths[keys->bandwidth], file,
                   set_bit(&file->bandwidths, keys->bandwidth) * file_count(file));
}

static void list_group_and_file(struct rows *rows, const struct row_keys *keys)
{
    struct arena *arena = &rows->profile->analysis->lasting;
    if (keys->group->usage.ranks == 0 || keys->group->usage.latest.rank != rows->callers.rank)
        *VECTOR_PUSH(arena, &rows->groups, struct call_group *) = keys->group;
    if (keys->file->listed_rank != rows->callers.rank + 1)
        *VECTOR_PUSH(arena, &rows->files, struct file *) = keys->file;
    keys->file->listed_rank = rows->callers.rank + 1;
}

void rows_add(struct rows *rows, const struct row_keys *keys, const struct io_sums *sums)
{
    struct io_profile *profile = rows->profile;
    struct arena *arena = &profile->analysis->lasting;
    struct call_group *group = keys->group;
    bool moves_data = (int)group->op < DIRECTIONS;
    list_group_and_file(rows, keys);
    name_file_in_group(arena, group, keys->file);
    note_group_in_file(profile, keys->file, group);
    struct usage *usages[] = {&group->usage, &profile->times[0],
                              moves_data ? &profile->sizes[keys->size] : &profile->without_data,
                              &profile->bandwidths[keys->bandwidth]};
    for (size_t i = 0; i < COUNT_OF(usages) - !moves_data; i++)
        usage_add(arena, usages[i], sums, rows->callers, keys->file->hash);
    usage_add(arena, &rows->own, sums, (struct callers){0, 1, rows->callers.thread}, 0);
    count_in_views(profile, keys);
    if (moves_data && keys->size >= power_of(LARGE_TRANSFER)) {
        struct io_sums all = sums_scaled(sums, (double)rows->callers.count);
        sums_add(&profile->large[group->op], &all);
    }
    files_add_calls(&profile->files, keys->file, group->op, sums, rows->callers);
}

void heat_map_add(const struct io_profile *profile, const struct io_sums *sums)
{
    size_t columns = profile->heat_columns, last = part_holding(sums->last, profile->seconds, columns);
    struct heat *row = &profile->heat[profile->heat_rows * columns];
    for (size_t column = part_holding(sums->first, profile->seconds, columns); column <= last; column++) {
        double share = sums_share_in(sums, profile->seconds, columns, column);
        row[column].seconds += sums->seconds * share;
        for (int direction = 0; direction < DIRECTIONS; direction++)
            row[column].bytes[direction] += sums->bytes[direction] * share;
    }
}

void rows_add_in_time(struct rows *rows, const struct row_keys *keys, const struct io_sums *sums)
{
    struct io_profile *profile = rows->profile;
    size_t last = part_holding(sums->last, profile->seconds, TIME_SLICES);
    for (size_t slice = part_holding(sums->first, profile->seconds, TIME_SLICES); slice <= last; slice++) {
        struct io_sums part = sums_scaled(sums, sums_share_in(sums, profile->seconds, TIME_SLICES, slice));
        count_in_time(profile, keys->file, slice);
        keys->group->by_slice[slice] += (float)(part.seconds * (double)rows->callers.count);
        for (size_t range = TIME_RANGES - TIME_SLICES + slice; range > 0; range = (range - 1) / 4)
            usage_add(&profile->analysis->lasting, &profile->times[range], &part, rows->callers, keys->file->hash);
    }
    if (profile->heat_rows > 0)
        heat_map_add(profile, sums);
}

/* Those of some like ranks that lie in one group of ranks. */
struct ranks_in_group {
    size_t group, end;
    struct callers callers;
};

/* Splits the job's ranks into `groups`, and moves to the next that has any of these. Start with zeros. */
static bool next_group(const struct io_profile *profile, struct like_ranks ranks, size_t groups,
                       struct ranks_in_group *in)
{
    int64_t all = profile->analysis->info->ranks;
    size_t first = in->end;
    if (first == ranks.count)
        return false;
    in->group = group_of_rank(ranks.ranks[first], all, groups);
    int64_t next = first_rank_of(in->group + 1, all, groups);
    in->end = FIRST_INDEX_WHERE(i, first + 1, ranks.count, ranks.ranks[i] >= next);
    in->callers = (struct callers){ranks.ranks[in->end - 1], (int64_t)(in->end - first), 0};
    return true;
}

void heat_map_end_ranks(const struct io_profile *profile, struct like_ranks ranks)
{
    size_t columns = profile->heat_columns;
    struct heat *own = &profile->heat[profile->heat_rows * columns];
    for (struct ranks_in_group in = {0};
         profile->heat_rows > 0 && next_group(profile, ranks, profile->heat_rows, &in);) {
        struct heat *row = &profile->heat[in.group * columns];
        for (size_t column = 0; column < columns; column++) {
            row[column].seconds += own[column].seconds * (double)in.callers.count;
            for (int direction = 0; direction < DIRECTIONS; direction++)
                row[column].bytes[direction] += own[column].bytes[direction] * (double)in.callers.count;
        }
    }
    memset(own, 0, columns * sizeof *own);
}

/* Returns whether a file is new to a group of ranks. Most files are used in only one. */
static bool enters_rank_group(struct arena *arena, struct file *file, size_t group)
{
    if (file->first_group == 0 || file->is_of_overflow || file->ranks > 1) {
        file->first_group = (uint16_t)(1 + group);
        return true;
    }
    if (file->first_group == 1 + group)
        return false;
    if (file->rank_groups == NULL)
        file->rank_groups = ARENA_NEW(arena, uint64_t, RANK_GROUPS / 64);
    return set_bit(file->rank_groups, group);
}

static void add_to_processes(struct rows *rows, const struct ranks_in_group *in)
{
    struct arena *arena = &rows->profile->analysis->lasting;
    struct usage *usage = &rows->profile->processes[in->group];
    usage_add_ranks(usage, &rows->own, in->callers);
    for (size_t i = 0; i < rows->files.count; i++) {
        struct file *file = VECTOR_ITEMS(arena, &rows->files, struct file *)[i];
        if (!enters_rank_group(arena, file, in->group))
            continue;
        usage_add_file(arena, usage, file->hash);
        files_count_in(usage, file, (double)file->rounds * (file->ranks > 1 ? (double)in->callers.count : 1));
    }
}

static void add_rank_run(struct arena *arena, struct call_group *group, int64_t rank)
{
    struct rank_run *last = VECTOR_ITEMS(arena, &group->ranks, struct rank_run) + larger(group->ranks.count, 1) - 1;
    if (group->ranks.count > 0 && rank <= last->last + 1)
        last->last = rank;
    else if (group->ranks.count < MOST_RANK_RUNS)
        *VECTOR_PUSH(arena, &group->ranks, struct rank_run) = (struct rank_run){rank, rank};
}

void rows_end_ranks(struct rows *rows, struct like_ranks ranks)
{
    struct io_profile *profile = rows->profile;
    struct arena *arena = &profile->analysis->lasting;
    struct call_group **groups = VECTOR_ITEMS(arena, &rows->groups, struct call_group *);
    rows->is_out_of_order |= ranks.count > 1 || ranks.ranks[0] < rows->last_rank;
    rows->last_rank = ranks.ranks[0];
    if (rows->own.ranks == 0)
        return;
    for (size_t i = 0; i < ranks.count; i++)
        profile->rank_seconds[ranks.ranks[i]] = rows->own.latest.seconds;
    for (struct ranks_in_group in = {0}; next_group(profile, ranks, RANK_GROUPS, &in);)
        add_to_processes(rows, &in);
    for (struct ranks_in_group in = {0}; next_group(profile, ranks, RANK_BANDS, &in);)
        for (size_t i = 0; i < rows->groups.count; i++)
            groups[i]->by_band[in.group] = fmax(groups[i]->by_band[in.group], groups[i]->usage.latest.seconds);
    for (size_t i = 0; i < rows->groups.count; i++)
        if (rows->is_out_of_order)
            *VECTOR_PUSH(arena, &groups[i]->rank_sets, struct like_ranks) = ranks;
        else
            add_rank_run(arena, groups[i], ranks.ranks[0]);
    heat_map_end_ranks(profile, ranks);
    rows->own = (struct usage){0};
    rows->groups.count = rows->files.count = 0;
}

/* `marks` has an item for each rank. They are all false before and after. */
static void sort_ranks_of(struct arena *arena, struct call_group *group, bool *marks, size_t ranks)
{
    const struct rank_run *runs = VECTOR_ITEMS(arena, &group->ranks, struct rank_run);
    const struct like_ranks *sets = VECTOR_ITEMS(arena, &group->rank_sets, struct like_ranks);
    for (const struct rank_run *run = runs; run < runs + group->ranks.count; run++)
        memset(marks + run->first, true, (size_t)(run->last - run->first) + 1);
    for (const struct like_ranks *set = sets; set < sets + group->rank_sets.count; set++)
        for (size_t i = 0; i < set->count; i++)
            marks[set->ranks[i]] = true;
    group->ranks.count = group->rank_sets.count = 0;
    for (bool *mark = marks; (mark = memchr(mark, true, ranks - (size_t)(mark - marks))) != NULL; *mark = false)
        add_rank_run(arena, group, mark - marks);
}

void rows_finish(struct rows *rows)
{
    struct analysis *analysis = rows->profile->analysis;
    size_t ranks = (size_t)analysis->info->ranks;
    bool *marks = rows->is_out_of_order ? ARENA_NEW(&analysis->arena, bool, ranks) : NULL;
    for (size_t i = 0; marks != NULL && i < rows->profile->groups.count; i++)
        if (profile_group(rows->profile, i)->rank_sets.count > 0)
            sort_ranks_of(&analysis->lasting, profile_group(rows->profile, i), marks, ranks);
}
