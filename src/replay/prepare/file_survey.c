#include "replay/prepare/file_survey.h"

#include "replay/call_actions.h"
#include "replay/posix/file_links.h"
#include "replay/posix/path_mapping.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Non-blocking MPI-IO may move its data untraced, so its own range counts too, though a file view may scatter it. */
bool shows_transfer(const rondo_call *call)
{
    return call->offset >= 0 && call->bytes > 0 &&
           (call->function->errno_param >= 0 || arg_of_kind(call, "request") != NULL);
}

/* A file that was created and written is still an input if every writer saw data first, since then the earliest did. */
bool is_input(uint64_t flags)
{
    if (!(flags & PATH_CREATED) || !(flags & PATH_WRITTEN))
        return true;
    bool began_empty = (flags & PATH_MISSED_FIRST) || (flags & (PATH_SEEN_EMPTY | PATH_EMPTIED)) == PATH_SEEN_EMPTY;
    return !began_empty && ((flags & PATH_REPLACED) || !(flags & PATH_WRITTEN_BLIND));
}

bool was_found(uint64_t flags)
{
    return !(flags & PATH_MISSED_FIRST) && (!(flags & PATH_CREATED) || (flags & PATH_REPLACED));
}

bool wants_directory(const rondo_call *call)
{
    const rondo_arg *is_directory = call->function->moves_data ? NULL : arg_named(call, "is_directory");
    return !call->function->moves_data &&
           ((is_directory != NULL && is_directory->value != 0) || role_is(call, "mkdir") || role_is(call, "rmdir") ||
            role_is(call, "list") || (role_is(call, "unlink") && has_constant(call, "atflags", "AT_REMOVEDIR")) ||
            has_constant(call, "oflags", "O_DIRECTORY") || has_constant(call, "oflags", "O_TMPFILE"));
}

int64_t size_shown(const rondo_call *call)
{
    const rondo_arg *size = role_is(call, "stat") ? arg_named(call, "file_size") : NULL;
    bool from_end =
        role_is(call, "seek") && arg_of_kind(call, "seek") != NULL && has_constant(call, "whence", "SEEK_END");
    return size != NULL ? size->value
           : from_end   ? wrapping_sub(arg_of_kind(call, "seek")->value, call->args[1].value)
                        : -1;
}

uint64_t flags_of_call(const rondo_call *call, bool is_first)
{
    if (call->function->moves_data)
        return role_is(call, "write") ? PATH_WRITTEN : 0;
    if (role_is(call, "rename"))
        return is_first ? PATH_REMOVED : PATH_CREATED | PATH_WRITTEN;
    if (role_is(call, "link"))
        return is_first && arg_of_kind(call, "text") == NULL ? 0 : PATH_CREATED | PATH_WRITTEN;
    if (role_is(call, "mkdir") || (role_is(call, "open") && function_is(call->function, CALL_CREATES)))
        return PATH_CREATED | PATH_WRITTEN;
    if (role_is(call, "unlink") || role_is(call, "rmdir"))
        return PATH_REMOVED;
    if (!role_is(call, "open"))
        return role_is(call, "truncate") ? PATH_WRITTEN : 0;
    bool creates = has_constant(call, "oflags", "O_CREAT") || has_constant(call, "amode", "MPI_MODE_CREATE");
    bool empties = has_constant(call, "oflags", "O_TRUNC") || has_constant(call, "oflags", "O_EXCL") ||
                   has_constant(call, "amode", "MPI_MODE_EXCL");
    return (creates ? PATH_CREATED : 0) | (empties ? PATH_WRITTEN : 0) |
           (has_constant(call, "amode", "MPI_MODE_DELETE_ON_CLOSE") ? PATH_REMOVED : 0);
}

/* What is known of one path, for the thread that is being surveyed. */
struct known_path {
    uint64_t hash, flags;
    size_t root;
    bool exists, has_other_names, is_root;
    bool appends, has_parents;
    bool had_data, was_empty; /* before this thread changed it */
    int64_t size;
};

