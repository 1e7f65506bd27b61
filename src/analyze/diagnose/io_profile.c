#include "analyze/diagnose/io_profile.h"

#include "analyze/source/source_lines.h"

enum { MOST_CELLS = 20000, MOST_RANK_RUNS = 1024, LARGE_TRANSFER = 1 << 20 };

/* A token's latest calls, which fall in the same groups and have yet to be added to them. */
struct trail {
    struct trail *next; /* of those that hold calls */
    bool is_listed;
    struct cell *cell;
    struct file *file;
    size_t size, bandwidth, slice;
    struct load load;
    struct gait gait;
};

struct taker {
    struct census *census;
    struct reading *readings; /* by function */
    struct trail **trails;    /* by token */
    struct trail *held;
    struct table cells;
    struct doer doer;
    const struct overlap *overlap; /* NULL if the rank has one thread */
    struct cell *outermost;        /* of the I/O call that is under way */
    int outermost_depth;
};

static struct cell *cell_of(struct taker *taker, const rondo_call *call, struct family *family, size_t size)
{
    struct census *census = taker->census;
    struct analysis *analysis = census->analysis;
    const rondo_source *source = lines_locate(analysis, call->site);
    uint64_t line = hash_bytes(source->text, strlen(source->text), call->function->index);
    uint64_t key = hash_pair(line, family->index * POWERS + size + 1);
    if (census->cells.count >= MOST_CELLS && table_get(&analysis->lasting, &taker->cells, key) == 0)
        key = hash_pair(line, size);
    uint64_t place = table_get(&analysis->lasting, &taker->cells, key);
    if (place != 0)
        return census_cell(census, place - 1);
    struct cell *cell = ARENA_NEW(&analysis->lasting, struct cell, 1);
    cell->index = census->cells.count;
    cell->source = source;
    cell->facts = facts_of(analysis, call);
    cell->deed = taker->readings[call->function->index].deed;
    cell->family = family;
    *VECTOR_PUSH(&analysis->lasting, &census->cells, struct cell *) = cell;
    table_put(&analysis->lasting, &taker->cells, key, census->cells.count);
    return cell;
}

static void name_in_cell(struct arena *arena, struct cell *cell, const struct file *file, int64_t rank)
{
    struct rank_run *last = VECTOR_ITEMS(arena, &cell->ranks, struct rank_run) + larger(cell->ranks.count, 1) - 1;
    if (cell->ranks.count > 0 && rank <= last->last + 1)
        last->last = rank;
    else if (cell->ranks.count < MOST_RANK_RUNS)
        *VECTOR_PUSH(arena, &cell->ranks, struct rank_run) = (struct rank_run){rank, rank};
    if (file->path == NULL || cell->file_count == NAMED_FILES || cell->usage.latest_file == file->hash)
        return;
    for (size_t i = 0; i < cell->file_count; i++)
        if (strcmp(cell->files[i], file->path) == 0)
            return;
    cell->files[cell->file_count++] = arena_string(arena, file->path, strlen(file->path));
}

static void note_cell_in_file(struct census *census, struct file *file, const struct cell *cell)
{
    struct arena *arena = &census->analysis->lasting;
    census->files.has_overflowed |= census->files.overflow.words.count > 0;
    if (census->files.has_overflowed || cell->usage.latest_file == file->hash)
        return;
    for (size_t i = 0; i < file->cells.count; i++)
        if (VECTOR_ITEMS(arena, &file->cells, uint32_t)[i] == cell->index)
            return;
    *VECTOR_PUSH(arena, &file->cells, uint32_t) = (uint32_t)cell->index;
}

static struct load part_of(const struct load *load, double share)
{
    return (struct load){load->calls * share,
                         {load->transfers[0] * share, load->transfers[1] * share},
                         {load->bytes[0] * share, load->bytes[1] * share},
                         load->seconds * share,
                         load->transfer_seconds * share,
                         load->first,
                         load->last,
                         load->thread_seconds * share};
}

/* Whether the bit was clear. */
static bool set_bit(uint64_t *bits, size_t index)
{
    uint64_t bit = (uint64_t)1 << index % 64, old = bits[index / 64];
    bits[index / 64] |= bit;
    return (old & bit) == 0;
}

