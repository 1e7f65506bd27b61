#include "replay/prepare/directory_listings.h"

#include "replay/posix/path_mapping.h"
#include "replay/prepare/file_survey.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FILLER "rondo-entry-"

/* A rank's first pass through a directory. */
struct listing {
    const char *path; /* as recorded, with the job's links resolved */
    uint64_t entries; /* with "." and ".." */
    bool has_ended, is_filled;
};

static uint64_t key_of(const struct replay *replay)
{
    return hash_bytes(replay->call->file, strlen(replay->call->file), (uint64_t)replay->rank);
}

/* Returns NULL if the rank has not listed the current call's directory. */
static struct listing *listing_of_call(struct replay *replay)
{
    ref listing = (ref)table_get(replay->arena, &replay->process->listings, key_of(replay));
    return listing == 0 ? NULL : arena_at(replay->arena, listing);
}

static uint64_t entries_given(const rondo_call *call)
{
    const rondo_arg *entries = arg_named(call, "entries");
    int64_t count = entries != NULL                   ? entries->value
                    : arg_of_kind(call, "fd") != NULL ? call->args[call->function->result_param].value > 0
                                                      : call->args[call->function->result_param].value;
    return count < 0 ? 0 : (uint64_t)count;
}

void listings_note(struct replay *replay, struct named_path named)
{
    const rondo_call *call = replay->call;
    bool lists = role_is(call, "list") && !call->failed && call->function->result_param >= 0;
    if (!lists) {
        if (replay->process->listings.count > 0 && (role_is(call, "close") || role_is(call, "seek")) &&
            listing_of_call(replay) != NULL)
            listing_of_call(replay)->has_ended = true;
        return;
    }
    struct listing *listing = listing_of_call(replay);
    if (listing == NULL) {
        listing = ARENA_NEW(replay->arena, struct listing, 1);
        listing->path = arena_string(replay->arena, named.path, strlen(named.path));
        table_put(replay->arena, &replay->process->listings, key_of(replay), arena_ref(replay->arena, listing));
    }
    listing->entries += listing->has_ended ? 0 : entries_given(call);
    listing->has_ended |= entries_given(call) == 0 || arg_of_kind(call, "fd") == NULL;
}

static void count_present(struct replay *replay, long fd, uint64_t *named, uint64_t *fillers)
{
    char *entries = arena_scratch(replay->arena);
    for (long size; (size = syscall(SYS_getdents64, fd, entries, ARENA_SCRATCH_BYTES)) > 0;)
        for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen)
            ++*(strncmp(((struct dirent64 *)at)->d_name, FILLER, strlen(FILLER)) == 0 ? fillers : named);
}

/* Adds files until the directory has `entries`, counting `to_come` that the job may create. Ranks that do this at the
 * same time choose the same names. */
static void fill(struct replay *replay, const char *path, uint64_t entries, uint64_t to_come)
{
    uint64_t named = to_come, fillers = 0;
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    count_present(replay, fd, &named, &fillers);
    for (uint64_t i = named + fillers < entries ? 0 : entries; named + i < entries; i++) {
        char name[sizeof FILLER + 24];
        (void)snprintf(name, sizeof name, FILLER "%llu", (unsigned long long)i);
        if (syscall(SYS_mknodat, fd, name, S_IFREG | 0644, 0) != 0 && errno != EEXIST)
            break;
    }
    syscall(SYS_close, fd);
}

void listings_fill(struct replay *replay)
{
    size_t count;
    const struct table_entry *entries = table_entries(replay->arena, &replay->process->listings, &count);
    for (size_t i = 0; i < count; i++) {
        struct listing *listing = arena_at(replay->arena, (ref)entries[i].value);
        arena_reset(&replay->call_arena);
        struct mapped_path mapped = path_mapped(replay, listing->path);
        uint64_t flags = path_flags(replay, mapped.hash);
        /* A directory that the job created is not filled: the trace has its entries, or untraced calls made them. */
        listing->is_filled = !(flags & PATH_ENTRIES_CHANGE) || !was_found(flags);
        if (was_found(flags))
            fill(replay, path_within(replay, listing->path, false), listing->entries,
                 survey_entries_made(replay, mapped.hash));
    }
}

void replay_before_listing(struct replay *replay)
{
    struct listing *listing = replay->call->file == NULL ? NULL : listing_of_call(replay);
    if (listing == NULL || listing->is_filled)
        return;
    pacer_expect_work(&replay->pacer);
    listing->is_filled = true;
    fill(replay, path_within(replay, replay->call->file, false), listing->entries, 0);
}
