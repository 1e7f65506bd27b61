#include "convert/export/darshan_job.h"

#include "analyze/counters/counters.h"
#include "base/command/plain_text.h"
#include "base/sort.h"
#include "format/mount_table.h"
#include "rondo/model.h"

#include <math.h>
#include <stdlib.h>

/* The command and the mount table follow this, as one text. */
struct job_record {
    int64_t uid;
    struct moment {
        int64_t seconds, nanoseconds;
    } start, end;
    int64_t ranks, job_id;
    char metadata[1024];
};

enum {
    REGION_BYTES = 4096,
    TEXT_BYTES = REGION_BYTES - sizeof(struct job_record) - 1,
    MOUNT_BYTES = 2048, /* the part of the text that the mount table may take */
    JOB_ID_BYTES = 256,
    SECOND = 1000000000
};

/* Returns the text as plain text of at most `room` bytes. If it had to be cut, it ends in Darshan's mark for that. */
static const char *fit_text(struct arena *arena, const char *text, size_t room)
{
    static const char MARK[] = "<TRUNCATED>";
    const char *plain = plain_text(arena, text);
    if (strlen(plain) <= room)
        return plain;
    size_t size = room - strlen(MARK);
    while (((uint8_t)plain[size] & 0xc0) == 0x80)
        size--;
    return arena_printf(arena, "%.*s%s", (int)size, plain, MARK);
}

static void note_aggregators(const rondo_like_calls *calls, void *most)
{
    const char *hints = text_of(calls->call, param_named(calls->call->function, "hints"));
    const char *value = hints == NULL ? NULL : strstr(hints, "cb_nodes=");
    if (value != NULL && (value == hints || value[-1] == ';'))
        *(uint64_t *)most = larger(*(uint64_t *)most, strtoull(value + strlen("cb_nodes="), NULL, 10));
}

/* Returns the most aggregators that a file of the job had, or 0 if the trace does not say. */
static uint64_t aggregators_of(struct analysis *analysis)
{
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *params = ARENA_NEW(&analysis->arena, uint32_t, count + 1);
    uint64_t most = 0;
    for (size_t f = 0; f < count; f++) {
        int hints = analysis->facts[f].layer == LAYER_MPIIO ? param_named(analysis->facts[f].function, "hints") : -1;
        params[f] = hints < 0 ? RONDO_LEAVE_OUT : param_bit(hints);
    }
    analysis_require(analysis, rondo_visit_calls(analysis->trace, params, note_aggregators, &most, analysis->error));
    return most;
}

/* Drishti takes the job's aggregators from the key h. PyDarshan's summary requires lib_ver, the version of Darshan's
 * runtime. Ours names the release whose counters these are, with a suffix that parsers of versions accept. */
static const char *compose_metadata(struct analysis *analysis)
{
    const rondo_info *info = analysis->info;
    struct arena *arena = &analysis->arena;
    const char *text = arena_printf(arena, "lib_ver=3.5.0+rondo\nsource=Rondo\ntimes=%s\n", times_in_words(info));
    uint64_t aggregators = aggregators_of(analysis);
    if (aggregators > 0)
        text = arena_printf(arena, "%sh=cb_nodes=%llu\n", text, (unsigned long long)aggregators);
    if (info->is_filtered || !filter_admits_all(analysis->filter))
        text = arena_printf(arena, "%sfiltered=yes\n", text);
    const char *kinds = "";
    for (size_t i = 0; i < info->unseen_count; i++)
        if (!is_among(info->unseen[i].kind, kinds))
            kinds = arena_printf(arena, "%s%s%s", kinds, *kinds != '\0' ? "," : "", info->unseen[i].kind);
    if (*kinds != '\0')
        text = arena_printf(arena, "%sunseen=%s\n", text, kinds);
    if (info->lossy_percent > 0)
        text = arena_printf(arena, "%srounded_by=%g%%\n", text, info->lossy_percent);
    if (info->job_id[strspn(info->job_id, "0123456789")] != '\0')
        text = arena_printf(arena, "%sfull_jobid=%s\n", text, fit_text(arena, info->job_id, JOB_ID_BYTES));
    return text;
}

static int compare_longest_first(const void *a, const void *b)
{
    return compare_numbers(strlen(((const rondo_mount *)b)->path), strlen(((const rondo_mount *)a)->path));
}

/* Readers give a file the longest mount point that its name begins with. So if the table must be cut, it loses the
 * shortest ones. Their files then have an unknown file system, and none has a wrong one. */
static struct slice compose_mounts(struct arena *arena, const rondo_info *info)
{
    rondo_mount *mounts = ARENA_NEW(arena, rondo_mount, info->mount_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < info->mount_count; i++)
        if (info->mounts[i].type[0] != '\0' && mount_of(info, info->mounts[i].path) == i)
            mounts[count++] = info->mounts[i];
    sort_items(arena, mounts, count, sizeof *mounts, compare_longest_first);
    struct buffer table = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const char *line =
            arena_printf(arena, "\n%s\t%s", plain_text(arena, mounts[i].type), plain_text(arena, mounts[i].path));
        if (table.size + strlen(line) > MOUNT_BYTES)
            break;
        write_bytes(&table, line, strlen(line));
    }
    /* Readers find the end of the command only if a mount follows it. */
    return table.size > 0 ? buffer_slice(&table) : slice_of_string("\nUNKNOWN\tUNKNOWN");
}

static struct moment moment_after_start(const rondo_info *info, double seconds)
{
    int64_t whole = (int64_t)seconds;
    int64_t nanoseconds = info->start_time % SECOND + llround((seconds - (double)whole) * SECOND);
    return (struct moment){info->start_time / SECOND + whole + nanoseconds / SECOND, nanoseconds % SECOND};
}

struct slice darshan_job_describe(struct analysis *analysis)
{
    const rondo_info *info = analysis->info;
    struct buffer region = {.arena = &analysis->arena};
    struct job_record job = {.uid = info->uid,
                             .start = moment_after_start(info, 0),
                             .end = moment_after_start(info, counters_run_time(info)),
                             .ranks = info->ranks,
                             .job_id = strtoll(info->job_id, NULL, 10)};
    snprintf(job.metadata, sizeof job.metadata, "%s", compose_metadata(analysis));
    struct slice mounts = compose_mounts(region.arena, info);
    const char *command = fit_text(region.arena, info->command, TEXT_BYTES - mounts.size);
    write_bytes(&region, &job, sizeof job);
    write_bytes(&region, command, strlen(command));
    write_bytes(&region, mounts.data, mounts.size);
    return buffer_slice(&region);
}
