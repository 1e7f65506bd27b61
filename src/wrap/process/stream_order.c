#include "wrap/process/stream_order.h"

#include "base/raw_syscalls.h"
#include "wrap/core/call.h"
#include "wrap/process/file_effects.h"
#include "wrap/process/shared_state.h"

enum { MPI_KEY = 1, LOCK_SALT = 0x10c };

/* A call visits its resources twice: first to take its edges, and then to leave its mark. An edge that it took after
 * another stream could see its mark might close a cycle. */
struct search {
    struct thread *thread;
    struct conflicts *table;
    uint64_t at;   /* the call's number */
    uint64_t mark; /* to leave, or 0 to take edges */
    bool found;
};

static void add_barrier_edge(struct search *search)
{
    struct order_state *order = &search->thread->order;
    if (order->ends == shared_state->ends)
        return;
    order->ends = shared_state->ends;
    stream_add_edge(&search->thread->stream,
                    (struct edge){(int64_t)search->at, EDGE_BARRIER, (int64_t)++shared_state->logical_clock, 0});
}

static void depend_on(void *context, uint64_t mark)
{
    struct search *search = context;
    struct order_state *order = &search->thread->order;
    uint64_t other = mark_stream(mark), *known = &order->known[other % EDGE_PREDICTORS];
    if (mark_count(mark) == 0 || other == order->stream_id || (mark_stream(*known) == other && mark <= *known))
        return;
    *known = mark;
    search->found = true;
    /* One barrier edge stands for any number of streams that have ended. */
    if (other < SHARED_STREAMS && (shared_state->has_ended[other / 64] >> other % 64 & 1))
        add_barrier_edge(search);
    else
        stream_add_edge(&search->thread->stream,
                        (struct edge){(int64_t)search->at, (int64_t)other, (int64_t)mark_count(mark), 0});
}

static void catch_up(struct search *search)
{
    struct order_state *order = &search->thread->order;
    order->generation = conflicts_generation(search->table);
    memset(order->locations, 0, sizeof order->locations);
}

static struct search begin_search(struct thread *thread, uint64_t at, uint64_t mark)
{
    struct search search = {thread, &shared_state->conflicts, at, mark, false};
    struct order_state *order = &thread->order;
    if (UNLIKELY(order->generation != search.table->generation))
        catch_up(&search);
    if (mark != 0)
        return search;
    depend_on(&search, order->parent);
    depend_on(&search, search.table->floor);
    /* A thread that starts threads or processes is assumed to wait for them. */
    if (order->has_children || (order->is_main && tracer.has_threads))
        add_barrier_edge(&search);
    return search;
}

/* Returns where the stream's record for the key is, or NULL if the table is full. */
static struct record_location *locate(struct search *search, uint64_t key)
{
    struct order_state *order = &search->thread->order;
    struct record_location *known = &order->locations[key % CONFLICT_CACHE];
    return LIKELY(known->key == key) || conflicts_locate(search->table, key, order->stream_id, known) ? known : NULL;
}

static void take_edges(struct search *search, struct record_location *known, struct access access)
{
    const struct resource *resource = &search->table->resources[known->resource];
    const struct access_record *entry, *own = &search->table->entries[known->entry];
    enum effect effect = access.effect;
    uint32_t version = resource->version;
    depend_on(search, resource->changed);
    if (LIKELY(
            !access_may_conflict(effect, resource->writers > (own->last[LAST_WRITE] != 0), version != known->version)))
        return;
    known->version = effect == EFFECT_WRITE || effect == EFFECT_MESSAGE ? version : known->version;
    FOR_EACH_ACCESS_RECORD(entry, search->table, resource)
    {
        /* A use from before the last change but one is ordered already, through that change. */
        enum earlier_access which;
        if (access_follows(access, entry->low, entry->high, &which) &&
            (which != LAST_USE || entry->changes + 1 >= resource->changes))
            depend_on(search, entry->last[which]);
    }
}

static void publish(const struct search *search, const struct record_location *known, struct access access)
{
    struct resource *resource = &search->table->resources[known->resource];
    struct access_record *own = &search->table->entries[known->entry];
    bool changes_order = access.effect == EFFECT_QUERY_SIZE || access.effect == EFFECT_CHANGE;
    SET_RELEASED(own->last[LAST_USE], search->mark);
    SET_RELEASED(own->changes, resource->changes);
    if (access.effect == EFFECT_WRITE || access.effect == EFFECT_FLUSH) {
        access_record_widen(own, access.low, access.high);
        changes_order = own->last[LAST_WRITE] == 0;
        if (changes_order)
            resource->writers++;
        SET_RELEASED(own->last[LAST_WRITE], search->mark);
    } else if (access.effect == EFFECT_QUERY_SIZE) {
        SET_RELEASED(own->last[LAST_QUERY], search->mark);
        resource->version++;
    } else if (access.effect == EFFECT_CHANGE) {
        SET_RELEASED(resource->changed, search->mark);
        resource->changes++;
    }
    if (changes_order)
        shared_state->order_changes++;
}

