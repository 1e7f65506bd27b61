#include "analyze/diagnose/io_profile.h"

#include "analyze/source/source_lines.h"

enum { MOST_GROUPS = 20000, MOST_RANK_RUNS = 1024, LARGE_TRANSFER = 1 << 20 };

/* A token's latest calls, which all belong to the same call group and view rows. Adding them there together is much
 * faster than adding each call. */
struct pending_calls {
    struct pending_calls *next; /* in the builder's list `held` */
    bool is_listed;
    struct call_group *group;
    struct file *file;
    size_t size, bandwidth, slice;
    struct io_sums sums;
    struct last_access last;
};

struct profile_builder {
    struct io_profile *profile;
    struct io_function *functions;  /* by function */
    struct pending_calls **pending; /* by token */
    struct pending_calls *held;
    struct table groups;
    struct thread_id caller;
    const struct overlap *overlap; /* NULL if the rank has one thread */
    struct call_group *outermost;  /* the group of the I/O call that is running */
    int outermost_depth;
};

static struct call_group *group_of(struct profile_builder *builder, const rondo_call *call, struct family *family,
                                   size_t size)
{
    struct io_profile *profile = builder->profile;
    struct analysis *analysis = profile->analysis;
    const rondo_source *source = source_lines_locate(analysis, call->site);
    uint64_t line = hash_bytes(source->text, strlen(source->text), call->function->index);
    uint64_t key = hash_pair(line, family->index * POWERS + size + 1);
    if (profile->groups.count >= MOST_GROUPS && table_get(&analysis->lasting, &builder->groups, key) == 0)
        key = hash_pair(line, size);
    uint64_t place = table_get(&analysis->lasting, &builder->groups, key);
    if (place != 0)
        return profile_group(profile, place - 1);
    struct call_group *group = ARENA_NEW(&analysis->lasting, struct call_group, 1);
    group->index = profile->groups.count;
    group->source = source;
    group->facts = facts_of(analysis, call);
    group->op = builder->functions[call->function->index].op;
    group->family = family;
    *VECTOR_PUSH(&analysis->lasting, &profile->groups, struct call_group *) = group;
    table_put(&analysis->lasting, &builder->groups, key, profile->groups.count);
    return group;
}

static void note_rank_and_file(struct arena *arena, struct call_group *group, const struct file *file, int64_t rank)
{
    struct rank_run *last = VECTOR_ITEMS(arena, &group->ranks, struct rank_run) + larger(group->ranks.count, 1) - 1;
    if (group->ranks.count > 0 && rank <= last->last + 1)
        last->last = rank;
    else if (group->ranks.count < MOST_RANK_RUNS)
        *VECTOR_PUSH(arena, &group->ranks, struct rank_run) = (struct rank_run){rank, rank};
    if (file->path == NULL || group->file_count == NAMED_FILES || group->usage.latest_file == file->hash)
        return;
    for (size_t i = 0; i < group->file_count; i++)
        if (strcmp(group->files[i], file->path) == 0)
            return;
    group->files[group->file_count++] = arena_string(arena, file->path, strlen(file->path));
}

static void note_group_in_file(struct io_profile *profile, struct file *file, const struct call_group *group)
{
    struct arena *arena = &profile->analysis->lasting;
    profile->files.has_overflowed |= profile->files.overflow.words.count > 0;
    if (profile->files.has_overflowed || group->usage.latest_file == file->hash)
        return;
    for (size_t i = 0; i < file->groups.count; i++)
        if (VECTOR_ITEMS(arena, &file->groups, uint32_t)[i] == group->index)
            return;
    *VECTOR_PUSH(arena, &file->groups, uint32_t) = (uint32_t)group->index;
}

static struct io_sums part_of(const struct io_sums *sums, double share)
{
    return (struct io_sums){sums->calls * share,
                            {sums->transfers[0] * share, sums->transfers[1] * share},
                            {sums->bytes[0] * share, sums->bytes[1] * share},
                            sums->seconds * share,
                            sums->transfer_seconds * share,
                            sums->first,
                            sums->last,
                            sums->thread_seconds * share};
}

