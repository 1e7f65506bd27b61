/* The pass that builds the profile. It finds the rows that calls belong to, and profile_rows.c adds them there. */
#include "analyze/diagnose/profile_rows.h"
#include "analyze/source/source_lines.h"
#include "model/events/hdf5_final_names.h"

enum { MOST_GROUPS = 20000 };

/* A token's latest single calls, which all belong to the same rows. Adding them there together is much faster than
 * adding each call. */
struct pending_calls {
    struct pending_calls *next; /* in the builder's list `held` */
    bool is_listed;
    struct row_keys keys;
    size_t slice;
    struct io_sums sums;
    struct last_access last;
};

struct profile_builder {
    struct io_profile *profile;
    struct rows rows;
    struct io_function *functions;  /* by function */
    struct pending_calls **pending; /* by token */
    struct pending_calls *held;
    struct table groups;
    struct running_calls stack;
    struct final_names *final_names;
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

static void flush(struct profile_builder *builder, struct pending_calls *pending)
{
    if (pending->sums.calls == 0)
        return;
    rows_add(&builder->rows, &pending->keys, &pending->sums);
    rows_add_in_time(&builder->rows, &pending->keys, &pending->sums);
    pending->sums = (struct io_sums){0};
}

static void flush_all(struct profile_builder *builder)
{
    for (; builder->held != NULL; builder->held = builder->held->next) {
        flush(builder, builder->held);
        builder->held->is_listed = false;
        builder->held->keys.file = NULL;
    }
}

/* Returns the seconds of some calls on one rank. */
ALWAYS_INLINE double share_of(const struct profile_builder *builder, const struct like_calls *calls, size_t set)
{
    return LIKELY(builder->overlap == NULL) ? calls->seconds * (double)calls->count
                                            : overlap_share(builder->overlap, set, calls);
}

static struct io_sums sums_of(const struct like_calls *calls, enum io_op op, double share)
{
    double count = (double)calls->count;
    struct io_sums sums = {count, .seconds = share, .first = calls->start, .last = like_calls_end(calls),
                           .thread_seconds = calls->seconds * count};
    if ((int)op < DIRECTIONS) {
        sums.transfers[op] = count;
        sums.bytes[op] = (double)calls->bytes * count;
        sums.transfer_seconds = share;
    }
    return sums;
}

static const char *dataset_of(const struct profile_builder *builder, const rondo_call *call)
{
    int param = facts_of(builder->profile->analysis, call)->dataset;
    return (int)builder->functions[call->function->index].op < DIRECTIONS ? text_of(call, param) : NULL;
}

static void add_to_dataset(struct profile_builder *builder, const struct like_calls *calls, const struct file *file,
                           const struct io_sums *sums)
{
    struct call_group *group = builder->outermost;
    const char *name = final_name_of(builder->final_names, calls->call->file, dataset_of(builder, calls->call));
    struct touched_chunks touched;
    memcpy(&touched, &calls->notes[NOTE_BYTES], sizeof touched);
    struct dataset *dataset = datasets_add(&builder->profile->datasets, name, calls, file, touched);
    usage_add(&builder->profile->analysis->lasting, &dataset->usage, sums, builder->rows.callers, file->hash);
    group->access.chunk_bytes += touched.bytes * (double)like_calls_total(calls);
    group->access.chunks += touched.count * (double)like_calls_total(calls);
    if (group->dataset == NULL || touched.bytes - (double)calls->bytes > group->excess_bytes) {
        group->dataset = dataset;
        group->excess_bytes = touched.bytes - (double)calls->bytes;
    }
}

struct spread {
    struct rows *rows;
    const struct row_keys *keys;
    const struct io_sums *sums;
};

static void add_span(struct time_span span, void *data)
{
    const struct spread *spread = data;
    struct io_sums part = sums_scaled(spread->sums, span.share);
    part.first = span.from;
    part.last = span.to;
    rows_add_in_time(spread->rows, spread->keys, &part);
}

static void add_outermost(struct profile_builder *builder, const struct like_calls *calls, struct file *file,
                          double share)
{
    const rondo_call *call = calls->call;
    const struct io_function *info = &builder->functions[call->function->index];
    struct pending_calls *pending = builder->pending[call->token];
    struct row_keys *keys = &pending->keys;
    struct io_sums sums = sums_of(calls, info->op, share);
    size_t size = power_of((int)info->op < DIRECTIONS ? (double)calls->bytes : 0);
    size_t bandwidth = power_of(sums_bandwidth(&sums));
    size_t slice = part_holding(calls->start, builder->profile->seconds, TIME_SLICES);
    if (file != keys->file || size != keys->size || bandwidth != keys->bandwidth || slice != pending->slice) {
        flush(builder, pending);
        if (keys->group == NULL || keys->group->family != file->family || size != keys->size)
            keys->group = group_of(builder, call, file->family, size);
        *keys = (struct row_keys){keys->group, file, size, bandwidth};
        pending->slice = slice;
        if (!pending->is_listed) {
            pending->is_listed = true;
            pending->next = builder->held;
            builder->held = pending;
        }
    }
    double resolution = builder->profile->seconds / TIME_SLICES;
    if (LIKELY(calls->loops == NULL) || sums.last - sums.first <= resolution) {
        sums_add(&pending->sums, &sums);
    } else {
        rows_add(&builder->rows, keys, &sums);
        like_calls_visit_spans(calls, resolution, add_span, &(struct spread){&builder->rows, keys, &sums});
    }
    file->family->opens += info->is_open && !call->failed ? (double)like_calls_total(calls) : 0;
    builder->outermost = keys->group;
    builder->outermost_depth = call->depth;
    if (dataset_of(builder, call) != NULL)
        add_to_dataset(builder, calls, file, &sums);
}

static void add_to_layer(struct profile_builder *builder, const struct like_calls *calls, struct call_nesting nesting)
{
    enum layer layer = nesting.layer, above = nesting.is_parent_admitted ? nesting.parent_layer : LAYERS;
    if (layer >= LAYER_REGION || layer == above)
        return;
    struct layer_time *time = &builder->profile->layers[layer];
    double ranks = (double)calls->ranks.count, share = share_of(builder, calls, layer) * ranks;
    time->calls += (double)like_calls_total(calls);
    time->bytes += (double)calls->bytes * (double)like_calls_total(calls);
    time->seconds[builder->functions[calls->call->function->index].op] += share;
    time->own_seconds += share;
    if (above < LAYER_REGION)
        builder->profile->layers[above].own_seconds -= share_of(builder, calls, above) * ranks;
}

static void note_layers(struct access_pattern *access, struct call_nesting nesting, double seconds)
{
    if (nesting.parent_layer == LAYER_MPIIO)
        access->seconds_beneath_mpiio += layer_is_libc(nesting.layer) ? seconds : 0;
    else if (layer_is_mpi(nesting.layer) && nesting.parent_layer != LAYER_MPI)
        *(nesting.layer == LAYER_MPI ? &access->mpi_seconds : &access->mpiio_seconds) += seconds;
}

static void add(const struct like_calls *calls, void *data)
{
    struct profile_builder *builder = data;
    const rondo_call *call = calls->call;
    const struct facts *facts = facts_of(builder->profile->analysis, call);
    struct call_nesting nesting = nesting_in(calls->notes[NOTE_NESTING]);
    if (call->thread != builder->rows.callers.thread)
        flush_all(builder);
    builder->rows.callers =
        (struct callers){calls->ranks.ranks[calls->ranks.count - 1], (int64_t)calls->ranks.count, call->thread};
    if (call->depth <= builder->outermost_depth)
        builder->outermost = NULL;
    if (!nesting.is_admitted)
        return;
    add_to_layer(builder, calls, nesting);
    double ranks = (double)calls->ranks.count;
    if ((facts->classes & RONDO_IO) == 0) {
        if (builder->outermost != NULL)
            note_layers(&builder->outermost->access, nesting, share_of(builder, calls, OVERLAP_ALL_IO) * ranks);
        return;
    }
    struct file *file = calls->found;
    files_take_together(file, calls);
    double share = share_of(builder, calls, OVERLAP_ALL_IO);
    if (builder->outermost == NULL)
        add_outermost(builder, calls, file, share);
    note_layers(&builder->outermost->access, nesting, share * ranks);
    access_pattern_add(&builder->outermost->access, facts, calls, share * ranks,
                       &builder->functions[call->function->index], file);
}

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    struct profile_builder *builder = data;
    struct analysis *analysis = builder->profile->analysis;
    const rondo_call *call = calls->call;
    calls->notes[NOTE_NESTING] = running_calls_follow(&builder->stack, analysis, call);
    if (!nesting_in(calls->notes[NOTE_NESTING]).is_admitted || (facts_of(analysis, call)->classes & RONDO_IO) == 0)
        return true;
    struct pending_calls **pending = &builder->pending[call->token];
    if (UNLIKELY(*pending == NULL))
        *pending = ARENA_NEW(&analysis->lasting, struct pending_calls, 1);
    calls->found = files_find(&builder->profile->files, call->file, call->token);
    access_pattern_follow(visit, analysis, calls, &builder->functions[call->function->index], calls->found,
                          &(*pending)->last);
    if (dataset_of(builder, call) != NULL) {
        struct touched_chunks touched = datasets_follow(&builder->profile->datasets, visit, calls);
        memcpy(&calls->notes[NOTE_BYTES], &touched, sizeof touched);
    }
    return true;
}

