#include "recover/recover.h"

#include "base/error.h"
#include "base/utf8.h"
#include "format/container.h"
#include "format/load_file.h"
#include "format/spool/process_log.h"
#include "model/writer/save_trace.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The job that is being recovered. */
struct job_merge {
    struct sources *sources;
    struct arena *arena;
    const struct listed_job *job;
    struct listed_journal *journals; /* in the order of the trace */
    size_t count, exported;
    struct vector late_files, process_logs;
    struct table ranks;   /* of a tree: 1 + the rank of each process that has been exported, by its number */
    uint64_t copy_time;   /* of the oldest copy that is used and may lack calls */
    uint64_t next_thread; /* the first thread number for a rank's child processes */
    uint64_t start;
    double length;
};

/* Prefers the user's own job, then the job that the trace's name stands for over its child jobs, then the latest. */
static bool is_likelier(const struct listed_job *a, const struct listed_job *b)
{
    if ((a->key.owner == geteuid()) != (b->key.owner == geteuid()))
        return a->key.owner == geteuid();
    return !a->facts.is_beside != !b->facts.is_beside ? !a->facts.is_beside : a->start > b->start;
}

static void print_other_job(const struct listed_job *job)
{
    char line[256], start[32] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)(job->start / 1000000000)}, &parts) != NULL)
        (void)strftime(start, sizeof start, "%Y-%m-%dT%H:%M:%SZ", &parts);
    (void)snprintf(line, sizeof line, "--job %016" PRIx64 ", started %s: %.100s", job->key.run, start,
                   job->facts.command);
    utf8_sanitize(line);
    (void)fprintf(stderr, "rondo: the spool also holds %s\n", line);
}

static const struct listed_job *choose_job(const struct catalog *catalog, uint64_t run)
{
    enum { MOST_MENTIONED = 20 };
    const struct listed_job *jobs = VECTOR_ITEMS(catalog->arena, &catalog->jobs, struct listed_job), *chosen = NULL;
    for (const struct listed_job *job = jobs; job < jobs + catalog->jobs.count; job++)
        if ((run == 0 || job->key.run == run) && (chosen == NULL || is_likelier(job, chosen)))
            chosen = job;
    for (size_t i = 0; (run == 0 || chosen == NULL) && i < smaller(catalog->jobs.count, MOST_MENTIONED); i++)
        if (&jobs[i] != chosen)
            print_other_job(&jobs[i]);
    return chosen;
}

static bool is_same_thread(const struct listed_journal *a, const struct listed_journal *b)
{
    return a->entry.process.number == b->entry.process.number && a->entry.child == b->entry.child &&
           a->entry.thread == b->entry.thread;
}

static bool is_newer(const struct listed_journal *a, const struct listed_journal *b)
{
    if (a->entry.process.stretch != b->entry.process.stretch)
        return a->entry.process.stretch > b->entry.process.stretch;
    uint64_t ours = a->provenance.copy_time, theirs = b->provenance.copy_time;
    return theirs != 0 && (ours == 0 || ours > theirs); /* a journal with all its calls has no copy time */
}

/* Selects the job's journals, sorts them and keeps the newest version of each. A journal may be in a live spool and in
 * several copies, and a stream that is moving to a new journal is briefly in two. */
static void take_journals(struct job_merge *merge)
{
    const struct catalog *catalog = &merge->sources->catalog;
    struct listed_journal *all = VECTOR_ITEMS(catalog->arena, &catalog->journals, struct listed_journal);
    bool is_tree = merge->job->key.ranks == 0;
    size_t count = 0;
    for (size_t i = 0; i < catalog->journals.count; i++) {
        if (job_key_equal(all[i].key, merge->job->key) && all[i].is_late_file)
            *VECTOR_PUSH(merge->arena, &merge->late_files, struct listed_journal) = all[i];
        else if (job_key_equal(all[i].key, merge->job->key) && all[i].is_process_log)
            *VECTOR_PUSH(merge->arena, &merge->process_logs, struct listed_journal) = all[i];
        else if (job_key_equal(all[i].key, merge->job->key))
            all[count++] = all[i];
    }
    journal_keys_sort(merge->arena, all, count, sizeof *all, is_tree);
    merge->journals = all;
    for (size_t i = 0; i < count; i++) {
        struct listed_journal *last = &all[merge->count - (merge->count > 0)];
        if (merge->count == 0 || !is_same_thread(last, &all[i]) || last->entry.stream_id != all[i].entry.stream_id)
            all[merge->count++] = all[i];
        else if (is_newer(&all[i], last))
            *last = all[i];
    }
}

