#include "convert/strace/import.h"

#include "config.h"
#include "convert/strace/merge_logs.h"
#include "convert/strace/process_rows.h"
#include "convert/strace/write_streams.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

static const char *first_unreadable(struct arena *arena, const struct logs *logs)
{
    const struct unreadable *first = &logs->unreadable;
    uint64_t number = first->line + 1;
    if (first->count == 0)
        return NULL;
    for (const struct piece *piece = logs->all[first->log].first; piece != first->piece; piece = piece->next)
        number += piece->lines;
    return arena_printf(arena, "%s:%" PRIu64 ": %s", logs->all[first->log].path, number, first->text);
}

/* Fails if a log has lines but no readable one, or if all logs are empty. One empty log is normal: strace -ff leaves it
 * for a thread that made none of the selected calls. */
static uint64_t count_lines(struct analysis *analysis, const struct logs *logs)
{
    uint64_t all = 0;
    for (const struct log *log = logs->all; log < logs->all + logs->count; log++) {
        uint64_t lines = 0, readable = 0;
        for (const struct piece *piece = log->first; piece != NULL; piece = piece->next) {
            lines += piece->lines;
            readable += piece->readable;
        }
        if (lines > 0 && readable == 0)
            analysis_fail(
                analysis,
                "no line of %s is one that strace writes for a call; a packed log can come through a pipe, as '-'",
                log->path);
        all += lines;
    }
    if (all == 0)
        analysis_fail(analysis, "%s is empty", logs->all->path);
    return all;
}

static struct path *starting_directory(struct logged_job *logged, const char *given)
{
    char current[PATH_MAX];
    struct path *here = resolve_path(logged, NULL, getcwd(current, sizeof current) != NULL ? current : "/", 0);
    return given == NULL ? here : resolve_path(logged, here, given, 0);
}

struct imported strace_import(struct analysis *analysis, const char *const *logs, size_t count, const char *directory,
                              const char *path)
{
    struct arena *arena = &analysis->lasting;
    struct store *store = ARENA_NEW(arena, struct store, 1);
    store_open(store, analysis);
    struct logs parsed = logs_parse(store, logs, count);
    uint64_t lines = count_lines(analysis, &parsed);
    struct logged_job logged = {store,
                                arena,
                                .paths = STRING_TABLE_OF(arena, struct path),
                                .unknown = STRING_TABLE_OF(arena, uint64_t),
                                .untraced = STRING_TABLE_OF(arena, uint64_t),
                                .is_directory_given = directory != NULL,
                                .name.arena = arena,
                                .fstat = form_named("fstat"),
                                .copy_source = form_named("copy_source")};
    logged.directory = starting_directory(&logged, directory);
    logged.unnamed_file = logged.memory_file = (struct path){string_table_find(&logged.paths, "/"), .is_special = true};
    struct timeframe frame = logs_merge(&parsed, &logged);
    struct omitted unknown = omitted_list(&logged.unknown);
    logged.lost = unknown.calls + logged.unnamed + logged.unfinished + parsed.unreadable.count;

    struct writer *writer = ARENA_NEW(arena, struct writer, 1);
    writer->analysis = analysis;
    writer->is_timed = logged.has_durations;
    writer->is_exact = logged.has_durations && frame.has_fine_times;
    writer->job_seconds = (double)frame.length * 1e-9;
    writer_open(writer);
    progress_clear(&analysis->progress);
    struct job job = {streams_write(&logged, writer),
                      true,
                      (uint64_t)frame.start,
                      (uint64_t)frame.length,
                      logged.command != NULL ? logged.command : "",
                      "",
                      "",
                      RONDO_VERSION " from strace",
                      .is_tree = true,
                      .mounts = ""};
    writer->processes = process_rows_make(&logged);
    return (struct imported){lines,
                             logged.calls,
                             logged.skipped,
                             logged.unfinished,
                             job.ranks,
                             writer_save(writer, &job, path),
                             parsed.unreadable.count,
                             first_unreadable(arena, &parsed),
                             logged.has_durations,
                             frame.has_times,
                             frame.has_orphans,
                             logged.has_guessed_directory ? logged.directory->word->text : NULL,
                             logged.unnamed,
                             logged.lost,
                             unknown,
                             omitted_list(&logged.untraced)};
}
