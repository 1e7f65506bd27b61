#include "convert/strace/parse_logs.h"

#include "convert/strace/tokenizer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

/* Pieces are small because the second pass holds one in memory for each log that it has begun and not finished. */
enum { PIECE_BYTES = 128 << 10, LONGEST_LINE = 64 << 20 };

/* Gives the workers pieces of the logs. They read in turn, so that a log can be a pipe. The lock guards every field. */
struct piece_reader {
    pthread_mutex_t lock;
    struct store *store;
    struct logs logs;
    size_t log;
    int fd;
    uint64_t pieces;
    struct buffer rest; /* the start of the next piece */
    bool has_failed;
};

struct worker {
    struct piece_reader *reader;
    pthread_t thread;
    struct arena arena;
    struct buffer text, packed;
    struct vector forks;
    struct unreadable unreadable;
    size_t log;
    struct piece *piece;
    uint64_t order;
    struct line line;
};

/* strace may print "Process N attached" in the middle of the parent's line. Returns where that begins, or NULL. */
static char *attach_message(char *line, const char *newline)
{
    static const char ENDING[] = " attached", START[] = "strace: Process ";
    const char *end = newline - (newline > line && newline[-1] == '\r');
    if ((size_t)(end - line) < strlen(ENDING) || end[-1] != 'd' ||
        memcmp(end - strlen(ENDING), ENDING, strlen(ENDING)) != 0)
        return NULL;
    char *start = memmem(line, (size_t)(end - line), START, strlen(START));
    return start == line ? NULL : start;
}

/* Returns where a line's "<unfinished ...>" begins, or NULL. With -z or -e status=, the rest of the call may follow on
 * the next line without any prefix. */
static char *unfinished_mark(char *line, char *newline)
{
    static const char MARK[] = " <unfinished ...>";
    char *end = newline - (newline > line && newline[-1] == '\r');
    bool is_marked =
        (size_t)(end - line) >= strlen(MARK) && end[-2] == '.' && memcmp(end - strlen(MARK), MARK, strlen(MARK)) == 0;
    return is_marked ? end - strlen(MARK) : NULL;
}

/* If the line continues after its newline, returns the start of the text to drop before joining the two, else NULL. */
static char *continuation_point(char *line, char *newline, char *end)
{
    char *mark = unfinished_mark(line, newline);
    if (mark == NULL)
        return attach_message(line, newline);
    char *next = newline + 1, *stop = memchr(next, '\n', (size_t)(end - next));
    if (stop == NULL)
        return NULL;
    *stop = '\0';
    bool goes_on = line_is_bare_rest(next, stop);
    *stop = '\n';
    return goes_on ? mark : NULL;
}

/* Returns the size of the text up to its last newline, ignoring newlines after which a line may continue. */
static size_t whole_lines(char *text, size_t size)
{
    char *newline = memrchr(text, '\n', size);
    while (newline != NULL) {
        char *before = memrchr(text, '\n', (size_t)(newline - text));
        char *line = before == NULL ? text : before + 1;
        if (attach_message(line, newline) == NULL && unfinished_mark(line, newline) == NULL)
            return (size_t)(newline + 1 - text);
        newline = before;
    }
    return 0;
}

static void end_log(struct piece_reader *reader)
{
    if (reader->fd > STDIN_FILENO)
        close(reader->fd);
    reader->fd = -1;
    reader->log++;
}

static void fill(struct analysis *analysis, struct piece_reader *reader, struct buffer *text)
{
    const char *path = reader->logs.all[reader->log].path;
    if (reader->fd < 0)
        reader->fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    for (size_t whole = 0; whole == 0;) {
        size_t wanted = larger(PIECE_BYTES, text->size);
        ssize_t got = reader->fd < 0 ? -1 : read(reader->fd, buffer_room(text, wanted + 1), wanted);
        if (got < 0)
            analysis_fail(analysis, "cannot read %s: %s", path, strerror(errno));
        if (got == 0) {
            end_log(reader);
            return;
        }
        text->size += (size_t)got;
        reader->logs.bytes += (uint64_t)got;
        whole = text->size >= LONGEST_LINE     ? text->size
                : text->size < PIECE_BYTES / 2 ? 0
                                               : whole_lines((char *)text->data, text->size);
        if (whole > 0) {
            write_bytes(&reader->rest, text->data + whole, text->size - whole);
            text->size = whole;
        }
    }
}

/* Hands in a worker's results and takes its next piece, under the lock. This runs inside analysis_try(), so a failure
 * of the worker's arena must jump to the same place as the analysis's own. */
static void take_next_piece(struct analysis *analysis, void *data)
{
    struct worker *worker = data;
    struct piece_reader *reader = worker->reader;
    struct unreadable *all = &reader->logs.unreadable;
    worker->arena.escape = analysis->lasting.escape;
    for (size_t i = 0; i < worker->forks.count; i++)
        *VECTOR_PUSH(&analysis->lasting, &reader->logs.forks, struct fork_result) =
            VECTOR_ITEMS(&worker->arena, &worker->forks, struct fork_result)[i];
    uint64_t count = all->count + worker->unreadable.count;
    if (worker->unreadable.count > 0 && (all->count == 0 || worker->unreadable.order < all->order))
        *all = worker->unreadable;
    all->count = count;
    worker->forks.count = worker->unreadable.count = worker->text.size = worker->packed.size = 0;
    worker->piece = NULL;
    if (reader->log == reader->logs.count)
        return;
    struct log *log = &reader->logs.all[worker->log = reader->log];
    write_bytes(&worker->text, reader->rest.data, reader->rest.size);
    reader->rest.size = 0;
    fill(analysis, reader, &worker->text);
    worker->piece = ARENA_NEW(&analysis->lasting, struct piece, 1);
    worker->order = reader->pieces++;
    log->last = *(log->last == NULL ? &log->first : &log->last->next) = worker->piece;
    if (analysis->shows_progress)
        progress_update(&analysis->progress, reader->logs.bytes);
}

