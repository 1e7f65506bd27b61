#include "format/spool/process_log.h"

enum { CHECKED_FROM = offsetof(struct process_event, kind), LONGEST_EVENT = 4096 };

static uint32_t checksum_of(const uint8_t *event, size_t size)
{
    return (uint32_t)hash_bytes(event + CHECKED_FROM, size - CHECKED_FROM, size);
}

void process_event_seal(struct process_event *event, size_t text_size)
{
    event->size = (uint32_t)(sizeof *event + text_size);
    event->checksum = checksum_of((const uint8_t *)event, event->size);
}

struct logged_process {
    size_t latest; /* 1 + the row of its latest program */
    ref latest_child;
    bool has_children, has_changed;
};

struct logged_row {
    struct process_row row;
    uint64_t input, output; /* inodes of pipes, or 0 */
};

struct log_reader {
    const struct log_reading *reading;
    struct arena *arena;
    struct vector rows;             /* struct logged_row */
    struct table by_number, by_pid; /* refs of struct logged_process */
};

static struct logged_process *process_numbered(struct log_reader *reader, uint64_t number)
{
    ref known = (ref)table_get(reader->arena, &reader->by_number, number);
    if (known != 0)
        return arena_at(reader->arena, known);
    struct logged_process *process = ARENA_NEW(reader->arena, struct logged_process, 1);
    table_put(reader->arena, &reader->by_number, number, arena_ref(reader->arena, process));
    return process;
}

static struct logged_row *rows_of(const struct log_reader *reader)
{
    return VECTOR_ITEMS(reader->arena, &reader->rows, struct logged_row);
}

static struct process_row *latest_row(const struct log_reader *reader, const struct logged_process *process)
{
    return process->latest == 0 ? NULL : &rows_of(reader)[process->latest - 1].row;
}

static uint64_t tick_of(const struct log_reader *reader, const struct process_event *event)
{
    return (larger(event->time, reader->reading->origin) - reader->reading->origin) / PROCESS_TICK_NANOSECONDS;
}

static void end_row(struct process_row *row, uint64_t tick, uint64_t ending)
{
    if (row->values[ROW_ENDING] == ENDING_UNKNOWN)
        row->values[ROW_LENGTH] = larger(tick, row->values[ROW_START]) - row->values[ROW_START];
    if (ending != ENDING_UNSEEN_STATUS || row->values[ROW_ENDING] == ENDING_UNKNOWN)
        row->values[ROW_ENDING] = ending;
}

/* A fork that only prepares an exec, as a shell's does, is part of the program that follows. */
static void start_program(struct log_reader *reader, struct logged_process *process, const struct process_event *event,
                          struct slice text)
{
    struct process_row *last = latest_row(reader, process);
    struct process_row row = {{[ROW_NUMBER] = event->number,
                               [ROW_PARENT] = event->parent,
                               [ROW_KIND] = event->detail,
                               [ROW_START] = tick_of(reader, event),
                               [ROW_STARTED_AFTER] = event->parent_calls},
                              text};
    table_put(reader->arena, &reader->by_pid, event->pid, arena_ref(reader->arena, process));
    struct logged_process *parent =
        last == NULL && event->parent != 0 ? process_numbered(reader, event->parent - 1) : NULL;
    if (parent != NULL) {
        parent->has_children = true;
        parent->latest_child = event->parent_calls != 0 ? arena_ref(reader->arena, process) : parent->latest_child;
    }
    if (last != NULL) {
        row.values[ROW_PARENT] = last->values[ROW_PARENT];
        row.values[ROW_STARTED_AFTER] = last->values[ROW_STARTED_AFTER];
    }
    if (last != NULL && last->values[ROW_KIND] == PROCESS_FORKED && !process->has_children) {
        row.values[ROW_START] = last->values[ROW_START];
        rows_of(reader)[process->latest - 1] = (struct logged_row){row, event->pipes[0], event->pipes[1]};
        return;
    }
    if (last != NULL)
        end_row(last, row.values[ROW_START], ENDING_EXEC);
    *VECTOR_PUSH(reader->arena, &reader->rows, struct logged_row) =
        (struct logged_row){row, event->pipes[0], event->pipes[1]};
    process->latest = reader->rows.count;
}

/* If system()'s shell was not traced, the latest child is an earlier one, which began after fewer calls or has been
 * waited for. */