static double start_of(const struct job_merge *merge, const struct listed_journal *journal)
{
    return (double)(larger(journal->entry.process.start, merge->start) - merge->start);
}

static struct blob absent(const struct job_merge *merge, struct missing_ranks missing_ranks)
{
    missing_ranks.timed = merge->count == 0 || merge->journals->timed;
    return bundle_of_missing_ranks(missing_ranks, (struct job_clock){0, merge->length, 0, 0});
}

/* Merges the streams of the process whose journals start at index *at, and moves *at past them. */
static struct blob export_process(struct job_merge *merge, size_t *at, uint64_t rank)
{
    const struct listed_journal *journal = &merge->journals[*at], *end = merge->journals + merge->count;
    struct bundle_merger pile = {0};
    uint64_t next_thread = merge->next_thread;
    table_put(merge->arena, &merge->ranks, journal->entry.process.number, 1 + rank);
    for (uint64_t number = journal->entry.process.number; journal < end && journal->entry.process.number == number;
         journal++, ++*at) {
        double start = start_of(merge, journal);
        bool is_child = journal->entry.child != 0;
        uint64_t thread = is_child ? next_thread : journal->entry.thread, copy_time = journal->provenance.copy_time;
        next_thread = larger(next_thread, thread + 1);
        struct export_request request = {.file = journal->file,
                                         .rank = rank,
                                         .thread = thread,
                                         .child = journal->entry.child,
                                         .start = merge->job->key.ranks == 0 || is_child ? (uint64_t)start / 1000 : 0,
                                         .clock = {start, merge->length, merge->count, 0},
                                         .is_last = journal + 1 == end || !is_same_thread(journal, journal + 1)};
        struct blob bundle = sources_export(merge->sources, journal->listed_by, request);
        merge->exported += bundle.data != NULL;
        if (copy_time != 0 && (merge->copy_time == 0 || copy_time < merge->copy_time))
            merge->copy_time = copy_time;
        bundle_merger_add(&pile, bundle.data != NULL
                                     ? bundle
                                     : absent(merge, (struct missing_ranks){rank, 1, .thread = thread,
                                                                            .stream_id = journal->entry.stream_id}));
    }
    return bundle_merger_finish(&pile);
}

static uint64_t rank_of(uint64_t number, const void *context)
{
    const struct job_merge *merge = context;
    return table_get(merge->arena, &merge->ranks, number);
}

/* Names a tree's processes from the longest copy of its log. Without `takes_all`, it names only those exported. */
static struct blob with_processes(const struct job_merge *merge, struct blob streams, bool takes_all)
{
    struct blob log = NO_BLOB;
    if (merge->job->key.ranks != 0 || merge->count == 0)
        return streams;
    for (size_t i = 0; i < merge->process_logs.count; i++) {
        const struct listed_journal *file = &VECTOR_ITEMS(merge->arena, &merge->process_logs, struct listed_journal)[i];
        struct blob copy = sources_export(merge->sources, file->listed_by,
                                          (struct export_request){.file = file->file, .is_whole_file = true});
        blob_free(copy.size > log.size ? log : copy);
        log = copy.size > log.size ? copy : log;
    }
    const struct journal_process *any = &merge->journals->entry.process;
    struct blob rows =
        process_log_rows(&(struct log_reading){blob_slice(log), takes_all ? 0 : log.size,
                                               any->origin - (any->start - merge->start), rank_of, .context = merge});
    streams = bundle_with_processes(streams, blob_slice(rows));
    blob_free(rows);
    blob_free(log);
    return streams;
}