struct renaming {
    uint64_t from, to; /* hashes of mapped paths */
};

struct visitor {
    struct survey *survey;
    struct table paths; /* struct known_path, by hash of the recorded path */
    struct table own;   /* the same, by hash of the mapped path, which several recorded paths may share */
    struct table slots; /* the path that each descriptor was opened on; `| 1` keeps its hash from being 0 */
    int thread;
};

static struct known_path *look_up(struct replay *replay, struct visitor *visitor, const char *recorded, uint64_t name)
{
    ref known = (ref)table_get(replay->arena, &visitor->paths, name);
    if (known != 0)
        return arena_at(replay->arena, known);
    struct mapped_path mapped = path_mapped(replay, recorded);
    known = (ref)table_get(replay->arena, &visitor->own, mapped.hash);
    struct known_path *path =
        known != 0 ? arena_at(replay->arena, known) : ARENA_NEW(replay->arena, struct known_path, 1);
    path->hash = mapped.hash;
    path->root = mapped.root;
    path->is_root = mapped.root > 0 && strcmp(mapped.path + mapped.root_length, "/.") == 0;
    if (replay->options.roots[mapped.root].given != NULL) {
        struct stat status;
        const char *checked = path_within(replay, recorded, false);
        path->exists =
            syscall(SYS_newfstatat, AT_FDCWD, checked, &status, 0) == 0 || path_status(replay, checked, &status);
        path->has_other_names = path->exists && S_ISREG(status.st_mode) && status.st_nlink > 1;
        path->size = path->exists ? (int64_t)smaller((uint64_t)status.st_size, (uint64_t)status.st_blocks * 512) : 0;
    }
    table_put(replay->arena, &visitor->paths, name, arena_ref(replay->arena, path));
    table_put(replay->arena, &visitor->own, mapped.hash, arena_ref(replay->arena, path));
    return path;
}

static void check_change(struct replay *replay, const struct known_path *path, const char *recorded, uint64_t flags)
{
    if (replay->options.is_stage || !path->exists || !(flags & (PATH_WRITTEN | PATH_REMOVED)) ||
        role_is(replay->call, "mkdir"))
        return;
    if (path->has_other_names)
        replay_fail(replay, "%s has another hard link, which could lie outside the replay's directory",
                    path_mapped(replay, recorded).path);
    if (!replay->options.force)
        replay_fail(replay, "%s exists and would be changed; use an empty directory, or --force",
                    path_mapped(replay, recorded).path);
}

static void add_flags(struct replay *replay, uint64_t hash, uint64_t flags)
{
    if ((flags & ~path_flags(replay, hash)) != 0)
        table_put(replay->arena, &replay->process->path_flags, hash, path_flags(replay, hash) | flags);
}

/* Marks the directories above a path as existing. Creating or removing the path changes the innermost one. */
static void note_parents(struct replay *replay, const char *recorded, uint64_t change)
{
    struct mapped_path mapped = path_mapped(replay, recorded);
    const char *last = strrchr(mapped.path, '/');
    for (const char *slash = mapped.path + mapped.root_length; slash != NULL; slash = strchr(slash + 1, '/')) {
        bool is_top = slash == mapped.path + mapped.root_length;
        uint64_t hash =
            is_top ? path_root_hash(replay, mapped) : hash_bytes(mapped.path, (size_t)(slash - mapped.path), 0);
        add_flags(replay, hash, PATH_DIRECTORY | (slash == last && change != 0 ? PATH_ENTRIES_CHANGE : 0));
        if (slash == last && (change & PATH_CREATED))
            table_put(replay->arena, &replay->process->entries_made, hash, survey_entries_made(replay, hash) + 1);
    }
}

/* A *stamp* orders the calls of a process tree. From the high bits down it holds 1 + the logical clock, the bit
 * IS_FOUND, and the stream. A stream that finds a file has an edge from the stream that made it, so at equal clocks a
 * call that found the file comes later. */
