/* Describes a trace's processes, from its process tables. A later table replaces the rows of the processes it has. */
#include "base/sort.h"
#include "format/reader/open_trace.h"

static const double TICK_SECONDS = PROCESS_TICK_NANOSECONDS * 1e-9;

/* In an MPI job each rank numbers its own children. */
static uint64_t key_of(const rondo_trace *trace, uint64_t rank, uint64_t number)
{
    return hash_pair(trace->job.is_tree ? 0 : rank, number);
}

static uint64_t key_of_row(const rondo_trace *trace, const struct process_row *row)
{
    return key_of(trace, row->values[ROW_RANK], row->values[ROW_NUMBER]);
}

static int by_start(const void *left, const void *right)
{
    const struct process_row *a = left, *b = right;
    int order = compare_numbers(a->values[ROW_START], b->values[ROW_START]);
    return order != 0 ? order : compare_numbers(a->values[ROW_NUMBER], b->values[ROW_NUMBER]);
}

/* Only the table that was written with a process's calls has its rank. */
static void join_tables(rondo_trace *trace, const struct vector *tables, struct arena *spare)
{
    struct vector all = {0};
    struct table first_kept = {0}, ranks = {0};
    for (size_t t = 0; t < tables->count; t++) {
        size_t first = all.count;
        process_table_unfold(&trace->arena, VECTOR_ITEMS(&trace->arena, tables, struct slice)[t], &all);
        for (size_t r = first; r < all.count; r++) {
            const struct process_row *row = &VECTOR_ITEMS(&trace->arena, &all, struct process_row)[r];
            table_put(spare, &first_kept, key_of_row(trace, row), 1 + first);
            if (row->values[ROW_RANK] != 0)
                table_put(spare, &ranks, key_of_row(trace, row), row->values[ROW_RANK]);
        }
    }
    trace->process_rows = VECTOR_ITEMS(&trace->arena, &all, struct process_row);
    for (size_t r = 0; r < all.count; r++) {
        struct process_row row = trace->process_rows[r];
        row.values[ROW_RANK] = table_get(spare, &ranks, key_of_row(trace, &row));
        if (row.values[ROW_KIND] >= PROCESS_KINDS || row.values[ROW_RANK] > (uint64_t)trace->info.ranks)
            arena_fail_damaged(&trace->arena);
        if (1 + r >= table_get(spare, &first_kept, key_of_row(trace, &row)))
            trace->process_rows[trace->process_row_count++] = row;
    }
    sort_items(spare, trace->process_rows, trace->process_row_count, sizeof(struct process_row), by_start);
}

/* The text is followed by a zero. */
static void name_process(struct arena *arena, rondo_process *process, struct slice text, const rondo_process *previous)
{
    struct slice program = slice_take_until(&text, '/');
    bool is_repeated = previous != NULL && slice_equals_string(program, previous->program);
    process->program = is_repeated ? previous->program : arena_string(arena, program.data, program.size);
    process->command = text.size == 0 ? "" : (const char *)text.data;
}

static rondo_process process_of_row(const struct process_row *row)
{
    const uint64_t *values = row->values;
    uint64_t ending = values[ROW_ENDING];
    return (rondo_process){.rank = (int64_t)values[ROW_RANK] - 1,
                           .number = (int64_t)(values[ROW_NUMBER] & INT64_MAX),
                           .start = (double)values[ROW_START] * TICK_SECONDS,
                           .seconds = (double)values[ROW_LENGTH] * TICK_SECONDS,
                           .has_ended = ending != ENDING_UNKNOWN,
                           .exit_status =
                               ending >= ENDING_EXIT && ending < ENDING_SIGNAL ? (int)ending - ENDING_EXIT : -1,
                           .signal = ending >= ENDING_SIGNAL ? (int)((ending - ENDING_SIGNAL) & UINT8_MAX) : 0,
                           .is_forked = values[ROW_KIND] == PROCESS_FORKED,
                           .is_untraced = values[ROW_KIND] == PROCESS_UNTRACED,
                           .joined_mpi_job = values[ROW_KIND] == PROCESS_RANK,
                           .started_after = (int64_t)(values[ROW_STARTED_AFTER] & INT64_MAX) - 1,
                           .reaped_after = (int64_t)(values[ROW_REAPED_AFTER] & INT64_MAX) - 1};
}

static rondo_process *latest_program(const rondo_trace *trace, uint64_t key)
{
    uint64_t found = table_get(&trace->arena, &trace->latest_programs, key);
    return found == 0 ? NULL : &trace->processes[found - 1];
}