static ref reaped_by(struct log_reader *reader, const struct process_event *event)
{
    if (event->pid != LATEST_CHILD)
        return (ref)table_get(reader->arena, &reader->by_pid, event->pid);
    ref child = event->parent_calls == 0 ? 0 : process_numbered(reader, event->parent - 1)->latest_child;
    const struct process_row *row = child == 0 ? NULL : latest_row(reader, arena_at(reader->arena, child));
    return row != NULL && row->values[ROW_STARTED_AFTER] == event->parent_calls && row->values[ROW_REAPED_AFTER] == 0
               ? child
               : 0;
}

static void take_event(struct log_reader *reader, const struct process_event *event, struct slice text, bool is_new)
{
    ref reaped = event->kind == EVENT_REAPED ? reaped_by(reader, event) : 0;
    if (event->kind == EVENT_REAPED && reaped == 0)
        return;
    struct logged_process *process =
        reaped != 0 ? arena_at(reader->arena, reaped) : process_numbered(reader, event->number);
    struct process_row *row = latest_row(reader, process);
    process->has_changed |= is_new;
    if (event->kind == EVENT_START)
        start_program(reader, process, event, text);
    else if (row != NULL && event->kind == EVENT_JOINED_MPI)
        row->values[ROW_KIND] = PROCESS_RANK;
    else if (row != NULL)
        end_row(row, tick_of(reader, event), event->detail);
    if (reaped != 0 && row != NULL) {
        row->values[ROW_REAPED_AFTER] = row->values[ROW_PARENT] == event->parent ? event->parent_calls : 0;
        table_remove(reader->arena, &reader->by_pid, event->pid);
    }
}

/* A write that a full disk cut short leaves a broken event, so the search for the next goes byte by byte. */
static void read_events(struct log_reader *reader)
{
    struct slice log = reader->reading->log;
    struct process_event event;
    for (size_t at = 0; at + sizeof event <= log.size;) {
        memcpy(&event, log.data + at, sizeof event);
        bool is_valid = event.size >= sizeof event && event.size <= smaller(log.size - at, LONGEST_EVENT) &&
                        event.checksum == checksum_of(log.data + at, event.size);
        if (is_valid)
            take_event(reader, &event, (struct slice){log.data + at + sizeof event, event.size - sizeof event},
                       at >= reader->reading->known);
        at += is_valid ? event.size : 1;
    }
}

/* A writer's children inherit its pipe, so the one that had it longest stands for them all. */
static void link_pipes(const struct log_reader *reader)
{
    struct logged_row *rows = rows_of(reader);
    struct table writers = {0};
    for (size_t r = 0; r < reader->rows.count; r++) {
        uint64_t known = table_get(reader->arena, &writers, rows[r].output);
        if (rows[r].output != 0 &&
            (known == 0 || rows[r].row.values[ROW_LENGTH] > rows[known - 1].row.values[ROW_LENGTH]))
            table_put(reader->arena, &writers, rows[r].output, 1 + r);
    }
    for (size_t r = 0; r < reader->rows.count; r++) {
        uint64_t writer = table_get(reader->arena, &writers, rows[r].input), *values = rows[r].row.values;
        values[ROW_PIPED_FROM] = writer == 0 ? 0 : values[ROW_NUMBER] - rows[writer - 1].row.values[ROW_NUMBER];
    }
}

static struct blob try_reading(struct log_reader *reader)
{
    const struct log_reading *reading = reader->reading;
    jmp_buf jump;
    if (!ARENA_TRY(reader->arena, jump))
        return NO_BLOB;
    read_events(reader);
    link_pipes(reader);
    struct buffer out = {.arena = reader->arena};
    buffer_room(&out, 1);
    for (size_t r = 0; r < reader->rows.count; r++) {
        struct process_row row = rows_of(reader)[r].row;
        uint64_t number = row.values[ROW_NUMBER], rank = reading->rank_of(number, reading->context);
        row.values[ROW_RANK] = reading->owner != 0 ? reading->owner : rank;
        if ((rank != 0 || process_numbered(reader, number)->has_changed) && (reading->owner == 0 || number != 0))
            process_row_write(&out, &row);
    }
    return blob_move(&out);
}

struct blob process_log_rows(const struct log_reading *reading)
{
    struct arena arena;
    struct blob rows =
        arena_open(&arena, false) ? try_reading(&(struct log_reader){reading, .arena = &arena}) : NO_BLOB;
    arena_close(&arena);
    return rows;
}