/* Most files of a job with many are used in one slice, and need no bits. */
static void count_in_time(struct census *census, struct file *file, size_t slice)
{
    enum { FIRST_SLICE = TIME_RANGES - TIME_SLICES };
    if (file->first_slice == 1 + slice && !file->is_of_overflow)
        return;
    if (file->first_slice == 0) {
        file->first_slice = (uint16_t)(1 + slice);
    } else if (file->times == NULL && !file->is_of_overflow) {
        file->times = ARENA_NEW(&census->analysis->lasting, uint64_t, TIME_RANGES / 64 + 1);
        for (size_t range = FIRST_SLICE + file->first_slice - 1U; range > 0; range = (range - 1) / 4)
            set_bit(file->times, range);
    }
    for (size_t range = FIRST_SLICE + slice; range > 0; range = (range - 1) / 4)
        files_count_in(&census->times[range], file, file->times == NULL || set_bit(file->times, range));
}

static void count_in_views(struct census *census, const struct trail *trail, size_t rank_group)
{
    struct file *file = trail->file;
    files_count_in(&census->processes[rank_group], file, file->rank_group != 1 + rank_group);
    file->rank_group = (uint16_t)(1 + rank_group);
    if ((int)trail->cell->deed >= DIRECTIONS) {
        files_count_in(&census->without_data, file, set_bit(&file->sizes, POWERS));
        return;
    }
    files_count_in(&census->sizes[trail->size], file, set_bit(&file->sizes, trail->size));
    files_count_in(&census->bandwidths[trail->bandwidth], file, set_bit(&file->bandwidths, trail->bandwidth));
}

void heat_map_add(const struct census *census, int64_t rank, const struct load *load)
{
    size_t columns = census->heat_columns, last = part_holding(load->last, census->seconds, columns);
    struct heat *row = &census->heat[group_of_rank(rank, census->analysis->info->ranks, census->heat_rows) * columns];
    for (size_t column = part_holding(load->first, census->seconds, columns); column <= last; column++) {
        double share = load_share_in(load, census->seconds, columns, column);
        row[column].seconds += load->seconds * share;
        for (int direction = 0; direction < DIRECTIONS; direction++)
            row[column].bytes[direction] += load->bytes[direction] * share;
    }
}

static void spread_in_time(struct taker *taker, const struct trail *trail)
{
    struct census *census = taker->census;
    const struct load *load = &trail->load;
    size_t last = part_holding(load->last, census->seconds, TIME_SLICES);
    for (size_t slice = trail->slice; slice <= last; slice++) {
        struct load part = part_of(load, load_share_in(load, census->seconds, TIME_SLICES, slice));
        count_in_time(census, trail->file, slice);
        trail->cell->by_slice[slice] += (float)part.seconds;
        for (size_t range = TIME_RANGES - TIME_SLICES + slice; range > 0; range = (range - 1) / 4)
            usage_add(&census->analysis->lasting, &census->times[range], &part, taker->doer, trail->file->hash);
    }
    if (census->heat_rows > 0)
        heat_map_add(census, taker->doer.rank, load);
}

static void settle(struct taker *taker, struct trail *trail)
{
    struct census *census = taker->census;
    struct arena *arena = &census->analysis->lasting;
    struct cell *cell = trail->cell;
    const struct load *load = &trail->load;
    int64_t rank = taker->doer.rank, ranks = census->analysis->info->ranks;
    if (load->calls == 0)
        return;
    bool moves_data = (int)cell->deed < DIRECTIONS;
    name_in_cell(arena, cell, trail->file, rank);
    note_cell_in_file(census, trail->file, cell);
    struct usage *groups[] = {
        &cell->usage, &census->times[0], &census->processes[group_of_rank(rank, ranks, RANK_GROUPS)],
        moves_data ? &census->sizes[trail->size] : &census->without_data, &census->bandwidths[trail->bandwidth]};
    for (size_t i = 0; i < COUNT_OF(groups) - !moves_data; i++)
        usage_add(arena, groups[i], load, taker->doer, trail->file->hash);
    count_in_views(census, trail, group_of_rank(rank, ranks, RANK_GROUPS));
    double *band = &cell->by_band[group_of_rank(rank, ranks, RANK_BANDS)];
    *band = fmax(*band, cell->usage.latest.seconds);
    census->rank_seconds[rank] = fmax(census->rank_seconds[rank], census->times[0].latest.seconds);
    if (moves_data && trail->size >= power_of(LARGE_TRANSFER))
        load_add(&census->large[cell->deed], load);
    files_add_load(&census->files, trail->file, cell->deed, load, taker->doer);
    spread_in_time(taker, trail);
    trail->load = (struct load){0};
}

