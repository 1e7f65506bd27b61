#include "replay/survey.h"

#include "replay/paths.h"

void for_each_path(struct replay *replay, void (*visit)(struct replay *, const char *recorded, void *), void *context)
{
    rondo_cursor *cursor = replay_open_cursor(replay, "mpi");
    while ((replay->call = rondo_cursor_next(cursor)) != NULL) {
        const rondo_call *call = replay->call;
        const struct stream_facts *stream = order_new_stream(cursor);
        replay->stream = stream != NULL ? stream : replay->stream;
        if (layer_is_library(layer_named(call->function->layer)))
            continue; /* its names are not paths, and its bytes show again beneath it */
        arena_reset(&replay->call_arena);
        for (size_t i = 0; call->file != NULL && i < call->function->param_count; i++)
            if (call->args[i].text != NULL && call->args[i].text[0] != '\0' && !call->function->params[i].is_array)
                visit(replay, call->args[i].text, context);
    }
    replay_close_cursor(replay, cursor);
}

/* Non-blocking MPI-IO may move its data out of sight, so its own extent counts too, though a view may scatter it. */
bool shows_transfer(const rondo_call *call)
{
    return call->offset >= 0 && call->bytes > 0 &&
           (call->function->errno_param >= 0 || has_param_of_kind(call->function, "request"));
}

bool is_input(uint64_t fate)
{
    return !(fate & PATH_CREATED) || !(fate & PATH_WRITTEN) || ((fate & PATH_REPLACED) && !(fate & PATH_MISSED_FIRST));
}

uint64_t fate_of(const rondo_call *call, const char *recorded)
{
    if (call->function->moves_data)
        return has_role(call, "write") ? PATH_WRITTEN : 0;
    if (has_role(call, "rename"))
        return recorded == call->file ? PATH_REMOVED : PATH_CREATED | PATH_WRITTEN;
    if (has_role(call, "mkdir") || strcmp(call->function->name, "creat") == 0)
        return PATH_CREATED | PATH_WRITTEN;
    if (has_role(call, "unlink") || has_role(call, "rmdir"))
        return PATH_REMOVED;
    if (!has_role(call, "open"))
        return has_role(call, "truncate") ? PATH_WRITTEN : 0;
    bool creates = has_constant(call, "oflags", "O_CREAT") || has_constant(call, "amode", "MPI_MODE_CREATE");
    bool empties = has_constant(call, "oflags", "O_TRUNC") || has_constant(call, "oflags", "O_EXCL") ||
                   has_constant(call, "amode", "MPI_MODE_EXCL");
    return (creates ? PATH_CREATED : 0) | (empties ? PATH_WRITTEN : 0) |
           (has_constant(call, "amode", "MPI_MODE_DELETE_ON_CLOSE") ? PATH_REMOVED : 0);
}

/* The path that was seen last, since most calls are on the same one as the call before. */
struct visitor {
    struct survey *survey;
    uint64_t recorded, hash, fate;
    size_t root;
    bool exists, has_other_names, is_root;
    struct table own; /* this thread's fates */
    int thread;
    int64_t size;
};

static void look_up(struct replay *replay, struct visitor *visitor, const char *recorded)
{
    struct mapped mapped = path_mapped(replay, recorded);
    struct stat status;
    visitor->hash = mapped.hash;
    visitor->root = mapped.root;
    visitor->fate = table_get(replay->arena, &visitor->own, mapped.hash);
    visitor->is_root = mapped.root > 0 && strcmp(mapped.path + mapped.root_length, "/.") == 0;
    visitor->exists = path_status(replay, path_within(replay, recorded, false), &status);
    visitor->has_other_names = visitor->exists && S_ISREG(status.st_mode) && status.st_nlink > 1;
    visitor->size = visitor->exists ? (int64_t)smaller((uint64_t)status.st_size, (uint64_t)status.st_blocks * 512) : 0;
}

static void check_change(struct replay *replay, const struct visitor *visitor, const char *recorded, uint64_t fate)
{
    if (!visitor->exists || !(fate & (PATH_WRITTEN | PATH_REMOVED)) || has_role(replay->call, "mkdir"))
        return;
    if (visitor->has_other_names)
        replay_fail(replay, "%s has another hard link, which could lie outside the replay's directory",
                    path_mapped(replay, recorded).path);
    if (!replay->options.force)
        replay_fail(replay, "%s exists and would be changed; use an empty directory, or --force",
                    path_mapped(replay, recorded).path);
}

static void note_fate(struct replay *replay, struct visitor *visitor, uint64_t fate)
{
    const rondo_call *call = replay->call;
    bool exclusive = has_constant(call, "oflags", "O_EXCL") || has_constant(call, "amode", "MPI_MODE_EXCL") ||
                     has_role(call, "mkdir");
    if (call->failed)
        fate = visitor->fate != 0 ? 0 : found_nothing(call) ? PATH_MISSED_FIRST : PATH_FOUND_FIRST;
    else if (visitor->fate == 0)
        fate |= !(fate & PATH_CREATED) ? PATH_FOUND_FIRST : exclusive ? PATH_MISSED_FIRST : 0;
    else if ((fate & PATH_CREATED) && (visitor->fate & PATH_FOUND_FIRST))
        fate |= PATH_REPLACED;
    /* A stream that had ended before this one began cannot have found what this one makes. */
    uint64_t found = table_get(replay->arena, &visitor->survey->found, visitor->hash);
    if (!replay->has_mpi && (fate & PATH_CREATED) && found != 0 && found <= replay->stream->actor)
        fate |= PATH_REPLACED;
    if (!replay->has_mpi && (fate & PATH_FOUND_FIRST) && !(path_fate(replay, visitor->hash) & PATH_CREATED) &&
        (found == 0 || replay->stream->last_epoch < found))
        table_put(replay->arena, &visitor->survey->found, visitor->hash, 1 + replay->stream->last_epoch);
    if ((fate & ~visitor->fate) == 0)
        return;
    visitor->fate |= fate;
    table_put(replay->arena, &visitor->own, visitor->hash, visitor->fate);
    table_put(replay->arena, &replay->process->fates, visitor->hash, path_fate(replay, visitor->hash) | fate);
}

