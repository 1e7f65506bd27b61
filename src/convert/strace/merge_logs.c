#include "convert/strace/merge_logs.h"

#include "convert/strace/apply_call.h"
#include "convert/strace/omitted_calls.h"
#include "convert/strace/tokenizer.h"

#include <sched.h>
#include <stdlib.h>

static const int64_t DAY = 86400 * (int64_t)1000000000;
/* A table takes 0 for "absent", and a parent's pid may be NO_PID. */
enum { PARENT_BIAS = 1 - NO_PID };

/* A set of logs in which a pid names one thread: one log of strace -f, or all the logs of one strace -ff. */
struct log_group {
    struct table threads, parents,
        waiting;                         /* by pid: its thread, PARENT_BIAS + its parent's pid, and its log's reader */
    struct table are_threads, are_early; /* by pid: 1 if it was born a thread, and if its fork is still to come */
    struct logged_thread *oldest, *youngest;
    struct logged_thread *nameless; /* strace prints no pid while there is only one process */
};

struct reader {
    size_t index;
    struct log_group *group;
    int64_t pid; /* from the name of a log of -ff */
    enum log_clock clock;
    int64_t shift, time; /* `shift` is added to the log's timestamps; `time` is that of the next line */
    uint64_t turn;       /* breaks ties in time: the youngest process's line comes first */
    bool is_child, is_started;
    const struct piece *piece, *next_piece;
    struct pool_buffer block;
    struct input in;
};

struct merger {
    struct logs *logs;
    struct logged_job *logged;
    struct arena *arena;
    struct reader *readers, **heap;
    size_t heap_size;
    uint64_t turns;
    struct line line, first_half;
    struct timeframe frame;
};

static bool is_before(const struct reader *a, const struct reader *b)
{
    return a->time != b->time ? a->time < b->time : a->turn > b->turn;
}

static void heap_add(struct merger *merger, struct reader *reader)
{
    size_t at = merger->heap_size++;
    for (; at > 0 && is_before(reader, merger->heap[(at - 1) / 2]); at = (at - 1) / 2)
        merger->heap[at] = merger->heap[(at - 1) / 2];
    merger->heap[at] = reader;
}

