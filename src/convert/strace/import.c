#include "convert/strace/import.h"

#include "config.h"
#include "convert/strace/merge_logs.h"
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
    return analysis_print(arena, "%s:%" PRIu64 ": %s", logs->all[first->log].path, number, first->text);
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

static struct path *starting_directory(struct tasks *tasks, const char *given)
{
    char current[PATH_MAX];
    struct path *here = tasks_path(tasks, NULL, getcwd(current, sizeof current) != NULL ? current : "/", 0);
    return given == NULL ? here : tasks_path(tasks, here, given, 0);
}

struct imported strace_import(struct analysis *analysis, const char *const *logs, size_t count, const char *directory,
                              const char *path)
{
    struct arena *arena = &analysis->lasting;
    struct store *store = ARENA_NEW(arena, struct store, 1);
    store_open(store, analysis);
    struct logs parsed = logs_parse(store, logs, count);
    uint64_t lines = count_lines(analysis, &parsed);
    struct tasks tasks = {store,
                          arena,
                          .paths = STRING_TABLE_OF(arena, struct path),
                          .unknown = STRING_TABLE_OF(arena, uint64_t),
                          .untraced = STRING_TABLE_OF(arena, uint64_t),
                          .is_directory_given = directory != NULL,
                          .name.arena = arena,
                          .fstat = form_named("fstat"),
                          .copy_source = form_named("copy_source")};
    tasks.directory = starting_directory(&tasks, directory);
    tasks.unnamed_file = tasks.memory_file = (struct path){string_table_find(&tasks.paths, "/"), .is_special = true};
    struct timeframe frame = logs_merge(&parsed, &tasks);
    struct omitted unknown = omitted_list(&tasks.unknown);
    tasks.lost = unknown.calls + tasks.unnamed + tasks.unfinished + parsed.unreadable.count;

    struct writer *writer = ARENA_NEW(arena, struct writer, 1);
    writer->analysis = analysis;
    writer->is_timed = tasks.has_durations;
    writer->is_exact = tasks.has_durations && frame.has_fine_times;
    writer->job_seconds = (double)frame.length * 1e-9;
    writer_open(writer);
    progress_clear(&analysis->progress);
    struct job job = {streams_write(&tasks, writer),
                      true,
                      (uint64_t)frame.start,
                      (uint64_t)frame.length,
                      tasks.command != NULL ? tasks.command : "",
                      "",
                      "",
                      RONDO_VERSION " from strace",
                      .is_tree = true,
                      .mounts = ""};
    return (struct imported){lines,
                             tasks.calls,
                             tasks.skipped,
                             tasks.unfinished,
                             job.ranks,
                             writer_save(writer, &job, path),
                             parsed.unreadable.count,
                             first_unreadable(arena, &parsed),
                             tasks.has_durations,
                             frame.has_times,
                             frame.has_orphans,
                             tasks.has_guessed_directory ? tasks.directory->word->text : NULL,
                             tasks.unnamed,
                             tasks.lost,
                             unknown,
                             omitted_list(&tasks.untraced)};
}