enum { STREAM_BITS = 26, IS_FOUND = 1 << STREAM_BITS };

static uint64_t stamp_of(const rondo_call *call, uint64_t clock)
{
    return (1 + smaller(clock, UINT32_MAX)) << (STREAM_BITS + 1) | (call->stream & (IS_FOUND - 1));
}

static void keep_earliest(struct replay *replay, struct table *table, uint64_t hash, uint64_t stamp)
{
    uint64_t known = table_get(replay->arena, table, hash);
    if (known == 0 || (stamp < known && (stamp | IS_FOUND) != (known | IS_FOUND)))
        table_put(replay->arena, table, hash, stamp);
}

bool survey_is_untouched(const struct replay *replay, uint64_t hash, uint64_t clock)
{
    uint64_t change = table_get(replay->arena, &replay->process->first_changes, hash),
             own = stamp_of(replay->call, clock);
    return change == 0 || change == own || own >> STREAM_BITS < change >> STREAM_BITS;
}

uint64_t survey_entries_made(const struct replay *replay, uint64_t hash)
{
    return table_get(replay->arena, &replay->process->entries_made, hash);
}

/* Returns what the call shows about whether the path *existed* before this thread used it. A call that may create a
 * file but does not empty it leaves the question open, until a later call shows data in the file. */
static uint64_t existence_evidence(const struct replay *replay, const struct known_path *path, uint64_t flags)
{
    const rondo_call *call = replay->call;
    if (path->flags == 0 && call->failed)
        return found_nothing(call) ? PATH_MISSED_FIRST : PATH_FOUND_FIRST;
    if (path->flags == 0 && !(flags & PATH_CREATED))
        return PATH_FOUND_FIRST;
    if (path->flags == 0)
        return has_constant(call, "oflags", "O_EXCL") || has_constant(call, "amode", "MPI_MODE_EXCL") ||
                       role_is(call, "mkdir") || role_is(call, "link")
                   ? PATH_MISSED_FIRST
                   : 0;
    if (call->failed || (path->flags & ~(uint64_t)PATH_DIRECTORY) != PATH_CREATED)
        return 0;
    bool is_tree = rondo_trace_info(replay->trace)->is_process_tree;
    bool shows_data = role_is(call, "write") ? path->appends && call->offset > 0
                                             : is_tree && (call->bytes > 0 || size_shown(call) > 0);
    return shows_data ? PATH_FOUND_FIRST : 0;
}

/* Returns what the call shows about whether the file *held data* before this thread changed it. Existence does not
 * settle that in an MPI job, because Fortran opens every file with O_CREAT. A process tree has the order of its calls
 * instead, so its writes all count as blind and is_input() goes by PATH_REPLACED. */
static uint64_t content_evidence(const struct replay *replay, struct known_path *path, uint64_t change)
{
    const rondo_call *call = replay->call;
    if (rondo_trace_info(replay->trace)->is_process_tree)
        return PATH_WRITTEN_BLIND;
    if (!call->failed && !(path->flags & (PATH_WRITTEN | PATH_REMOVED))) {
        int64_t size = size_shown(call);
        path->had_data |= size > 0 || (role_is(call, "read") && shows_transfer(call));
        path->was_empty |= size == 0 && !path->had_data;
    }
    bool may_empty = (change & (PATH_WRITTEN | PATH_REMOVED)) && !call->function->moves_data;
    uint64_t unseen = (change & PATH_WRITTEN) && !path->had_data ? PATH_WRITTEN_BLIND : 0;
    if (path->was_empty)
        return unseen | PATH_SEEN_EMPTY;
    return unseen | (may_empty ? PATH_EMPTIED : 0);
}