static struct reader *heap_take(struct merger *merger)
{
    struct reader **heap = merger->heap, *first = heap[0], *last = heap[--merger->heap_size];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < merger->heap_size; at = child) {
        child += child + 1 < merger->heap_size && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static void start_reader(struct merger *merger, struct reader *reader, int64_t time)
{
    if (reader->is_started)
        return;
    reader->is_started = true;
    reader->turn = ++merger->turns;
    reader->time = time;
    heap_add(merger, reader);
}

/* Sets reader->time to the time of the next line. Returns false at the end of the log. */
static bool look_ahead(struct merger *merger, struct reader *reader)
{
    while (reader->in.at == reader->in.end) {
        reader->piece = reader->next_piece;
        if (reader->piece == NULL) {
            pool_release(merger->logged->store, &reader->block);
            return false;
        }
        reader->next_piece = reader->piece->next;
        reader->in = store_get(merger->logged->store, reader->piece->block, &reader->block);
    }
    struct input ahead = reader->in;
    read_unsigned(&ahead);
    int64_t stamp = line_packed_time(&ahead), time = wrapping_add(stamp, reader->shift);
    if (reader->clock == CLOCK_OF_DAY && stamp < DAY && time < reader->time - DAY / 2) {
        int64_t days = (reader->time + DAY / 2 - time) / DAY;
        reader->shift += days * DAY;
        time += days * DAY;
    }
    if (reader->clock == CLOCK_RELATIVE)
        time = wrapping_add(reader->time, stamp);
    if (reader->clock != CLOCK_NONE && time > reader->time && time < 1000 * DAY)
        reader->time = time;
    return true;
}

static void *item_for(const struct merger *merger, const struct table *table, int64_t pid)
{
    uint64_t place = table_get(merger->arena, table, (uint64_t)pid);
    return place == 0 ? NULL : arena_at(merger->arena, (ref)place);
}

static void put_item(struct merger *merger, struct table *table, int64_t pid, const void *item)
{
    table_put(merger->arena, table, (uint64_t)pid, arena_ref(merger->arena, item));
}

static struct logged_thread *living(const struct merger *merger, struct log_group *group, int64_t pid)
{
    while (group->oldest != NULL && group->oldest->has_ended)
        group->oldest = group->oldest->next_in_group;
    struct logged_thread *thread = pid == NO_PID ? group->oldest : item_for(merger, &group->threads, pid);
    return thread == NULL || thread->has_ended ? NULL : thread;
}

static struct logged_thread *start_thread(struct merger *merger, const struct reader *reader, int64_t pid,
                                          struct logged_thread *parent, int64_t flags, int64_t time)
{
    struct log_group *group = reader->group;
    struct logged_thread *thread = logged_thread_start(merger->logged, parent, flags & CLONE_THREAD, time);
    group->youngest = *(group->oldest == NULL ? &group->oldest : &group->youngest->next_in_group) = thread;
    if (pid == NO_PID)
        group->nameless = thread;
    else
        put_item(merger, &group->threads, pid, thread);
    struct reader *own = item_for(merger, &group->waiting, pid);
    if (own != NULL)
        start_reader(merger, own, time);
    return thread;
}

/* Finds or starts the thread with this pid. A child's first lines may come before its parent's fork has returned. */
static struct logged_thread *thread_of(struct merger *merger, const struct reader *reader, int64_t pid)
{
    struct log_group *group = reader->group;
    struct logged_thread *thread = living(merger, group, pid), *nameless = group->nameless;
    if (thread != NULL)
        return thread;
    nameless = nameless != NULL && !nameless->has_ended ? nameless : NULL;
    uint64_t parent_code = table_get(merger->arena, &group->parents, (uint64_t)pid);
    struct logged_thread *parent = parent_code == 0 ? NULL : living(merger, group, (int64_t)parent_code - PARENT_BIAS);
    parent = parent == NULL && parent_code != 0 ? nameless : parent;
    if (parent != NULL && parent->unfinished != NULL && parent->unfinished->sort == S_FORK && !parent->has_forked) {
        parent->has_forked = true;
        return start_thread(merger, reader, pid, parent, clone_flags((char *)parent->arguments.data), reader->time);
    }
    /* With -z or -e status=, a fork shows only when it has returned. */
    if (parent != NULL) {
        table_put(merger->arena, &group->are_early, (uint64_t)pid, 1);
        bool is_thread = table_get(merger->arena, &group->are_threads, (uint64_t)pid) != 0;
        return start_thread(merger, reader, pid, parent, is_thread ? CLONE_THREAD : 0, reader->time);
    }
    merger->frame.has_orphans |= nameless == NULL;
    if (nameless == NULL)
        return start_thread(merger, reader, pid, NULL, 0, reader->time);
    put_item(merger, &group->threads, pid, nameless);
    group->nameless = NULL;
    return nameless;
}

static void note_unreadable(struct merger *merger, const struct reader *reader, uint64_t number, const char *rest)
{
    struct unreadable *unreadable = &merger->logs->unreadable;
    if (unreadable->count++ > 0)
        return;
    *unreadable = (struct unreadable){1, reader->index, reader->piece, .line = number};
    snprintf(unreadable->text, sizeof unreadable->text, "<... %s resumed>%s", line_call_name(&merger->line), rest);
}

static void abandon_call(struct merger *merger, struct logged_thread *thread)
{
    static const char NO_RETURN[] = ") = ?";
    struct line *half = &merger->first_half;
    if (thread->unfinished == NULL)
        return;
    line_clear(half);
    half->syscall = thread->unfinished;
    thread->unfinished = NULL;
    thread->arguments.size--;
    pool_append(merger->logged->store, &thread->arguments, NO_RETURN, sizeof NO_RETURN);
    line_parse_arguments(half, (char *)thread->arguments.data);
    omitted_note_unfinished(merger->logged, thread->process, half);
}

/* Parses a resumed call together with its first half. A log that begins in the middle of a call lacks that half. */
static enum line_kind join_halves(struct merger *merger, struct logged_thread *thread)
{
    struct line *line = &merger->line;
    const char *name = line->texts[D_NAME];
    if (thread->unfinished != line->syscall)
        return line->syscall->form == NULL ? LINE_IDLE : LINE_UNREADABLE;
    thread->unfinished = NULL;
    thread->arguments.size--;
    pool_append(merger->logged->store, &thread->arguments, line->texts[D_TEXT], strlen(line->texts[D_TEXT]) + 1);
    line_clear(line);
    line->texts[D_NAME] = name;
    char *text = (char *)thread->arguments.data;
    return line_parse_call(line, text, text + thread->arguments.size - 1);
}

/* When a thread calls execve, the other threads end, and the caller continues under the process's pid. */
static void supersede(struct merger *merger, struct log_group *group, int64_t pid, int64_t successor)
{
    struct logged_thread *old = living(merger, group, pid), *new = living(merger, group, successor);
    new = new != NULL ? new : old;
    if (new == NULL)
        return;
    if (old != NULL && old != new) {
        abandon_call(merger, old);
        logged_thread_end(merger->logged, old);
    }
    if (pid != NO_PID)
        put_item(merger, &group->threads, pid, new);
    /* With -z, the log lacks the first half of the execve. */
    if (new->unfinished == NULL)
        apply_missing_exec(merger->logged, new);
}

static void note_fork(struct merger *merger, const struct reader *reader, struct logged_thread *parent, int64_t time)
{
    int64_t child = merger->line.values[D_RESULT];
    if (table_get(merger->arena, &reader->group->are_early, (uint64_t)child) != 0)
        table_remove(merger->arena, &reader->group->are_early, (uint64_t)child);
    else
        start_thread(merger, reader, child, parent, merger->line.values[D_FLAGS], time);
}

static void take_line(struct merger *merger, struct reader *reader)
{
    struct line *line = &merger->line;
    uint64_t number = read_unsigned(&reader->in);
    line_unpack(line, &reader->in);
    int64_t pid = line->pid != NO_PID ? line->pid : reader->pid, start = reader->time;
    if (line->kind == LINE_SUPERSEDED) {
        supersede(merger, reader->group, pid, line->values[D_RESULT]);
        return;
    }
    bool is_gone = living(merger, reader->group, pid) == NULL && item_for(merger, &reader->group->threads, pid) != NULL;
    if (line->kind == LINE_IDLE || (is_gone && (line->kind == LINE_EXIT || line->kind == LINE_RESUMED)))
        return;
    struct logged_thread *thread = thread_of(merger, reader, pid);
    const char *text = line->texts[D_TEXT];
    bool has_forked = line->kind == LINE_RESUMED && thread->has_forked;
    if (line->kind == LINE_RESUMED) {
        start = thread->unfinished_since;
        line->kind = join_halves(merger, thread);
    }
    abandon_call(merger, thread);
    thread->has_forked = false;
    if (line->kind == LINE_UNREADABLE) {
        note_unreadable(merger, reader, number, text);
    } else if (line->kind == LINE_UNFINISHED) {
        thread->unfinished = line->syscall;
        thread->unfinished_since = start;
        thread->arguments.size = 0;
        pool_append(merger->logged->store, &thread->arguments, text, strlen(text) + 1);
    } else if (line->kind == LINE_NO_RETURN) {
        omitted_note_unfinished(merger->logged, thread->process, line);
    } else if (line->kind == LINE_EXIT) {
        thread->process->end = start;
        thread->process->ending = (uint64_t)line->values[D_RESULT];
        logged_thread_end(merger->logged, thread);
    } else if (line->kind == LINE_CALL && line->syscall->sort != S_FORK) {
        apply_call(merger->logged, thread, line, start);
    } else if (line->kind == LINE_CALL && line->values[D_RESULT] > 0 && !has_forked) {
        note_fork(merger, reader, thread, start);
    }
}

static void drain(struct merger *merger)
{
    while (merger->heap_size > 0) {
        struct reader *reader = heap_take(merger);
        if (reader->piece != NULL)
            take_line(merger, reader);
        if (look_ahead(merger, reader))
            heap_add(merger, reader);
        if (reader->time > merger->frame.length)
            merger->frame.length = reader->time;
    }
}

/* Returns the log's first timestamp. */
static int64_t open_reader(struct merger *merger, struct reader *reader, struct string_table *groups)
{
    const struct log *log = &merger->logs->all[reader->index];
    bool has_pids = false, has_fractions = false, has_lines = false;
    int64_t first = 0;
    for (const struct piece *piece = log->first; piece != NULL; piece = piece->next) {
        first = reader->clock == CLOCK_NONE ? piece->first_time : first;
        reader->clock = reader->clock == CLOCK_NONE ? piece->clock : reader->clock;
        has_pids |= piece->has_pids;
        has_fractions |= piece->has_fractions;
        has_lines |= piece->block.size > 0;
    }
    merger->frame.has_fine_times &= has_fractions || !has_lines;
    merger->frame.has_times &= reader->clock != CLOCK_NONE || !has_lines;
    reader->next_piece = log->first;
    const char *dot = strrchr(log->path, '.');
    bool is_single_pid = !has_pids && dot != NULL && dot[1] != '\0' && dot[1 + strspn(dot + 1, "0123456789")] == '\0';
    reader->pid = is_single_pid ? strtol(dot + 1, NULL, 10) : NO_PID;
    const char *stem = is_single_pid ? arena_string(merger->arena, log->path, (size_t)(dot - log->path)) : NULL;
    reader->group = is_single_pid ? ITEM_OF(string_table_add(groups, stem), struct log_group)
                                  : ARENA_NEW(merger->arena, struct log_group, 1);
    return reader->clock == CLOCK_RELATIVE ? 0 : first;
}

/* Times of day that lie more than half a day apart are taken to have midnight between them. */
static void align_clocks(struct merger *merger, int64_t *firsts)
{
    int64_t earliest[LOG_CLOCKS] = {0, 0, INT64_MAX, INT64_MAX}, latest_of_day = 0;
    for (size_t i = 0; i < merger->logs->count; i++)
        if (merger->readers[i].clock == CLOCK_OF_DAY && firsts[i] > latest_of_day)
            latest_of_day = firsts[i];
    for (size_t i = 0; i < merger->logs->count; i++) {
        struct reader *reader = &merger->readers[i];
        reader->shift = reader->clock == CLOCK_OF_DAY && firsts[i] < latest_of_day - DAY / 2 ? DAY : 0;
        if (!reader->is_child && firsts[i] + reader->shift < earliest[reader->clock])
            earliest[reader->clock] = firsts[i] + reader->shift;
    }
    for (size_t i = 0; i < merger->logs->count; i++) {
        struct reader *reader = &merger->readers[i];
        int64_t origin = earliest[reader->clock] == INT64_MAX ? firsts[i] : earliest[reader->clock];
        /* A child's day is worked out later, from the time of its fork. */
        reader->shift = (reader->is_child ? 0 : reader->shift) - origin;
        firsts[i] = reader->is_child ? 0 : firsts[i] + reader->shift;
    }
    merger->frame.start = earliest[CLOCK_SINCE_1970] == INT64_MAX ? 0 : earliest[CLOCK_SINCE_1970];
}

static void find_children(struct merger *merger)
{
    const struct fork_result *forks = VECTOR_ITEMS(merger->arena, &merger->logs->forks, struct fork_result);
    for (size_t i = 0; i < merger->logs->forks.count; i++) {
        struct log_group *group = merger->readers[forks[i].log].group;
        table_put(merger->arena, &group->parents, (uint64_t)forks[i].child, (uint64_t)forks[i].parent + PARENT_BIAS);
        if (forks[i].is_thread)
            table_put(merger->arena, &group->are_threads, (uint64_t)forks[i].child, 1);
    }
    for (struct reader *reader = merger->readers; reader < merger->readers + merger->logs->count; reader++) {
        reader->is_child = table_get(merger->arena, &reader->group->parents, (uint64_t)reader->pid) != 0;
        if (reader->is_child)
            put_item(merger, &reader->group->waiting, reader->pid, reader);
    }
}

struct timeframe logs_merge(struct logs *logs, struct logged_job *logged)
{
    struct arena *arena = logged->arena;
    struct merger *merger = ARENA_NEW(arena, struct merger, 1);
    struct string_table groups = STRING_TABLE_OF(arena, struct log_group);
    int64_t *firsts = ARENA_NEW(arena, int64_t, logs->count);
    merger->logs = logs;
    merger->logged = logged;
    merger->arena = arena;
    merger->readers = ARENA_NEW(arena, struct reader, logs->count);
    merger->heap = arena_array(arena, logs->count + 1, sizeof(void *));
    merger->frame.has_times = merger->frame.has_fine_times = true;
    for (size_t i = 0; i < logs->count; i++) {
        merger->readers[i].index = i;
        firsts[i] = open_reader(merger, &merger->readers[i], &groups);
    }
    find_children(merger);
    align_clocks(merger, firsts);
    /* Threads start in the order of the logs, not of time, so that a job with a log for each rank keeps its rank
     * numbers. */
    for (size_t i = 0; i < logs->count; i++)
        if (!merger->readers[i].is_child)
            start_thread(merger, &merger->readers[i], merger->readers[i].pid, NULL, 0, firsts[i]);
    for (size_t i = logs->count; i-- > 0;)
        if (!merger->readers[i].is_child)
            start_reader(merger, &merger->readers[i], firsts[i]);
    drain(merger);
    for (size_t i = 0; i < logs->count; i++)
        start_reader(merger, &merger->readers[i], 0);
    drain(merger);
    for (struct logged_process *process = logged->first; process != NULL; process = process->next) {
        for (struct logged_thread *thread = process->first; thread != NULL; thread = thread->next) {
            abandon_call(merger, thread);
            logged_thread_end(logged, thread);
            merger->frame.length = thread->clock > merger->frame.length ? thread->clock : merger->frame.length;
        }
    }
    return merger->frame;
}