/* Returns the command of an MPI rank: that of the nearest rank up to it that has a row. */
static const rondo_process *process_of_mpi_rank(const rondo_trace *trace, int64_t rank)
{
    const rondo_process *const *commands = VECTOR_ITEMS(&trace->arena, &trace->rank_commands, const rondo_process *);
    size_t later = FIRST_INDEX_WHERE(i, 0, trace->rank_commands.count, commands[i]->rank > rank);
    return later == 0 ? trace->processes : commands[later - 1];
}

/* Rows come in order of their starts, so a parent's latest program is the one that started the child. */
static void add_process(rondo_trace *trace, const struct process_row *row, struct slice text_of_job)
{
    struct arena *arena = &trace->arena;
    rondo_process *process = &trace->processes[trace->process_count];
    rondo_process *before = latest_program(trace, key_of_row(trace, row));
    uint64_t parent = row->values[ROW_PARENT];
    *process = process_of_row(row);
    process->index = trace->process_count++;
    process->previous = before;
    if (before != NULL) {
        process->parent = before->parent;
        before->next = process;
    } else if (!trace->job.is_tree && parent == 1) {
        process->parent = process_of_mpi_rank(trace, process->rank);
    } else if (parent != 0) {
        process->parent = latest_program(trace, key_of(trace, row->values[ROW_RANK], parent - 1));
    }
    if (process->is_forked) {
        process->program = process->parent != NULL ? process->parent->program : "";
        process->command = process->parent != NULL ? process->parent->command : "";
    } else {
        name_process(arena, process, row->text.size > 0 ? row->text : text_of_job,
                     process->index > 0 ? process - 1 : NULL);
    }
    table_put(arena, &trace->latest_programs, key_of_row(trace, row), trace->process_count);
    if (trace->job.is_tree && process->rank >= 0 && (before == NULL || !process->is_untraced))
        table_put(arena, &trace->programs_of_ranks, (uint64_t)process->rank, trace->process_count);
    if (!trace->job.is_tree && process->number == 0) {
        process->seconds = trace->info.seconds;
        process->stands_for_ranks = true;
        *VECTOR_PUSH(arena, &trace->rank_commands, const rondo_process *) = process;
    }
}

void trace_describe_processes(rondo_trace *trace, const struct vector *tables, struct arena *spare)
{
    struct slice text_of_job = job_process_text(&trace->arena, &trace->job);
    join_tables(trace, tables, spare);
    trace->processes = ARENA_NEW(&trace->arena, rondo_process, trace->process_row_count + 1);
    if (!trace->job.is_tree || trace->process_row_count == 0) {
        bool is_rank_0 = !trace->job.is_tree || trace->info.ranks == 1;
        add_process(trace, &(struct process_row){.values[ROW_RANK] = is_rank_0}, text_of_job);
        trace->processes->seconds = trace->info.seconds;
        trace->processes->stands_for_ranks = true;
    }
    for (size_t r = 0; r < trace->process_row_count; r++)
        add_process(trace, &trace->process_rows[r], text_of_job);
    for (size_t r = 0; r < trace->process_row_count; r++) {
        const uint64_t *values = trace->process_rows[r].values;
        if (values[ROW_PIPED_FROM] != 0)
            trace->processes[trace->process_count - trace->process_row_count + r].piped_from =
                latest_program(trace, key_of(trace, values[ROW_RANK], values[ROW_NUMBER] - values[ROW_PIPED_FROM]));
    }
}

size_t rondo_process_count(const rondo_trace *trace)
{
    return trace->process_count;
}

const rondo_process *rondo_process_at(const rondo_trace *trace, size_t index)
{
    return index < trace->process_count ? &trace->processes[index] : NULL;
}

const rondo_process *rondo_rank_process(const rondo_trace *trace, int64_t rank)
{
    if (rank < 0 || rank >= trace->info.ranks)
        return NULL;
    if (!trace->job.is_tree)
        return process_of_mpi_rank(trace, rank);
    uint64_t found = table_get(&trace->arena, &trace->programs_of_ranks, (uint64_t)rank);
    return found == 0 ? NULL : &trace->processes[found - 1];
}

const rondo_process *trace_process_of_stream(const rondo_trace *trace, int64_t rank, int64_t child, int64_t start)
{
    const rondo_process *process =
        child > 1 ? latest_program(trace, key_of(trace, 1 + (uint64_t)rank, (uint64_t)child - 1)) : NULL;
    process = process != NULL ? process : rondo_rank_process(trace, rank);
    /* Both times are rounded down, and the stream's more finely. */
    double seconds = ((double)start + 0.5) * 1e-6;
    while (process != NULL && process->previous != NULL && (process->start > seconds || process->is_untraced))
        process = process->previous;
    return process;
}