static void note_flags(struct replay *replay, struct visitor *visitor, struct known_path *path, struct named_path named)
{
    const rondo_call *call = replay->call;
    uint64_t change = call->failed ? 0 : flags_of_call(call, named.is_first),
             evidence = existence_evidence(replay, path, change);
    uint64_t flags = change | evidence, stamp = stamp_of(call, named.clock);
    if (((path->flags | flags) & PATH_CREATED) && ((path->flags | evidence) & PATH_FOUND_FIRST))
        flags |= PATH_REPLACED;
    if (!call->failed && wants_directory(call))
        flags |= PATH_DIRECTORY;
    path->appends |= role_is(call, "open") && has_constant(call, "oflags", "O_APPEND");
    /* Where several threads append, no offset shows how long the file was at first. */
    if (replay->has_mpi && path->appends && (change & ~path->flags & path_flags(replay, path->hash) & PATH_WRITTEN))
        flags |= PATH_MANY_WRITERS;
    if (path->appends && (change & ~path->flags & PATH_WRITTEN) && role_is(call, "write") && call->offset == 0)
        flags |= PATH_APPENDED_AT_START;
    uint64_t new_change = change & (PATH_CREATED | PATH_REMOVED) & ~path->flags;
    if (!call->failed && (!path->has_parents || new_change != 0))
        note_parents(replay, named.path, new_change);
    path->has_parents |= !call->failed;
    if (rondo_trace_info(replay->trace)->is_process_tree) {
        if (evidence != 0 || (change & PATH_WRITTEN))
            keep_earliest(replay, &visitor->survey->first_evidence, path->hash,
                          stamp | (evidence == PATH_FOUND_FIRST ? IS_FOUND : 0));
        if (change & (PATH_WRITTEN | PATH_REMOVED))
            keep_earliest(replay, &replay->process->first_changes, path->hash, stamp);
    }
    add_flags(replay, path->hash, flags | content_evidence(replay, path, change));
    path->flags |= flags;
}

static void note_descriptors(struct replay *replay, struct visitor *visitor, const struct known_path *path)
{
    const rondo_call *call = replay->call;
    const rondo_arg *used = arg_of_kind(call, "fd");
    int result = call->function->result_param;
    if (used != NULL && table_get(replay->arena, &visitor->slots, (uint64_t)used->value) != (path->hash | 1))
        add_flags(replay, path->hash, PATH_INHERITED);
    if (result >= 0 && !call->function->moves_data && strcmp(call->function->params[result].kind, "descriptor") == 0)
        table_put(replay->arena, &visitor->slots, (uint64_t)call->args[result].value, path->hash | 1);
}

static void survey_path(struct replay *replay, struct named_path named, void *context)
{
    const rondo_call *call = replay->call;
    struct visitor *visitor = context;
    if (call->failed && !found_nothing(call) && !found_one_already(call))
        return;
    /* The cursor gives one thread after another, which says nothing about their order in time. */
    if (call->thread != visitor->thread)
        *visitor = (struct visitor){.survey = visitor->survey, .slots = visitor->slots, .thread = call->thread};
    struct known_path *path = look_up(replay, visitor, named.path, hash_text(named.path));
    /* A call that found nothing in the job could find something here. */
    if (!found_one_already(call))
        check_change(replay, path, named.path, flags_of_call(call, named.is_first));
    if (path->is_root && (call->function->moves_data || role_is(call, "rename")))
        replay_fail(replay, "--map needs a directory that stays in place, and %s is not one", named.path);
    /* If a call with two paths failed, the trace does not say which path was the cause. */
    if (!call->failed || second_path(call) == call->file)
        note_flags(replay, visitor, path, named);
    if (!call->failed && named.is_first && role_is(call, "rename"))
        *VECTOR_PUSH(replay->arena, &visitor->survey->renames, struct renaming) =
            (struct renaming){path->hash, path_mapped(replay, second_path(call)).hash};
    if (rondo_trace_info(replay->trace)->is_process_tree)
        note_descriptors(replay, visitor, path);
    if (!call->failed && shows_transfer(call) && wrapping_add(call->offset, call->bytes) > path->size)
        extents_add(replay->arena, &visitor->survey->extents,
                    (struct extent){path->hash, (uint64_t)call->offset, (uint64_t)call->offset + (uint64_t)call->bytes,
                                    0, (uint32_t)path->root, role_is(call, "read")});
}