static struct blob partial_trace(struct job_merge *merge)
{
    const struct journal_job *facts = &merge->job->facts;
    merge->start = merge->job->start;
    for (const struct listed_journal *journal = merge->journals; journal < merge->journals + merge->count; journal++)
        if (start_of(merge, journal) + journal->seconds * 1e9 > merge->length)
            merge->length = start_of(merge, journal) + journal->seconds * 1e9;
    struct bundle_merger pile = {0};
    uint64_t rank = 0;
    for (size_t at = 0; at < merge->count || rank < facts->ranks;) {
        uint64_t next = at == merge->count  ? facts->ranks
                        : facts->ranks == 0 ? rank
                                            : merge->journals[at].entry.process.number;
        bundle_merger_add(&pile, next > rank ? absent(merge, (struct missing_ranks){rank, .count = next - rank})
                                             : export_process(merge, &at, rank));
        rank = larger(next, rank + 1);
    }
    struct job job = {rank,
                      false,
                      merge->start,
                      (uint64_t)merge->length,
                      facts->command,
                      facts->user,
                      facts->id,
                      facts->tracer_version,
                      .is_tree = facts->ranks == 0,
                      .has_threads = facts->has_threads,
                      .run = facts->run,
                      .uid = facts->uid,
                      .copy_time = merge->copy_time,
                      .lineage = facts->lineage,
                      .has_relatives = true};
    struct blob streams = with_processes(merge, bundle_merger_finish(&pile), true);
    struct blob file = streams.data == NULL || merge->exported + merge->late_files.count == 0
                           ? NO_BLOB
                           : container_encode(&job, streams);
    blob_free(streams);
    return file;
}

static bool has_tail(const struct job_merge *merge, const struct trace_file *file, uint64_t rank)
{
    for (size_t i = 0; i < file->tails.count; i++)
        if (VECTOR_ITEMS(merge->arena, &file->tails, struct tail)[i].rank == rank)
            return true;
    return false;
}

static void add_section(struct buffer *out, struct blob section)
{
    if (section.data == NULL)
        arena_fail(out->arena, ARENA_NO_MEMORY);
    write_bytes(out, section.data, section.size);
    blob_free(section);
}

/* Appends each late file once. It may be in several copies, or in the trace already. */
static void add_late_files(const struct job_merge *merge, struct buffer *out)
{
    for (size_t i = 0; i < merge->late_files.count; i++) {
        const struct listed_journal *file = &VECTOR_ITEMS(merge->arena, &merge->late_files, struct listed_journal)[i];
        struct blob bytes = sources_export(merge->sources, file->listed_by,
                                           (struct export_request){.file = file->file, .is_whole_file = true});
        if (bytes.size > 0 && memmem(out->data, out->size, bytes.data, bytes.size) == NULL)
            write_bytes(out, bytes.data, bytes.size);
        blob_free(bytes);
    }
}

static bool is_lacking(const struct job_merge *merge, const struct trace_file *file,
                       const struct listed_journal *journal)
{
    if (!file->job.is_tree && journal->entry.child == 0)
        return journal->entry.process.stretch > 0 && !has_tail(merge, file, journal->entry.process.number);
    return file->lacks_tail && journal->provenance.is_written;
}

/* Adds the calls that were made after the job wrote its trace, and did not get into it. */
static void add_late_calls(struct job_merge *merge, struct buffer *out)
{
    enum { FIRST_LATE_CHILD = 1000000 }; /* above the rank's own threads, whose number the spool lacks */
    add_late_files(merge, out);
    struct trace_file file = container_decode(merge->arena, buffer_slice(out));
    merge->start = file.job.start;
    merge->length = (double)file.job.length;
    merge->next_thread = FIRST_LATE_CHILD;
    size_t late = 0;
    for (size_t i = 0; i < merge->count; i++)
        if (is_lacking(merge, &file, &merge->journals[i]))
            merge->journals[late++] = merge->journals[i];
    merge->count = late;
    for (size_t at = 0, next = file.ranks; at < late;) {
        uint64_t rank = file.job.is_tree ? next++ : merge->journals[at].entry.process.number;
        struct blob streams = export_process(merge, &at, rank);
        streams = at == late ? with_processes(merge, streams, false) : streams;
        add_section(out, streams.data == NULL ? NO_BLOB : container_encode_tail(rank, streams));
        blob_free(streams);
    }
}

