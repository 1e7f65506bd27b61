#include "replay/posix/file_links.h"

#include "model/events/function_facts.h"
#include "replay/call_actions.h"
#include "replay/posix/path_mapping.h"
#include "replay/prepare/file_survey.h"
#include "replay/prepare/path_visitor.h"

/* Links are stored, and sent between ranks, as consecutive 8-byte words. `target` is normalised and padded to fit. */
struct link {
    uint64_t name; /* a hash of the link's path */
    uint64_t clock, rank, words;
    bool is_reached; /* the current pass has come to the call that makes it */
    char target[];
};

static uint64_t name_of(struct replay *replay, const char *recorded)
{
    const char *path = path_normalised(&replay->call_arena, recorded);
    return hash_text(path);
}

/* A relative target starts from the link's directory. */
static const char *absolute_target(struct replay *replay, const char *link, const char *target)
{
    const char *slash = strrchr(link, '/');
    int directory = target[0] == '/' || slash == NULL ? 0 : (int)(slash - link);
    size_t size = (size_t)directory + strlen(target) + 2;
    char *joined = arena_array(&replay->call_arena, size, 1);
    (void)snprintf(joined, size, "%.*s/%s", directory, link, target);
    return path_normalised(&replay->call_arena, joined);
}

/* Describes the link that the current call makes. */
static struct link *link_made(struct replay *replay, struct arena *arena, uint64_t clock)
{
    const rondo_call *call = replay->call;
    const rondo_arg *text = arg_of_kind(call, "text");
    const char *name = second_path(call);
    const char *target = absolute_target(replay, name,
                                         text == NULL         ? call->file
                                         : text->text != NULL ? text->text
                                                              : "");
    size_t words = (sizeof(struct link) + strlen(target)) / sizeof(uint64_t) + 1;
    struct link *link = arena_array(arena, words, sizeof(uint64_t));
    *link = (struct link){name_of(replay, name), clock, (uint64_t)replay->rank, words, false};
    memcpy(link->target, target, strlen(target) + 1);
    return link;
}

static bool makes_link(const rondo_call *call)
{
    return role_is(call, "link") && !call->failed && call->file != NULL;
}

static void collect(struct replay *replay, struct named_path named, void *unused)
{
    (void)unused;
    if (!named.is_first || !makes_link(replay->call))
        return;
    const struct link *link = link_made(replay, &replay->call_arena, named.clock);
    for (size_t i = 0; i < link->words; i++)
        *VECTOR_PUSH(replay->arena, &replay->process->links_made, uint64_t) = ((const uint64_t *)link)[i];
}

void links_collect(struct replay *replay)
{
    for (size_t i = 0; i < rondo_function_count(replay->trace); i++) {
        if (has_role(rondo_function_at(replay->trace, i), "link")) {
            for_each_path(replay, collect, NULL);
            return;
        }
    }
}

void links_share(struct replay *replay)
{
    struct vector *made = &replay->process->links_made;
    size_t count = made->count;
    void *all = survey_gather(replay, arena_at(replay->arena, made->items), &count, sizeof(uint64_t), true);
    *made = (struct vector){arena_ref(replay->arena, all), (uint32_t)count, count};
}

void links_rewind(struct replay *replay)
{
    struct process *process = replay->process;
    const uint64_t *words = VECTOR_ITEMS(replay->arena, &process->links_made, uint64_t);
    table_clear(replay->arena, &process->links);
    process->follows_links = process->links_made.count > 0;
    for (size_t at = 0; at < process->links_made.count;) {
        const struct link *link = (const void *)&words[at];
        if (table_get(replay->arena, &process->links, link->name) == 0)
            table_put(replay->arena, &process->links, link->name, (uintptr_t)link);
        at += link->words;
    }
}

/* Returns the link with this name, or NULL. One of the rank's own counts only once the pass has reached its call. */
static const struct link *link_at(struct replay *replay, uint64_t name, uint64_t clock)
{
    const struct link *link = (const void *)(uintptr_t)table_get(replay->arena, &replay->process->links, name);
    return link != NULL && (link->is_reached || link->rank != (uint64_t)replay->rank) && link->clock <= clock ? link
                                                                                                              : NULL;
}

static bool acts_on_name(const struct replay *replay, const rondo_call *call)
{
    return has_role(call->function, "unlink,rename,link,rmdir,mkdir") || call_is(replay, call, CALL_NO_FOLLOW) ||
           has_constant(call, "atflags", "AT_SYMLINK_NOFOLLOW");
}

const char *links_resolve(struct replay *replay, const char *recorded, uint64_t clock)
{
    if (LIKELY(!replay->process->follows_links))
        return recorded;
    const char *path = path_normalised(&replay->call_arena, recorded), *resolved = recorded;
    bool keeps_last = acts_on_name(replay, replay->call);
    for (size_t length = 0, followed = 0; path[length] != '\0' && followed < MOST_LINKS_FOLLOWED;) {
        length += 1 + strcspn(path + length + 1, "/");
        const struct link *link =
            keeps_last && path[length] == '\0' ? NULL : link_at(replay, hash_bytes(path, length, 0), clock);
        if (link == NULL)
            continue;
        path = resolved = path_joined(&replay->call_arena, link->target, path + length);
        length = 0;
        followed++;
    }
    return resolved;
}

void links_follow_call(struct replay *replay, uint64_t clock)
{
    const rondo_call *call = replay->call;
    struct table *links = &replay->process->links;
    if (LIKELY(!replay->process->follows_links) || call->failed)
        return;
    if (makes_link(call)) {
        struct link *link = link_made(replay, replay->arena, clock);
        link->is_reached = true;
        table_put(replay->arena, links, link->name, (uintptr_t)link);
    } else if (role_is(call, "unlink") || role_is(call, "rename")) {
        const struct link *link = link_at(replay, name_of(replay, call->file), clock);
        uint64_t last = name_of(replay, second_path(call));
        if (link != NULL)
            table_remove(replay->arena, links, name_of(replay, call->file));
        if (link != NULL && role_is(call, "rename"))
            table_put(replay->arena, links, last, (uintptr_t)link);
        else if (link_at(replay, last, clock) != NULL)
            table_remove(replay->arena, links, last);
    }
}

/* A relative target without ".." stays inside wherever its link is moved, so it is kept. Any other becomes absolute. A
 * call that failed has no recorded target. */
const char *replay_link_target(struct replay *replay, const char *recorded)
{
    const char *link = second_path(replay->call), *target = recorded != NULL && *recorded != '\0' ? recorded : ".";
    const char *mapped = path_mapped(replay, absolute_target(replay, link, target)).path;
    if (target[0] == '/' || path_goes_up(target))
        return mapped;
    return strcmp(mapped, absolute_target(replay, path_mapped(replay, link).path, target)) == 0 ? target : mapped;
}