/* Sets a bit, and returns whether it was clear. */
static bool set_bit(uint64_t *bits, size_t index)
{
    uint64_t bit = (uint64_t)1 << index % 64, old = bits[index / 64];
    bits[index / 64] |= bit;
    return (old & bit) == 0;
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
    for (size_t range = FIRST_SLICE + slice; range > 0; range = (range - 1) / 4)
        files_count_in(&profile->times[range], file, file->times == NULL || set_bit(file->times, range));
}

static void count_in_views(struct io_profile *profile, const struct pending_calls *pending, size_t rank_group)
{
    struct file *file = pending->file;
    files_count_in(&profile->processes[rank_group], file, file->rank_group != 1 + rank_group);
    file->rank_group = (uint16_t)(1 + rank_group);
    if ((int)pending->group->op >= DIRECTIONS) {
        files_count_in(&profile->without_data, file, set_bit(&file->sizes, POWERS));
        return;
    }
    files_count_in(&profile->sizes[pending->size], file, set_bit(&file->sizes, pending->size));
    files_count_in(&profile->bandwidths[pending->bandwidth], file, set_bit(&file->bandwidths, pending->bandwidth));
}

void heat_map_add(const struct io_profile *profile, int64_t rank, const struct io_sums *sums)
{
    size_t columns = profile->heat_columns, last = part_holding(sums->last, profile->seconds, columns);
    struct heat *row =
        &profile->heat[group_of_rank(rank, profile->analysis->info->ranks, profile->heat_rows) * columns];
    for (size_t column = part_holding(sums->first, profile->seconds, columns); column <= last; column++) {
        double share = sums_share_in(sums, profile->seconds, columns, column);
        row[column].seconds += sums->seconds * share;
        for (int direction = 0; direction < DIRECTIONS; direction++)
            row[column].bytes[direction] += sums->bytes[direction] * share;
    }
}

static void spread_in_time(struct profile_builder *builder, const struct pending_calls *pending)
{
    struct io_profile *profile = builder->profile;
    const struct io_sums *sums = &pending->sums;
    size_t last = part_holding(sums->last, profile->seconds, TIME_SLICES);
    for (size_t slice = pending->slice; slice <= last; slice++) {
        struct io_sums part = part_of(sums, sums_share_in(sums, profile->seconds, TIME_SLICES, slice));
        count_in_time(profile, pending->file, slice);
        pending->group->by_slice[slice] += (float)part.seconds;
        for (size_t range = TIME_RANGES - TIME_SLICES + slice; range > 0; range = (range - 1) / 4)
            usage_add(&profile->analysis->lasting, &profile->times[range], &part, builder->caller, pending->file->hash);
    }
    if (profile->heat_rows > 0)
        heat_map_add(profile, builder->caller.rank, sums);
}

static void flush(struct profile_builder *builder, struct pending_calls *pending)
{
    struct io_profile *profile = builder->profile;
    struct arena *arena = &profile->analysis->lasting;
    struct call_group *group = pending->group;
    const struct io_sums *sums = &pending->sums;
    int64_t rank = builder->caller.rank, ranks = profile->analysis->info->ranks;
    if (sums->calls == 0)
        return;
    bool moves_data = (int)group->op < DIRECTIONS;
    note_rank_and_file(arena, group, pending->file, rank);
    note_group_in_file(profile, pending->file, group);
    struct usage *rows[] = {
        &group->usage, &profile->times[0], &profile->processes[group_of_rank(rank, ranks, RANK_GROUPS)],
        moves_data ? &profile->sizes[pending->size] : &profile->without_data, &profile->bandwidths[pending->bandwidth]};
    for (size_t i = 0; i < COUNT_OF(rows) - !moves_data; i++)
        usage_add(arena, rows[i], sums, builder->caller, pending->file->hash);
    count_in_views(profile, pending, group_of_rank(rank, ranks, RANK_GROUPS));
    double *band = &group->by_band[group_of_rank(rank, ranks, RANK_BANDS)];
    *band = fmax(*band, group->usage.latest.seconds);
    profile->rank_seconds[rank] = fmax(profile->rank_seconds[rank], profile->times[0].latest.seconds);
    if (moves_data && pending->size >= power_of(LARGE_TRANSFER))
        sums_add(&profile->large[group->op], sums);
    files_add_calls(&profile->files, pending->file, group->op, sums, builder->caller);
    spread_in_time(builder, pending);
    pending->sums = (struct io_sums){0};
}