static void settle_all(struct taker *taker)
{
    for (; taker->held != NULL; taker->held = taker->held->next) {
        settle(taker, taker->held);
        taker->held->is_listed = false;
        taker->held->file = NULL;
    }
}

ALWAYS_INLINE double share_of(const struct taker *taker, const rondo_event *event, size_t set)
{
    return LIKELY(taker->overlap == NULL) ? event->seconds
                                          : overlap_share(taker->overlap, set, event->start, event->seconds);
}

static struct load load_of(const rondo_event *event, enum deed deed, double share)
{
    struct load load = {1, .seconds = share, .first = event->start, .last = event->start + event->seconds,
                        .thread_seconds = event->seconds};
    if ((int)deed < DIRECTIONS) {
        load.transfers[deed] = 1;
        load.bytes[deed] = (double)event->bytes;
        load.transfer_seconds = share;
    }
    return load;
}

static void note_dataset(struct taker *taker, const rondo_event *event, const struct file *file,
                         const struct load *load)
{
    struct cell *cell = taker->outermost;
    double touched;
    struct dataset *dataset = datasets_note(&taker->census->datasets, event, file, &touched);
    usage_add(&taker->census->analysis->lasting, &dataset->usage, load, taker->doer, file->hash);
    cell->signs.chunk_bytes += touched;
    if (cell->dataset == NULL || touched - (double)event->bytes > cell->worst_cut) {
        cell->dataset = dataset;
        cell->worst_cut = touched - (double)event->bytes;
    }
}

static void add_outermost(struct taker *taker, const rondo_event *event, struct trail *trail, struct file *file,
                          double share)
{
    const rondo_call *call = event->call;
    const struct reading *reading = &taker->readings[call->function->index];
    struct load load = load_of(event, reading->deed, share);
    size_t size = power_of(load_bytes(&load)), bandwidth = power_of(load_bandwidth(&load));
    size_t slice = part_holding(event->start, taker->census->seconds, TIME_SLICES);
    if (file != trail->file || size != trail->size || bandwidth != trail->bandwidth || slice != trail->slice) {
        settle(taker, trail);
        if (trail->cell == NULL || trail->cell->family != file->family || size != trail->size)
            trail->cell = cell_of(taker, call, file->family, size);
        trail->file = file;
        trail->size = size;
        trail->bandwidth = bandwidth;
        trail->slice = slice;
        if (!trail->is_listed) {
            trail->is_listed = true;
            trail->next = taker->held;
            taker->held = trail;
        }
    }
    load_add(&trail->load, &load);
    file->family->opens += reading->is_open && !call->failed;
    taker->outermost = trail->cell;
    taker->outermost_depth = call->depth;
    if (event->dataset != NULL && (int)reading->deed < DIRECTIONS)
        note_dataset(taker, event, file, &load);
}

static void add_to_layer(struct taker *taker, const rondo_event *event)
{
    struct analysis *analysis = taker->census->analysis;
    enum layer layer = facts_of(analysis, event->call)->layer, above = LAYERS;
    if (event->parent != NULL && analysis_admits(analysis, event->parent->call))
        above = facts_of(analysis, event->parent->call)->layer;
    if (layer >= LAYER_REGION || layer == above)
        return;
    struct layer_time *time = &taker->census->layers[layer];
    time->calls++;
    time->bytes += (double)event->bytes;
    double share = share_of(taker, event, layer);
    time->seconds[taker->readings[event->call->function->index].deed] += share;
    time->own_seconds += share;
    if (above < LAYER_REGION)
        taker->census->layers[above].own_seconds -= share_of(taker, event, above);
}