static void touch(struct search *search, uint64_t key, struct access access)
{
    struct record_location *known = locate(search, key);
    if (known != NULL && search->mark == 0)
        take_edges(search, known, access);
    else if (known != NULL)
        publish(search, known, access);
}

/* A consumer can see a call's effect before that call has returned to the tracer and left its mark. The consumer then
 * waits for the mark, for up to 20 ms. A stream stops waiting once that has been in vain four times. */
static bool may_wait(struct order_state *order, int attempt)
{
    enum { ATTEMPTS = 200, PAUSE_MICROSECONDS = 100, MOST_IN_VAIN = 4 };
    order->waits_in_vain += attempt == ATTEMPTS;
    if (attempt == ATTEMPTS || order->waits_in_vain >= MOST_IN_VAIN)
        return false;
    raw_usleep(PAUSE_MICROSECONDS);
    return true;
}

static _Atomic uint32_t *creations_at(const char *path)
{
    return &shared_state->creating[path_hash_name(path) % SHARED_BUCKETS];
}

static void await_name(struct call *call)
{
    _Atomic uint32_t *creating = creations_at(call->last_path);
    for (int attempt = 0; *creating != 0 && may_wait(&call->thread->order, attempt);)
        attempt++;
}

/* A read has found data where the last one found the end of the file, so this waits for the writer's mark. */
static void await_data(struct search *search, struct record_location *known, struct access access)
{
    search->found = false;
    take_edges(search, known, access);
    for (int attempt = 0; !search->found && may_wait(&search->thread->order, attempt); attempt++)
        take_edges(search, known, access);
}

static void touch_data(struct search *search, const struct call *call, struct access access)
{
    struct record_location *known = locate(search, call->file->key);
    bool at_end = access.effect == EFFECT_READ && call->bytes == 0;
    if (known == NULL)
        return;
    if (UNLIKELY(known->missed_at >= 0) && search->mark == 0 && access.effect == EFFECT_READ && !at_end &&
        access.low >= known->missed_at)
        await_data(search, known, access);
    if (search->mark == 0 && access.effect != EFFECT_USE && access.effect != EFFECT_QUERY_SIZE)
        known->missed_at = at_end ? access.low : -1;
    touch(search, call->file->key, at_end ? access_to_whole(EFFECT_QUERY_SIZE) : access);
}

static void touch_path(struct search *search, const char *path, enum effect effect)
{
    struct path_keys keys;
    path_find_keys(path, &keys);
    for (size_t i = 0; i + 1 < keys.count; i++)
        touch(search, keys.keys[i], access_to_directory(effect, i + 2 == keys.count));
    if (keys.count > 0)
        touch(search, keys.keys[keys.count - 1], access_to_whole(effect));
}

/* Returns the effect to use if threads share the file descriptor. In replay they share it and its position too. */
static enum effect share_descriptor(struct search *search, struct call *call, enum effect effect)
{
    struct open_file *file = call->file;
    if (search->mark != 0 && file->opener == 0)
        file->opener = search->mark;
    if (search->mark == 0)
        depend_on(search, file->opener);
    if (file->opener != 0 && mark_stream(file->opener) != search->thread->order.stream_id && !file->is_shared) {
        file->is_shared = true;
        shared_state->order_changes++;
    }
    /* A FILE accepts the writes of its threads in any order. */
    bool is_free = call->layer == LAYER_STDIO && effect == EFFECT_WRITE;
    return file->is_shared && call->moves_descriptor && !is_free ? EFFECT_CHANGE : effect;
}

static void touch_files(struct search *search, struct call *call, enum effect effect)
{
    if (call->file == NULL) {
        for (uint32_t i = 0; i < call->name_count; i++)
            touch_path(search, call->given_paths[i], effect);
        return;
    }
    bool is_libc = layer_is_libc(call->layer);
    /* Readers must find a write, even if it also counts as a change to a shared file descriptor. */
    if (is_libc && call->file->is_shared && (effect == EFFECT_WRITE || effect == EFFECT_FLUSH))
        touch(search, call->file->key, access_to_whole(effect));
    struct access access = access_to_whole(is_libc ? share_descriptor(search, call, effect) : effect);
    if (is_libc && (effect == EFFECT_READ || effect == EFFECT_WRITE))
        access = access_to_range(access.effect, call->offset, call->bytes);
    if (effect == EFFECT_LOCK)
        touch(search, hash_pair(call->file->key, LOCK_SALT) | 1, access_to_whole(EFFECT_CHANGE));
    else if (is_libc)
        touch_data(search, call, access);
    else
        touch(search, call->file->key, access);
}