static void note_fork(struct worker *worker, const struct line *line)
{
    int64_t child = line->values[D_RESULT];
    char *equals = line->kind == LINE_RESUMED ? strrchr(line->texts[D_TEXT], '=') : NULL;
    if (equals != NULL)
        scan_number(scan_spaces(equals + 1), &child);
    if (child > 0)
        *VECTOR_PUSH(&worker->arena, &worker->forks, struct fork_result) =
            (struct fork_result){worker->log, line->pid, child, line->values[D_FLAGS] & CLONE_THREAD};
}

static void take_line(struct worker *worker, char *text, char *end, bool lacks_newline)
{
    struct piece *piece = worker->piece;
    struct line *line = &worker->line;
    /* Parsing changes the text. */
    if (worker->unreadable.count == 0)
        *(char *)mempcpy(worker->unreadable.text, text, smaller((size_t)(end - text), EXCERPT_BYTES - 1)) = '\0';
    line_parse(line, text, end, lacks_newline);
    if (line->kind == LINE_UNREADABLE) {
        if (worker->unreadable.count++ == 0) {
            worker->unreadable.log = worker->log;
            worker->unreadable.piece = piece;
            worker->unreadable.line = piece->lines;
            worker->unreadable.order = worker->order;
        }
        return;
    }
    if (line->kind == LINE_SUMMARY)
        return;
    piece->readable++;
    piece->has_pids |= line->pid != NO_PID;
    piece->has_fractions |= line->has_fraction;
    if (piece->clock == CLOCK_NONE) {
        piece->clock = line->clock;
        piece->first_time = line->time;
    }
    /* An idle line is kept only for a relative timestamp, since those must all be added up. */
    if (line->kind == LINE_IDLE && line->clock != CLOCK_RELATIVE)
        return;
    if (line->syscall != NULL && line->syscall->sort == S_FORK)
        note_fork(worker, line);
    write_unsigned(&worker->packed, piece->lines);
    line_pack(line, &worker->packed);
}

static void parse_piece(struct worker *worker)
{
    char *at = (char *)worker->text.data, *end = at + worker->text.size;
    for (char *line = at; at < end; worker->piece->lines++) {
        char *newline = memchr(at, '\n', (size_t)(end - at)), *stop = newline != NULL ? newline : end;
        char *aside = newline == NULL || newline + 1 == end ? NULL : continuation_point(line, newline, end);
        at = stop + 1;
        if (aside != NULL) {
            line = memmove(at - (aside - line), line, (size_t)(aside - line));
            continue;
        }
        while (stop > line && (stop[-1] == '\r' || stop[-1] == ' '))
            stop--;
        *stop = '\0';
        if (stop > line)
            take_line(worker, line, stop, newline == NULL);
        line = at;
    }
}

static bool parse_and_store(struct worker *worker, int *error)
{
    jmp_buf jump;
    *error = ENOMEM;
    if (!ARENA_TRY(&worker->arena, jump))
        return false;
    parse_piece(worker);
    bool is_stored = store_put(worker->reader->store, buffer_slice(&worker->packed), &worker->piece->block);
    *error = errno;
    return is_stored;
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct piece_reader *reader = worker->reader;
    struct analysis *analysis = reader->store->analysis;
    for (bool is_sound = true, goes_on = true; goes_on;) {
        int error = 0;
        if (worker->piece != NULL)
            is_sound = parse_and_store(worker, &error);
        pthread_mutex_lock(&reader->lock);
        if (!is_sound && !reader->has_failed)
            set_error(analysis->error, "cannot keep the parsed lines: %s; set TMPDIR", strerror(error));
        reader->has_failed = reader->has_failed || !is_sound || !analysis_try(analysis, take_next_piece, worker) ||
                             (worker->arena.error != NULL && !set_error(analysis->error, "%s", worker->arena.error));
        goes_on = !reader->has_failed && worker->piece != NULL;
        pthread_mutex_unlock(&reader->lock);
    }
    return NULL;
}

/* The size of a pipe is unknown, so it counts as large enough for every worker to be started. */
static uint64_t size_of_log(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : MOST_WORKERS * PIECE_BYTES;
}

struct logs logs_parse(struct store *store, const char *const *paths, size_t count)
{
    struct analysis *analysis = store->analysis;
    struct arena *arena = &analysis->lasting;
    struct piece_reader reader = {PTHREAD_MUTEX_INITIALIZER,
                                  store,
                                  {count, .all = ARENA_NEW(arena, struct log, count)},
                                  .fd = -1,
                                  .rest.arena = arena};
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += size_of_log(reader.logs.all[i].path = paths[i]);
    analysis->progress = progress_begin("the logs", bytes);
    syscalls_prepare();
    size_t wanted = worker_count(bytes / PIECE_BYTES), started = 0;
    struct worker *workers = ARENA_NEW(arena, struct worker, wanted);
    for (struct worker *worker = workers; started < wanted && arena_open(&worker->arena, false); started++, worker++) {
        worker->reader = &reader;
        worker->text.arena = worker->packed.arena = &worker->arena;
        if (started > 0 && pthread_create(&worker->thread, NULL, work, worker) != 0) {
            arena_close(&worker->arena);
            break;
        }
    }
    if (started == 0)
        arena_fail(arena, ARENA_NO_MEMORY);
    work(workers);
    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
        arena_close(&workers[i].arena);
    }
    end_log(&reader);
    if (reader.has_failed)
        analysis_fail(analysis, "%s", analysis->error->message);
    return reader.logs;
}