void survey_rank(struct replay *replay, struct survey *survey)
{
    for_each_path(replay, survey_path, &(struct visitor){.survey = survey});
}

void *survey_gather(struct replay *replay, const void *own, size_t *count, size_t size, bool everywhere)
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

/* What is used as a directory under its new name was one under its old name. */
static void find_renamed_directories(struct replay *replay, const struct survey *survey)
{
    const struct renaming *renames = VECTOR_ITEMS(replay->arena, &survey->renames, struct renaming);
    for (size_t i = survey->renames.count; i-- > 0;)
        add_flags(replay, renames[i].from, path_flags(replay, renames[i].to) & PATH_DIRECTORY);
}

void survey_share(struct replay *replay, struct survey *survey)
{
    struct arena *arena = replay->arena;
    size_t count;
    const struct table_entry *own = table_entries(arena, &replay->process->path_flags, &count);
    size_t own_count = count;
    const struct table_entry *all = survey_gather(replay, own, &count, sizeof *own, true);
    table_clear(arena, &replay->process->path_flags);
    for (size_t i = 0; i < count; i++) {
        uint64_t flags = path_flags(replay, all[i].key);
        table_put(arena, &replay->process->path_flags, all[i].key,
                  flags | all[i].value | (flags & all[i].value & PATH_WRITTEN ? PATH_MANY_WRITERS : 0));
    }
    for (size_t i = 0; i < own_count; i++)
        if (own[i].value & PATH_WRITTEN)
            table_put(arena, &replay->process->path_flags, own[i].key,
                      path_flags(replay, own[i].key) | PATH_WRITTEN_HERE);

    find_renamed_directories(replay, survey);

    /* The ranks that make entries are not those that list them. */
    struct table *made = &replay->process->entries_made;
    own = table_entries(arena, made, &count);
    all = survey_gather(replay, own, &count, sizeof *own, true);
    table_clear(arena, made);
    for (size_t i = 0; i < count; i++)
        table_put(arena, made, all[i].key, table_get(arena, made, all[i].key) + all[i].value);

    extents_compact(arena, &survey->extents);
    count = survey->extents.list.count;
    void *extents =
        survey_gather(replay, arena_at(arena, survey->extents.list.items), &count, sizeof(struct extent), false);
    survey->extents.list = (struct vector){arena_ref(arena, extents), (uint32_t)count, count};
}

/* In a process tree, each thread has noted what it saw first, but only the earliest saw the job's initial state. */
static void apply_first_evidence(struct replay *replay, const struct survey *survey)
{
    size_t count;
    const struct table_entry *earliest = table_entries(replay->arena, &survey->first_evidence, &count);
    for (const struct table_entry *evidence = earliest; evidence < earliest + count; evidence++) {
        uint64_t flags = path_flags(replay, evidence->key) & ~(uint64_t)(PATH_MISSED_FIRST | PATH_REPLACED);
        flags |= !(evidence->value & IS_FOUND) ? PATH_MISSED_FIRST : flags & PATH_CREATED ? PATH_REPLACED : 0;
        /* A table cannot hold 0. PATH_FOUND_FIRST prevents that, and nothing reads it from this table. */
        table_put(replay->arena, &replay->process->path_flags, evidence->key, flags | PATH_FOUND_FIRST);
    }
}

void survey_all_ranks(struct replay *replay, struct survey *survey)
{
    int64_t ranks = rondo_trace_info(replay->trace)->ranks;
    for (replay->rank = 0; replay->rank < ranks; replay->rank++)
        links_collect(replay);
    links_rewind(replay);
    for (replay->rank = 0; replay->rank < ranks; replay->rank++)
        survey_rank(replay, survey);
    replay->rank = 0;
    apply_first_evidence(replay, survey);
    find_renamed_directories(replay, survey);
}