static void note_stop(const rondo_stop *stop, void *profile)
{
    ((struct io_profile *)profile)->lacks_ranks |= stop->is_missing;
}

static void begin(int64_t rank, void *data)
{
    struct profile_builder *builder = data;
    struct analysis *analysis = builder->profile->analysis;
    arena_reset(&analysis->arena);
    if (analysis->info->is_partial)
        rondo_cursor_stops(analysis->cursor, rank, note_stop, builder->profile);
    analysis_check_cursor(analysis, analysis->cursor);
    builder->overlap = overlap_scan(analysis, rank);
    builder->final_names = final_names_scan(analysis, rank);
    builder->stack = (struct running_calls){0};
    builder->outermost = NULL;
    files_begin_rank(&builder->profile->files);
}

static void end(struct like_ranks ranks, void *data)
{
    struct profile_builder *builder = data;
    flush_all(builder);
    rows_end_ranks(&builder->rows, ranks);
    builder->profile->ranks += (int64_t)ranks.count;
}

static struct visit_needs needs_of(struct profile_builder *builder, enum file_grouping files)
{
    struct analysis *analysis = builder->profile->analysis;
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *params = params_of_files(analysis), *drifting = ARENA_NEW(&analysis->lasting, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct facts *facts = &analysis->facts[i];
        builder->functions[i] = io_function_of(facts);
        params[i] |= facts->is_admitted ? access_pattern_params(&builder->functions[i], facts) : 0;
        if (facts->is_admitted && facts->dataset >= 0 && (int)builder->functions[i].op < DIRECTIONS)
            params[i] |= datasets_params(&builder->profile->datasets, facts, &drifting[i]);
    }
    return (struct visit_needs){params, drifting, .has_starts = true, files};
}

/* Returns NULL if files cannot be taken together in that way. */
static struct io_profile *build(struct analysis *analysis, size_t heat_rows, size_t heat_columns,
                                enum file_grouping files)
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
    struct profile_builder builder = {profile,
                                      {.profile = profile},
                                      ARENA_NEW(arena, struct io_function, functions),
                                      .pending =
                                          arena_array(arena, rondo_index_count(analysis->trace), sizeof(void *))};
    source_lines_prepare(analysis);
    if (!analysis_visit(analysis, (struct pass){needs_of(&builder, files), begin, follow, add, end, &builder}))
        return NULL;
    rows_finish(&builder.rows);
    arena_reset(&analysis->arena);
    profile->times[0].slowest.seconds = fmin(profile->times[0].slowest.seconds, longest_possible(analysis->info));
    return profile;
}

struct io_profile *io_profile_build(struct analysis *analysis, size_t heat_rows, size_t heat_columns)
{
    struct io_profile *profile = build(analysis, heat_rows, heat_columns, FILES_OF_ROUNDS);
    return profile != NULL ? profile : build(analysis, heat_rows, heat_columns, FILES_OF_RANKS);
}