static void flush_all(struct profile_builder *builder)
{
    for (; builder->held != NULL; builder->held = builder->held->next) {
        flush(builder, builder->held);
        builder->held->is_listed = false;
        builder->held->file = NULL;
    }
}

ALWAYS_INLINE double share_of(const struct profile_builder *builder, const rondo_event *event, size_t set)
{
    return LIKELY(builder->overlap == NULL) ? event->seconds
                                            : overlap_share(builder->overlap, set, event->start, event->seconds);
}

static struct io_sums sums_of(const rondo_event *event, enum io_op op, double share)
{
    struct io_sums sums = {1, .seconds = share, .first = event->start, .last = event->start + event->seconds,
                           .thread_seconds = event->seconds};
    if ((int)op < DIRECTIONS) {
        sums.transfers[op] = 1;
        sums.bytes[op] = (double)event->bytes;
        sums.transfer_seconds = share;
    }
    return sums;
}

static void note_dataset(struct profile_builder *builder, const rondo_event *event, const struct file *file,
                         const struct io_sums *sums)
{
    struct call_group *group = builder->outermost;
    struct touched_chunks touched;
    struct dataset *dataset = datasets_note(&builder->profile->datasets, event, file, &touched);
    usage_add(&builder->profile->analysis->lasting, &dataset->usage, sums, builder->caller, file->hash);
    group->access.chunk_bytes += touched.bytes;
    group->access.chunks += touched.count;
    if (group->dataset == NULL || touched.bytes - (double)event->bytes > group->excess_bytes) {
        group->dataset = dataset;
        group->excess_bytes = touched.bytes - (double)event->bytes;
    }
}

static void add_outermost(struct profile_builder *builder, const rondo_event *event, struct pending_calls *pending,
                          struct file *file, double share)
{
    const rondo_call *call = event->call;
    const struct io_function *info = &builder->functions[call->function->index];
    struct io_sums sums = sums_of(event, info->op, share);
    size_t size = power_of(sums_bytes(&sums)), bandwidth = power_of(sums_bandwidth(&sums));
    size_t slice = part_holding(event->start, builder->profile->seconds, TIME_SLICES);
    if (file != pending->file || size != pending->size || bandwidth != pending->bandwidth || slice != pending->slice) {
        flush(builder, pending);
        if (pending->group == NULL || pending->group->family != file->family || size != pending->size)
            pending->group = group_of(builder, call, file->family, size);
        pending->file = file;
        pending->size = size;
        pending->bandwidth = bandwidth;
        pending->slice = slice;
        if (!pending->is_listed) {
            pending->is_listed = true;
            pending->next = builder->held;
            builder->held = pending;
        }
    }
    sums_add(&pending->sums, &sums);
    file->family->opens += info->is_open && !call->failed;
    builder->outermost = pending->group;
    builder->outermost_depth = call->depth;
    if (event->dataset != NULL && (int)info->op < DIRECTIONS)
        note_dataset(builder, event, file, &sums);
}

static void add_to_layer(struct profile_builder *builder, const rondo_event *event)
{
    struct analysis *analysis = builder->profile->analysis;
    enum layer layer = facts_of(analysis, event->call)->layer, above = LAYERS;
    if (event->parent != NULL && analysis_admits(analysis, event->parent->call))
        above = facts_of(analysis, event->parent->call)->layer;
    if (layer >= LAYER_REGION || layer == above)
        return;
    struct layer_time *time = &builder->profile->layers[layer];
    time->calls++;
    time->bytes += (double)event->bytes;
    double share = share_of(builder, event, layer);
    time->seconds[builder->functions[event->call->function->index].op] += share;
    time->own_seconds += share;
    if (above < LAYER_REGION)
        builder->profile->layers[above].own_seconds -= share_of(builder, event, above);
}

