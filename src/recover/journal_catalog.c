#include "recover/journal_catalog.h"

#include "format/spool/spool_search.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A live spool or a copy that is being listed. */
struct source {
    struct catalog *catalog;
    const struct journal_job *job;
    struct provenance provenance;
    uint64_t owner;
};

static void catalog_note_problem(struct catalog *catalog, const char *path, const char *cause)
{
    if (catalog->problem[0] == '\0')
        (void)snprintf(catalog->problem, sizeof catalog->problem, "%.300s: %.200s", path, cause);
}

static void note_unusable(struct catalog *catalog, const char *path, const char *cause)
{
    if (catalog->unusable++ == 0)
        catalog->problem[0] = '\0';
    catalog_note_problem(catalog, path, cause);
}

void catalog_add_job(struct catalog *catalog, const struct listed_job *job)
{
    struct listed_job *jobs = VECTOR_ITEMS(catalog->arena, &catalog->jobs, struct listed_job);
    for (struct listed_job *known = jobs; known < jobs + catalog->jobs.count; known++) {
        if (!job_key_equal(known->key, job->key))
            continue;
        uint64_t start = smaller(known->start, job->start);
        /* A spool from after the trace was written knows where the trace went. */
        if (job->is_written && !known->is_written)
            *known = *job;
        known->start = start;
        return;
    }
    *VECTOR_PUSH(catalog->arena, &catalog->jobs, struct listed_job) = *job;
}

struct blob catalog_read(struct stored_file file, size_t most)
{
    struct stat status;
    int fd = open(file.path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NO_BLOB;
    size_t size = file.offset != 0 ? file.size : fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    struct blob bytes = blob_make(smaller(size, most));
    for (size_t at = 0; bytes.data != NULL && at < bytes.size;) {
        ssize_t got = pread(fd, bytes.data + at, bytes.size - at, (off_t)(file.offset + at));
        at += got > 0 ? (size_t)got : 0;
        if (got <= 0) {
            blob_free(bytes);
            bytes = NO_BLOB;
            errno = got == 0 ? EBADMSG : errno;
        }
    }
    close(fd);
    return bytes;
}

static struct listed_journal *add_file(const struct source *source, struct stored_file file)
{
    struct catalog *catalog = source->catalog;
    struct job_key key = {source->job->run, source->job->ranks, source->owner};
    file.path = arena_string(catalog->arena, file.path, strlen(file.path));
    *VECTOR_PUSH(catalog->arena, &catalog->files, struct stored_file) = file;
    struct listed_journal *added = VECTOR_PUSH(catalog->arena, &catalog->journals, struct listed_journal);
    *added = (struct listed_journal){.key = key, .provenance = source->provenance, .file = catalog->files.count - 1};
    return added;
}

static struct listed_journal *add_entry(const struct source *source, struct stored_file file, uint64_t start)
{
    struct listed_journal *added = add_file(source, file);
    catalog_add_job(source->catalog,
                    &(struct listed_job){added->key, start, source->provenance.is_written, *source->job});
    return added;
}

static void add_journal(const struct source *source, struct stored_file file, const struct arena *head, uint64_t parent)
{
    const struct journal_label *label = journal_label(head);
    const struct stream_state *state = journal_state(head);
    bool is_tree = source->job->ranks == 0;
    struct listed_journal *added = add_entry(source, file, is_tree ? source->job->start : label->process.start);
    added->entry = journal_key_of(head, label->process);
    if (parent != 0) {
        added->entry.child = 1 + label->process.number;
        added->entry.process.number = parent - 1;
    }
    added->seconds = (double)state->idle * state->nanoseconds_per_tick / 1e9;
    added->timed = state->timed;
}

static void look_at(const struct source *source, struct stored_file file, enum spool_entry entry, uint64_t parent)
{
    if (entry == ENTRY_LATE) {
        add_entry(source, file, source->job->start)->is_late_file = true;
        return;
    }
    if (entry == ENTRY_PROCESS_LOG) {
        add_file(source, file)->is_process_log = true;
        return;
    }
    /* A packed head may be a little longer than an unpacked one. */
    struct blob bytes = catalog_read(file, (size_t)2 * JOURNAL_HEAD_BYTES);
    if (bytes.data == NULL) {
        if (errno != ENOENT)
            note_unusable(source->catalog, file.path, strerror(errno));
        return;
    }
    bytes = journal_unpack(bytes, JOURNAL_HEAD_BYTES);
    struct arena head = journal_image(bytes.data, bytes.size);
    const char *problem = journal_check_head(&head);
    if (problem == NULL && (parent == 0 ? journal_label(&head)->job.run != source->job->run ||
                                              journal_label(&head)->job.ranks != source->job->ranks
                                        : parent > source->job->ranks))
        problem = "it is another job's";
    if (problem == NULL)
        add_journal(source, file, &head, parent);
    else
        note_unusable(source->catalog, file.path, problem);
    blob_free(bytes);
}

static void look_at_live_file(const char *path, enum spool_entry entry, uint64_t parent, void *source)
{
    if (entry == ENTRY_JOURNAL || entry == ENTRY_LATE || entry == ENTRY_PROCESS_LOG)
        look_at(source, (struct stored_file){path, 0, 0}, entry, parent);
}

/* The lock is held until the command ends, so that the saver process does not remove the journals meanwhile. */
static void list_live_spool(struct catalog *catalog, const char *path, uint64_t owner)
{
    static struct spool_head head;
    /* A saver that is making its last copy holds a lock too. Wait for it, or the job would seem to be running. */
    close(spool_lock(path, LOCK_SH));
    bool is_running = spool_is_running(path);
    int lock = spool_lock(path, LOCK_SH);
    if (lock < 0 || !spool_read_head(path, &head)) {
        if (access(path, F_OK) == 0)
            note_unusable(catalog, path, "it is damaged, or another version of Rondo wrote it");
        return;
    }
    struct source source = {catalog, &head.job, {0, is_running, head.is_written}, owner};
    if (!head.is_for_rank)
        spool_walk(path, (struct spool_walk){look_at_live_file, &source});
}

static void list_copy(struct catalog *catalog, const char *path, const struct stat *status)
{
    static struct copy_head head;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || !spool_read_copy_head(fd, &head)) {
        if (fd >= 0 || errno != ENOENT)
            note_unusable(catalog, path,
                          fd < 0 ? strerror(errno) : "it is damaged, or another version of Rondo wrote it");
    } else {
        struct source source = {
            catalog, &head.job, {head.is_final ? 0 : head.time, false, head.is_written}, status->st_uid};
        struct copy_item item;
        for (uint64_t at = sizeof head, size = (uint64_t)status->st_size; at < size; at += item.size) {
            bool is_read = pread(fd, &item, sizeof item, (off_t)at) == sizeof item;
            at += sizeof item;
            if (!is_read || at > size || item.size > size - at) {
                note_unusable(catalog, path, "its end is cut off");
                break;
            }
            look_at(&source, (struct stored_file){path, at, item.size},
                    item.entry == ENTRY_LATE || item.entry == ENTRY_PROCESS_LOG ? (enum spool_entry)item.entry
                                                                                : ENTRY_JOURNAL,
                    item.parent);
        }
    }
    if (fd >= 0)
        close(fd);
}

