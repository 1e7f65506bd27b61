#include "recover/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void catalog_note_problem(struct catalog *catalog, const char *path, const char *cause)
{
    if (catalog->problem[0] == '\0')
        (void)snprintf(catalog->problem, sizeof catalog->problem, "%.300s: %.200s", path, cause);
}

void catalog_add_job(struct catalog *catalog, const struct listed_job *job)
{
    struct listed_job *jobs = VECTOR_ITEMS(catalog->arena, &catalog->jobs, struct listed_job);
    for (struct listed_job *known = jobs; known < jobs + catalog->jobs.count; known++) {
        if (!job_key_equal(known->key, job->key))
            continue;
        uint64_t start = smaller(known->start, job->start);
        /* A later stretch knows where the trace went in the end. */
        if (job->stretch > known->stretch)
            *known = *job;
        known->start = start;
        return;
    }
    *VECTOR_PUSH(catalog->arena, &catalog->jobs, struct listed_job) = *job;
}

static void add_journal(struct catalog *catalog, const char *path, const struct arena *head, uint64_t owner)
{
    const struct journal_label *label = journal_label(head);
    const struct stream_state *state = journal_state(head);
    struct job_key key = {label->job.run, label->job.ranks, owner};
    catalog_add_job(catalog, &(struct listed_job){key, key.ranks == 0 ? label->job.start : label->process.start,
                                                  label->process.stretch, label->job});
    *VECTOR_PUSH(catalog->arena, &catalog->journals, struct listed_journal) =
        (struct listed_journal){.entry = roster_entry_of(head, label->process),
                                .key = key,
                                .seconds = (double)state->idle * state->nanoseconds_per_tick / 1e9,
                                .timed = state->timed,
                                .is_local = label->process.machine == journal_machine(),
                                .path = catalog->paths.count};
    const char *kept = arena_string(catalog->arena, path, strlen(path));
    *VECTOR_PUSH(catalog->arena, &catalog->paths, const char *) = kept;
}

/* Returns what is wrong with it, or NULL. */
static const char *look_at(struct catalog *catalog, const char *path)
{
    static uint64_t bytes[JOURNAL_HEAD_BYTES / 8];
    struct stat status;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = fd < 0 || fstat(fd, &status) != 0 ? -1 : pread(fd, bytes, sizeof bytes, 0);
    const char *problem = size < 0 ? strerror(errno) : NULL;
    if (fd >= 0)
        close(fd);
    if (size < 0)
        return problem;
    struct bundle unpacked = journal_unpack((struct slice){(const uint8_t *)bytes, (size_t)size});
    struct arena head =
        unpacked.data != NULL ? journal_image(unpacked.data, unpacked.size) : journal_image(bytes, (size_t)size);
    problem = journal_check_head(&head);
    if (problem == NULL)
        add_journal(catalog, path, &head, status.st_uid);
    bundle_free(unpacked);
    return problem;
}

static bool is_named_as_journal(const char *name)
{
    enum { RUN_DIGITS = 16 };
    return strspn(name, "0123456789abcdef") == RUN_DIGITS && name[RUN_DIGITS] == '.' &&
           name[RUN_DIGITS + strspn(name + RUN_DIGITS, ".0123456789")] == '\0';
}

void catalog_list(struct catalog *catalog, const char *spool)
{
    DIR *directory = opendir(spool);
    if (directory == NULL) {
        catalog_note_problem(catalog, spool, strerror(errno));
        return;
    }
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        char path[PATH_MAX + NAME_MAX + 2];
        (void)snprintf(path, sizeof path, "%s/%s", spool, entry->d_name);
        const char *problem = is_named_as_journal(entry->d_name) ? look_at(catalog, path) : NULL;
        if (problem != NULL && catalog->unusable++ == 0)
            catalog->problem[0] = '\0';
        if (problem != NULL)
            catalog_note_problem(catalog, path, problem);
    }
    closedir(directory);
}