static void note_layers(struct access_pattern *access, const struct analysis *analysis, const rondo_event *event,
                        double share)
{
    enum layer layer = facts_of(analysis, event->call)->layer;
    enum layer above = event->parent == NULL ? LAYERS : facts_of(analysis, event->parent->call)->layer;
    if (above == LAYER_MPIIO)
        access->seconds_beneath_mpiio += layer_is_libc(layer) ? share : 0;
    else if (layer_is_mpi(layer) && above != LAYER_MPI)
        *(layer == LAYER_MPI ? &access->mpi_seconds : &access->mpiio_seconds) += share;
}

static void add_event(struct profile_builder *builder, const rondo_event *event)
{
    struct analysis *analysis = builder->profile->analysis;
    const rondo_call *call = event->call;
    if (call->thread != builder->caller.thread) {
        flush_all(builder);
        builder->caller.thread = call->thread;
    }
    if (call->depth <= builder->outermost_depth)
        builder->outermost = NULL;
    if (!analysis_admits(analysis, call))
        return;
    add_to_layer(builder, event);
    if ((event->classes & RONDO_IO) == 0) {
        if (builder->outermost != NULL)
            note_layers(&builder->outermost->access, analysis, event, share_of(builder, event, OVERLAP_ALL_IO));
        return;
    }
    struct pending_calls **pending = &builder->pending[call->token];
    if (UNLIKELY(*pending == NULL))
        *pending = ARENA_NEW(&analysis->lasting, struct pending_calls, 1);
    struct file *file = files_find(&builder->profile->files, call->file, call->token);
    double share = share_of(builder, event, OVERLAP_ALL_IO);
    if (builder->outermost == NULL)
        add_outermost(builder, event, *pending, file, share);
    note_layers(&builder->outermost->access, analysis, event, share);
    access_pattern_add(&builder->outermost->access, analysis, event, share, &builder->functions[call->function->index],
                       file, &(*pending)->last);
}

static void note_stop(const rondo_stop *stop, void *profile)
{
    ((struct io_profile *)profile)->lacks_ranks |= stop->is_missing;
}

struct io_profile *io_profile_build(struct analysis *analysis, size_t heat_rows, size_t heat_columns)
{
    struct arena *arena = &analysis->lasting;
    size_t functions = rondo_function_count(analysis->trace);
    struct io_profile *profile = ARENA_NEW(arena, struct io_profile, 1);
    profile->analysis = analysis;
    profile->seconds = analysis->info->seconds;
    profile->rank_seconds = ARENA_NEW(arena, double, (size_t)analysis->info->ranks);
    profile->heat_rows = heat_columns == 0 ? 0 : smaller(heat_rows, (uint64_t)analysis->info->ranks);
    profile->heat_columns = heat_columns;
    profile->heat = arena_array(arena, profile->heat_rows + 1, larger(heat_columns, 1) * sizeof *profile->heat);
    files_open(&profile->files, analysis);
    datasets_open(&profile->datasets, analysis);
    struct profile_builder builder = {profile, ARENA_NEW(arena, struct io_function, functions),
                                      .pending =
                                          arena_array(arena, rondo_index_count(analysis->trace), sizeof(void *))};
    for (size_t i = 0; i < functions; i++)
        builder.functions[i] = io_function_of(&analysis->facts[i]);
    source_lines_prepare(analysis);
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank); profile->ranks++) {
        if (analysis->info->is_partial)
            rondo_cursor_stops(analysis->cursor, rank, note_stop, profile);
        builder.overlap = overlap_scan(analysis, rank);
        struct events *events = events_open(analysis, rank, NEEDS_STARTS);
        builder.caller = (struct thread_id){rank, 0};
        builder.outermost = NULL;
        files_begin_rank(&profile->files);
        for (const rondo_event *event; (event = events_step(events)) != NULL;)
            add_event(&builder, event);
        flush_all(&builder);
    }
    profile->times[0].slowest.seconds = fmin(profile->times[0].slowest.seconds, longest_possible(analysis->info));
    return profile;
}