static void note_layers(struct signs *signs, const struct analysis *analysis, const rondo_event *event, double share)
{
    enum layer layer = facts_of(analysis, event->call)->layer;
    enum layer above = event->parent == NULL ? LAYERS : facts_of(analysis, event->parent->call)->layer;
    if (above == LAYER_MPIIO)
        signs->seconds_beneath_mpiio += layer_is_libc(layer) ? share : 0;
    else if (layer_is_mpi(layer) && above != LAYER_MPI)
        *(layer == LAYER_MPI ? &signs->mpi_seconds : &signs->mpiio_seconds) += share;
}

static void add_event(struct taker *taker, const rondo_event *event)
{
    struct analysis *analysis = taker->census->analysis;
    const rondo_call *call = event->call;
    if (call->thread != taker->doer.thread) {
        settle_all(taker);
        taker->doer.thread = call->thread;
    }
    if (call->depth <= taker->outermost_depth)
        taker->outermost = NULL;
    if (!analysis_admits(analysis, call))
        return;
    add_to_layer(taker, event);
    if ((event->classes & RONDO_IO) == 0) {
        if (taker->outermost != NULL)
            note_layers(&taker->outermost->signs, analysis, event, share_of(taker, event, OVERLAP_ALL_IO));
        return;
    }
    struct trail **trail = &taker->trails[call->token];
    if (UNLIKELY(*trail == NULL))
        *trail = ARENA_NEW(&analysis->lasting, struct trail, 1);
    struct file *file = files_find(&taker->census->files, call->file, call->token);
    double share = share_of(taker, event, OVERLAP_ALL_IO);
    if (taker->outermost == NULL)
        add_outermost(taker, event, *trail, file, share);
    note_layers(&taker->outermost->signs, analysis, event, share);
    signs_note(&taker->outermost->signs, analysis, event, share, &taker->readings[call->function->index], file,
               &(*trail)->gait);
}

static void note_stop(const rondo_stop *stop, void *census)
{
    ((struct census *)census)->lacks_ranks |= stop->is_missing;
}

struct census *census_take(struct analysis *analysis, size_t heat_rows, size_t heat_columns)
{
    struct arena *arena = &analysis->lasting;
    size_t functions = rondo_function_count(analysis->trace);
    struct census *census = ARENA_NEW(arena, struct census, 1);
    census->analysis = analysis;
    census->seconds = analysis->info->seconds;
    census->rank_seconds = ARENA_NEW(arena, double, (size_t)analysis->info->ranks);
    census->heat_rows = heat_columns == 0 ? 0 : smaller(heat_rows, (uint64_t)analysis->info->ranks);
    census->heat_columns = heat_columns;
    census->heat = arena_array(arena, census->heat_rows + 1, larger(heat_columns, 1) * sizeof *census->heat);
    files_open(&census->files, analysis);
    datasets_open(&census->datasets, analysis);
    struct taker taker = {census, ARENA_NEW(arena, struct reading, functions),
                          .trails = arena_array(arena, rondo_index_count(analysis->trace), sizeof(void *))};
    for (size_t i = 0; i < functions; i++)
        taker.readings[i] = reading_of(&analysis->facts[i]);
    lines_prepare(analysis);
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank); census->ranks++) {
        if (analysis->info->is_partial)
            rondo_cursor_stops(analysis->cursor, rank, note_stop, census);
        taker.overlap = overlap_survey(analysis, rank);
        struct events *events = events_open(analysis, rank, NEEDS_STARTS);
        taker.doer = (struct doer){rank, 0};
        taker.outermost = NULL;
        files_begin_rank(&census->files);
        for (const rondo_event *event; (event = events_step(events)) != NULL;)
            add_event(&taker, event);
        settle_all(&taker);
    }
    census->times[0].slowest.seconds = fmin(census->times[0].slowest.seconds, longest_possible(analysis->info));
    return census;
}