static void list_entry(const char *path, enum spool_entry entry, uint64_t parent, void *data)
{
    struct catalog *catalog = data;
    struct stat status;
    (void)parent;
    if ((entry != ENTRY_LIVE_SPOOL && entry != ENTRY_COPY) || stat(path, &status) != 0)
        return;
    uint64_t identity = hash_pair(status.st_dev, status.st_ino);
    if (table_get(catalog->arena, &catalog->listed, identity) != 0)
        return;
    table_put(catalog->arena, &catalog->listed, identity, true);
    if (entry == ENTRY_LIVE_SPOOL)
        list_live_spool(catalog, path, status.st_uid);
    else
        list_copy(catalog, path, &status);
}

static void list_found(const char *path, enum spool_entry entry, const struct journal_job *job, void *catalog)
{
    (void)job;
    list_entry(path, entry, 0, catalog);
}

/* Lists the late files that a node left for the node that was extending the trace, which may have died. */
static void list_waiting(const char *path, enum spool_entry entry, uint64_t parent, void *data)
{
    struct catalog *catalog = data;
    uint64_t run = strtoull(strrchr(path, '/') + 1, NULL, 16);
    for (size_t i = 0; entry == ENTRY_LATE && parent == 0 && i < catalog->jobs.count; i++) {
        struct listed_job job = VECTOR_ITEMS(catalog->arena, &catalog->jobs, struct listed_job)[i];
        if (job.key.run == run)
            look_at(&(struct source){catalog, &job.facts, {0, false, true}, job.key.owner},
                    (struct stored_file){path, 0, 0}, entry, 0);
    }
}

void catalog_list(struct catalog *catalog, const char *spool)
{
    char path[PATH_MAX];
    int length = (int)strlen(spool) - (int)strlen(SPOOL_SUFFIX);
    (void)snprintf(path, sizeof path, "%s/" SPOOL_HEAD, spool);
    if (access(path, F_OK) == 0) {
        list_entry(spool, ENTRY_LIVE_SPOOL, 0, catalog);
        return;
    }
    if (length > 0 && strcmp(spool + length, SPOOL_SUFFIX) == 0) {
        (void)snprintf(path, sizeof path, "%.*s", length, spool);
        spool_search(&(struct spool_search){path, true, list_found, catalog});
    }
    glob_t matches;
    if (access(spool, F_OK) != 0 && glob(spool, 0, NULL, &matches) == 0) {
        /* The name is a wildcard that the shell did not expand. A match that does not exist is a dangling link. */
        for (size_t i = 0; i < matches.gl_pathc; i++)
            if (access(matches.gl_pathv[i], F_OK) == 0)
                catalog_list(catalog, matches.gl_pathv[i]);
        globfree(&matches);
    }
    int error = spool_walk(spool, (struct spool_walk){list_entry, catalog});
    if (error != 0)
        catalog_note_problem(catalog, spool, strerror(error));
    spool_walk(spool, (struct spool_walk){list_waiting, catalog});
}