static void survey_path(struct replay *replay, const char *recorded, void *context)
{
    const rondo_call *call = replay->call;
    struct visitor *visitor = context;
    if (call->failed && !found_nothing(call) && !found_one_already(call))
        return;
    uint64_t hash = hash_bytes(recorded, strlen(recorded), 0), fate = fate_of(call, recorded);
    /* The cursor gives one thread after another, which says nothing about their order in time. */
    if (call->thread != visitor->thread)
        *visitor = (struct visitor){.survey = visitor->survey, .thread = call->thread};
    if (hash != visitor->recorded)
        look_up(replay, visitor, recorded);
    visitor->recorded = hash;
    /* A call that found nothing in the job could find something here. */
    if (!found_one_already(call))
        check_change(replay, visitor, recorded, fate);
    if (visitor->is_root && (call->function->moves_data || has_role(call, "rename")))
        replay_fail(replay, "--map needs a directory that stays in place, and %s is not one", recorded);
    if (visitor->fate == 0 || (fate & ~visitor->fate) != 0 || (fate & PATH_CREATED))
        note_fate(replay, visitor, fate);
    if (!call->failed && shows_transfer(call) && wrapping_add(call->offset, call->bytes) > visitor->size)
        extents_add(replay->arena, &visitor->survey->extents,
                    (struct extent){visitor->hash, (uint64_t)call->offset,
                                    (uint64_t)call->offset + (uint64_t)call->bytes, 0, (uint32_t)visitor->root,
                                    has_role(call, "read")});
}

void survey_rank(struct replay *replay, struct survey *survey)
{
    for_each_path(replay, survey_path, &(struct visitor){.survey = survey});
    extents_compact(replay->arena, &survey->extents);
}

/* Collective. Concatenates the ranks' items on every rank, or on rank 0 alone. */
static void *gather(struct replay *replay, const void *own, size_t *count, size_t size, bool everywhere)
{
    int ranks, words = (int)smaller(*count * size / 8, INT_MAX), total = 0;
    PMPI_Comm_size(replay->comm, &ranks);
    int *counts = ARENA_NEW(replay->arena, int, (size_t)ranks), *starts = ARENA_NEW(replay->arena, int, (size_t)ranks);
    PMPI_Allgather(&words, 1, MPI_INT, counts, 1, MPI_INT, replay->comm);
    for (int rank = 0; rank < ranks; rank++) {
        starts[rank] = total;
        if (__builtin_add_overflow(total, counts[rank], &total) || total == INT_MAX)
            replay_fail(replay, "the job uses too many files");
    }
    *count = everywhere || replay->rank == 0 ? (size_t)total * 8 / size : 0;
    void *all = arena_array(replay->arena, *count, size);
    if (everywhere)
        PMPI_Allgatherv(own, words, MPI_UINT64_T, all, counts, starts, MPI_UINT64_T, replay->comm);
    else
        PMPI_Gatherv(own, words, MPI_UINT64_T, all, counts, starts, MPI_UINT64_T, 0, replay->comm);
    return all;
}

void survey_share(struct replay *replay, struct survey *survey)
{
    struct arena *arena = replay->arena;
    struct table_entry *own = ARENA_NEW(arena, struct table_entry, replay->process->fates.count);
    const struct table_entry *entries = arena_at(arena, replay->process->fates.entries);
    size_t count = 0;
    for (size_t i = 0; replay->process->fates.entries != 0 && i <= replay->process->fates.mask; i++)
        if (entries[i].value != 0)
            own[count++] = entries[i];
    size_t own_count = count;
    const struct table_entry *all = gather(replay, own, &count, sizeof *own, true);
    table_clear(arena, &replay->process->fates);
    for (size_t i = 0; i < count; i++) {
        uint64_t fate = path_fate(replay, all[i].key);
        table_put(arena, &replay->process->fates, all[i].key,
                  fate | all[i].value | (fate & all[i].value & PATH_WRITTEN ? PATH_MANY_WRITERS : 0));
    }
    for (size_t i = 0; i < own_count; i++)
        if (own[i].value & PATH_WRITTEN)
            table_put(arena, &replay->process->fates, own[i].key, path_fate(replay, own[i].key) | PATH_WRITTEN_HERE);

    count = survey->extents.list.count;
    void *extents = gather(replay, arena_at(arena, survey->extents.list.items), &count, sizeof(struct extent), false);
    survey->extents.list = (struct vector){arena_ref(arena, extents), (uint32_t)count, count};
}

void survey_finish_alone(struct replay *replay, int ranks)
{
    const struct table *fates = &replay->process->fates;
    struct table_entry *entries = arena_at(replay->arena, fates->entries);
    for (size_t i = 0; ranks == 1 && fates->entries != 0 && i <= fates->mask; i++)
        entries[i].value |= entries[i].value & PATH_WRITTEN ? PATH_WRITTEN_HERE : 0;
}
