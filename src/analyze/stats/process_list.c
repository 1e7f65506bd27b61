#include "analyze/stats/process_list.h"

#include "base/command/plain_text.h"
#include "base/command/string_table.h"
#include "base/command/units.h"
#include "base/sort.h"
#include "model/events/analysis_context.h"

#include <inttypes.h>

struct like_processes {
    const rondo_process *first;
    size_t count;
    int64_t first_rank, last_rank;
};

static const char *ending_in_words(struct arena *arena, const rondo_process *process)
{
    return process->signal != 0        ? arena_printf(arena, ", ended by signal %d", process->signal)
           : process->exit_status >= 0 ? arena_printf(arena, ", exit %d", process->exit_status)
           : process->next != NULL     ? ", then exec"
                                       : "";
}

/* The next command of an MPI job says where this one's ranks end. */
static int64_t last_rank_of(const rondo_trace *trace, const rondo_process *process)
{
    int64_t ranks = rondo_trace_info(trace)->ranks;
    if (!process->stands_for_ranks || process->rank < 0)
        return process->rank;
    return (int64_t)FIRST_INDEX_WHERE(rank, (size_t)process->rank, (size_t)ranks,
                                      rondo_rank_process(trace, (int64_t)rank) != process) -
           1;
}

static void print_like(struct arena *arena, const struct like_processes *like, const char *label, bool is_tree)
{
    const rondo_process *first = like->first;
    const char *ranks = like->first_rank < 0 ? ""
                        : like->first_rank == like->last_rank
                            ? arena_printf(arena, "rank %" PRId64, like->first_rank)
                            : arena_printf(arena, "ranks %" PRId64 "..%" PRId64, like->first_rank, like->last_rank);
    const char *who = first->joined_mpi_job                ? "joined an MPI job"
                      : first->is_untraced                 ? "untraced"
                      : *ranks == '\0'                     ? "no calls"
                      : is_tree || first->stands_for_ranks ? ranks
                                                           : arena_printf(arena, "child of %s", ranks);
    printf("%-10s%s%s%s: %.200s\n", label, who, first->is_forked ? ", forked" : "", ending_in_words(arena, first),
           arena_printf(arena, "%s%s",
                        like->count > 1 ? arena_printf(arena, "%s like ", format_count((double)like->count).text) : "",
                        plain_text(arena, first->command)));
}

static void print_all(struct analysis *analysis, void *unused)
{
    enum { MOST_LINES = 30 };
    (void)unused;
    struct arena *arena = &analysis->lasting;
    struct string_table kinds = STRING_TABLE_OF(arena, struct like_processes);
    struct buffer key = {.arena = arena};
    for (size_t i = 0; i < rondo_process_count(analysis->trace); i++) {
        const rondo_process *process = rondo_process_at(analysis->trace, i);
        char traits[64];
        key.size = 0;
        write_masking_numbers(&key, process->command, strlen(process->command), '#');
        write_bytes(&key, traits,
                    1 + (size_t)snprintf(traits, sizeof traits, " %d %d %d%d%d%d", process->exit_status,
                                         process->signal, process->is_forked, process->is_untraced, process->rank < 0,
                                         process->stands_for_ranks));
        struct like_processes *like = ITEM_OF(string_table_add(&kinds, (const char *)key.data), struct like_processes);
        if (like->count++ == 0)
            *like = (struct like_processes){process, 1, process->rank, -1};
        int64_t last = last_rank_of(analysis->trace, process);
        like->first_rank = process->rank < like->first_rank ? process->rank : like->first_rank;
        like->last_rank = last > like->last_rank ? last : like->last_rank;
    }
    for (size_t i = 0; i < smaller(kinds.words.count, MOST_LINES); i++)
        print_like(arena, ITEM_OF(string_table_at(&kinds, i), struct like_processes), i == 0 ? "processes" : "",
                   analysis->info->is_process_tree);
    if (kinds.words.count > MOST_LINES)
        printf("%-10sand %s more kinds; --json lists all\n", "",
               format_count((double)(kinds.words.count - MOST_LINES)).text);
}

bool print_processes(const rondo_trace *trace, rondo_error *error)
{
    struct analysis analysis = {trace, .error = error};
    bool is_done = (rondo_process_count(trace) == 1 && rondo_process_at(trace, 0)->stands_for_ranks) ||
                   analysis_try(&analysis, print_all, NULL);
    analysis_close(&analysis);
    return is_done;
}

static json_t *index_json(const rondo_process *process)
{
    return integer_or_null(process != NULL, process == NULL ? 0 : (int64_t)process->index);
}

json_t *processes_json(const rondo_trace *trace)
{
    json_t *list = json_array();
    for (size_t i = 0; i < rondo_process_count(trace); i++) {
        const rondo_process *process = rondo_process_at(trace, i);
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:f, s:o, s:o, s:o, s:b, s:b, s:b}", "program",
                            json_text(process->program), "command", json_text(process->command), "rank",
                            integer_or_null(process->rank >= 0, process->rank), "parent", index_json(process->parent),
                            "previous", index_json(process->previous), "piped_from", index_json(process->piped_from),
                            "start", process->start, "seconds",
                            process->has_ended || process->stands_for_ranks ? json_real(process->seconds) : json_null(),
                            "exit_status", integer_or_null(process->exit_status >= 0, process->exit_status), "signal",
                            integer_or_null(process->signal != 0, process->signal), "forked", process->is_forked,
                            "traced", !process->is_untraced, "joined_mpi_job", process->joined_mpi_job));
    }
    return list;
}
