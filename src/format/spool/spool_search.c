#include "format/spool/spool_search.h"

#include "base/raw_syscalls.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

struct finder {
    const struct spool_search *search;
    const char *name;
    char directory[PATH_MAX]; /* absolute, with a slash at its end */
    enum spool_entry wanted;
    bool is_beside; /* whatever lies beside the trace is for this trace, even if it was moved there */
};

static bool is_named(const struct finder *finder, const char *name)
{
    return strcmp(finder->name, name) == 0 || (finder->search->is_pattern && fnmatch(finder->name, name, 0) == 0);
}

static bool is_for_trace(const struct finder *finder, const char *trace)
{
    char directory[PATH_MAX];
    struct stat one, other;
    const char *slash = strrchr(trace, '/');
    if (slash == NULL || !is_named(finder, slash + 1))
        return false;
    (void)snprintf(directory, sizeof directory, "%.*s", (int)(slash + 1 - trace), trace);
    return strcmp(directory, finder->directory) == 0 ||
           (raw_stat(AT_FDCWD, directory, &one) == 0 && raw_stat(AT_FDCWD, finder->directory, &other) == 0 &&
            one.st_dev == other.st_dev && one.st_ino == other.st_ino);
}

static bool read_job(const char *path, enum spool_entry entry, struct journal_job *job)
{
    if (entry == ENTRY_LIVE_SPOOL) {
        struct spool_head head;
        struct stat status;
        /* Any user may make a directory in /tmp and the other bases, so check the owner. */
        if (raw_stat(AT_FDCWD, path, &status) != 0 || status.st_uid != geteuid() || !spool_read_head(path, &head) ||
            head.is_for_rank)
            return false;
        *job = head.job;
        return true;
    }
    struct copy_head head;
    int fd = raw_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    bool is_read = fd >= 0 && spool_read_copy_head(fd, &head);
    if (fd >= 0)
        raw_close(fd);
    if (is_read)
        *job = head.job;
    return is_read;
}

static void consider(const char *path, enum spool_entry entry, uint64_t parent, void *data)
{
    const struct finder *finder = data;
    struct journal_job job;
    (void)parent;
    if (entry == finder->wanted && read_job(path, entry, &job) &&
        (finder->is_beside || is_for_trace(finder, job.trace)))
        finder->search->visit(path, entry, &job, finder->search->context);
}

static void look_in(struct finder *finder, const char *directory)
{
    if (directory != NULL)
        spool_walk(directory, (struct spool_walk){consider, finder});
}

/* Each trace's copies are in a directory with its name. */
static void look_among_interim_copies(struct finder *finder)
{
    char root[SPOOL_PATH_ROOM], path[PATH_MAX + NAME_MAX];
    struct raw_directory listing;
    spool_interim_root(getenv("XDG_STATE_HOME"), getenv("HOME"), root);
    if (!raw_open_directory(&listing, root))
        return;
    for (const char *name; (name = raw_read_directory(&listing)) != NULL;) {
        (void)snprintf(path, sizeof path, "%s/%s", root, name);
        if (is_named(finder, name))
            look_in(finder, path);
    }
}

void spool_search(const struct spool_search *search)
{
    const char *slash = strrchr(search->trace, '/'), *chosen = getenv("RONDO_SPOOL");
    struct finder finder = {search, slash == NULL ? search->trace : slash + 1, .wanted = ENTRY_LIVE_SPOOL};
    char beside[PATH_MAX + sizeof SPOOL_SUFFIX], start[PATH_MAX] = "";
    if (search->trace[0] != '/' && getcwd(start, sizeof start) == NULL)
        return;
    if (snprintf(finder.directory, PATH_MAX, "%s%s%.*s", start, strlen(start) > 1 ? "/" : "",
                 (int)(finder.name - search->trace), search->trace) >= PATH_MAX)
        return;
    look_in(&finder, chosen);
    for (const char *const *base = SPOOL_BASES; *base != NULL; base++)
        look_in(&finder, *base);
    finder.wanted = ENTRY_COPY;
    look_in(&finder, chosen);
    look_among_interim_copies(&finder);
    finder.is_beside = true;
    (void)snprintf(beside, sizeof beside, "%s" SPOOL_SUFFIX, search->trace);
    look_in(&finder, beside);
}

struct question {
    uint64_t run, start;
    bool answer;
};

static void note_newer(const char *path, enum spool_entry entry, const struct journal_job *job, void *data)
{
    struct question *question = data;
    question->answer |= job->run != question->run && job->start > question->start && !job->is_beside &&
                        (entry == ENTRY_COPY || spool_count(path, ENTRY_JOURNAL) > 0);
}

bool spool_has_newer_job(const char *trace, uint64_t run, uint64_t start)
{
    struct question question = {run, start, false};
    spool_search(&(struct spool_search){trace, false, note_newer, &question});
    return question.answer;
}

static void note_running(const char *path, enum spool_entry entry, const struct journal_job *job, void *data)
{
    struct question *question = data;
    question->answer |= entry == ENTRY_LIVE_SPOOL && job->run == question->run && spool_is_running(path);
}

bool spool_has_running_job(const char *trace, uint64_t run)
{
    struct question question = {run, 0, false};
    spool_search(&(struct spool_search){trace, false, note_running, &question});
    return question.answer;
}