/* Replay does not reissue the calls of HDF5 and PnetCDF, nor the calls nested in an MPI call. */
static bool is_reissued(const struct call *call)
{
    for (const struct call *outer = call->thread->calls; outer < call; outer++)
        if (layer_is_mpi(outer->layer) && call_is_recorded(outer))
            return false;
    return layer_is_libc(call->layer) || layer_is_mpi(call->layer);
}

static bool runs_beside_others(const struct call *call)
{
    return tracer.mpi_has_threads && effect_of(call) == EFFECT_MESSAGE;
}

void order_before(struct call *call)
{
    struct thread *thread = call->thread;
    int error = errno;
    if (call->depth == 0 && tracer.clock != CLOCK_OFF)
        waits_before_call(thread);
    if (call->last_path != NULL && effect_meant(call) == EFFECT_CHANGE)
        ++*(call->creating = creations_at(call->last_path));
    if (layer_is_mpi(call->layer) && call_is_recorded(call) && is_reissued(call) && thread_has_stream(thread)) {
        struct search search = begin_search(thread, thread->stream.state->order.calls, 0);
        touch(&search, MPI_KEY, access_to_whole(runs_beside_others(call) ? EFFECT_MESSAGE : EFFECT_CHANGE));
        if (call->layer == LAYER_MPIIO)
            touch_files(&search, call, effect_of(call));
    }
    errno = error;
}

/* MPI calls that change MPI's objects may also run at the same time, so each leaves its mark as a write does. */
static void publish_mpi(struct search *search, struct call *call)
{
    struct record_location *known = locate(search, MPI_KEY);
    bool changes = !runs_beside_others(call);
    if (known != NULL)
        publish(search, known, access_to_whole(changes ? EFFECT_WRITE : EFFECT_USE));
    if (known != NULL && changes) {
        search->table->resources[known->resource].version++;
        shared_state->order_changes++;
    }
    if (call->layer == LAYER_MPIIO)
        touch_files(search, call, effect_of(call));
}

static void follow_libc_call(struct call *call, uint64_t at, uint64_t mark)
{
    enum { SPARE_ENTRIES = 256 };
    enum effect effect = effect_of(call);
    if (call->last_path != NULL && call->creating == NULL && call->ok)
        await_name(call);
    struct search search = begin_search(call->thread, at, 0);
    if (effect != EFFECT_NONE)
        touch_files(&search, call, effect);
    if (UNLIKELY(search.table->entry_count > CONFLICT_ENTRIES - SPARE_ENTRIES)) {
        conflicts_empty(search.table, call->thread->order.generation, mark, depend_on, &search);
        shared_state->order_changes++;
    }
    search = begin_search(call->thread, at, mark);
    if (effect != EFFECT_NONE)
        touch_files(&search, call, effect);
    if (call->opened != NULL)
        call->opened->opener = mark;
}

void order_after(struct call *call)
{
    struct stream_order *stored = &call->thread->stream.state->order;
    uint64_t mark = is_reissued(call) ? mark_of(stored->stream_id, stored->calls) : 0;
    if (mark != 0 && layer_is_libc(call->layer)) {
        follow_libc_call(call, stored->calls - 1, mark);
    } else if (mark != 0) {
        struct search search = begin_search(call->thread, stored->calls - 1, mark);
        publish_mpi(&search, call);
    }
    stored->end_clock = shared_state->logical_clock;
}

uint32_t order_record_for_repeats(const struct call *call)
{
    uint64_t key = call->file != NULL ? call->file->key : MPI_KEY;
    const struct record_location *known = &call->thread->order.locations[key % CONFLICT_CACHE];
    if (known->key != key)
        return 0;
    const struct conflicts *table = &shared_state->conflicts;
    bool is_quiet = call->file == NULL
                        ? runs_beside_others(call) || !tracer.has_threads
                        : effect_of(call) == EFFECT_WRITE || table->resources[known->resource].writers <=
                                                                 (table->entries[known->entry].last[LAST_WRITE] != 0);
    return is_quiet ? known->entry + 1 : 0;
}

void order_read_from(struct call *call, const struct open_file *source)
{
    struct thread *thread = call->thread;
    if (!call_is_recorded(call) || !is_reissued(call) || !thread_has_stream(thread))
        return;
    struct search search = begin_search(thread, thread->stream.state->order.calls, 0);
    depend_on(&search, source->opener);
    touch(&search, source->key, access_to_whole(EFFECT_READ));
}