static bool is_running(const struct job_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++)
        if (merge->journals[i].provenance.is_running)
            return true;
    return false;
}

/* Extends the job's finished trace if there is one, and otherwise builds a partial trace. What recovery adds to a
 * finished trace follows a mark, so that recovering twice gives the same file. */
static struct blob make_trace(struct job_merge *merge, const char *output)
{
    uint64_t run = merge->job->key.run;
    struct buffer out = {.arena = merge->arena};
    struct blob finished = load_finished_trace(output, run);
    /* The job will add its late calls itself. */
    if (finished.data != NULL && is_running(merge))
        return finished;
    if (finished.data == NULL)
        finished = load_finished_trace(merge->job->facts.trace, run);
    struct blob base = finished.data != NULL ? finished : partial_trace(merge);
    if (base.data == NULL)
        return NO_BLOB;
    container_copy_valid_sections(blob_slice(base), &out);
    if (finished.data != NULL) {
        add_section(&out, container_encode_mark(MARK_RECOVERED));
        add_late_calls(merge, &out);
    } else {
        add_late_files(merge, &out);
    }
    blob_free(base);
    return blob_move(&out);
}

static bool refuse_empty(const struct recovery *recovery, rondo_error *error)
{
    const struct catalog *catalog = &recovery->sources.catalog;
    if (catalog->jobs.count > 0)
        return set_error(error, "the spool has no job %016" PRIx64, recovery->run);
    if (catalog->problem[0] == '\0')
        return set_error(error, "%s holds no journals; it is no spool, or the job had recorded nothing yet",
                         recovery->sources.spools[0]);
    return set_error(error, "%s%s", catalog->problem,
                     catalog->unusable > 0
                         ? ""
                         : "; a job that finishes removes its spool, and one without room for journals has none");
}

/* If the output's name still has a wildcard, because the shell found no such spool, uses the name of the job's
 * trace. */
static bool name_output(struct recovery *recovery, const struct listed_job *job)
{
    static char path[PATH_MAX];
    const char *name = strrchr(job->facts.trace, '/'), *given = strrchr(recovery->output, '/');
    given = given == NULL ? recovery->output : given + 1;
    if (recovery->may_replace || strpbrk(given, "*?[") == NULL)
        return true;
    (void)snprintf(path, sizeof path, "%.*s%s", (int)(given - recovery->output), recovery->output,
                   name == NULL ? "" : name + 1);
    recovery->output = path;
    return name != NULL;
}

static struct blob try_recovery(struct recovery *recovery, rondo_error *error)
{
    struct catalog *catalog = &recovery->sources.catalog;
    jmp_buf jump;
    if (!ARENA_TRY(catalog->arena, jump)) {
        load_set_error(error, recovery->output, catalog->arena->error);
        return NO_BLOB;
    }
    struct job_merge merge = {&recovery->sources, catalog->arena, .job = choose_job(catalog, recovery->run),
                              .next_thread = 1};
    if (merge.job == NULL) {
        refuse_empty(recovery, error);
        return NO_BLOB;
    }
    utf8_sanitize(catalog->problem);
    if (catalog->unusable > 0)
        (void)fprintf(stderr, "rondo: %s; left out%s\n", catalog->problem,
                      catalog->unusable > 1 ? ", as are other files like it" : "");
    recovery->run = merge.job->key.run;
    take_journals(&merge);
    if (!name_output(recovery, merge.job))
        arena_fail(catalog->arena, "say where the trace should go with -o");
    struct blob file = make_trace(&merge, recovery->output);
    if (file.data == NULL)
        set_error(error, merge.exported == 0 ? "none of the job's journals can be used"
                                             : "the journals do not merge: they are damaged, or memory ran out");
    return file;
}

rondo_trace *recover_trace(struct recovery *recovery, rondo_error *error)
{
    struct blob file = try_recovery(recovery, error);
    rondo_trace *trace = file.data == NULL ? NULL : rondo_open_memory(file.data, file.size, error);
    bool is_placed = trace != NULL && save_trace(recovery->output, file, recovery->may_replace, error);
    blob_free(file);
    if (!is_placed)
        rondo_close(trace);
    return is_placed ? trace : NULL;
}
