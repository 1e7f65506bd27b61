#include "convert/strace/parse_logs.h"

#include "convert/strace/tokenizer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

/* The second pass holds a packed piece for each log that is under way. */
enum { PIECE_BYTES = 128 << 10, LONGEST_LINE = 64 << 20 };

/* Reading is done in turn, so that pipes work too. All of this is under the lock. */
struct feeder {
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
    struct feeder *feeder;
    pthread_t thread;
    struct arena arena;
    struct buffer text, packed;
    struct vector births;
    struct unreadable unreadable;
    size_t log;
    struct piece *piece;
    uint64_t order;
    struct line line;
};

/* When a child starts, strace says so in the midst of its parent's line. Returns where that begins, or NULL. */
static char *interjection(char *line, const char *newline)
{
    static const char ENDING[] = " attached", START[] = "strace: Process ";
    const char *end = newline - (newline > line && newline[-1] == '\r');
    if ((size_t)(end - line) < strlen(ENDING) || end[-1] != 'd' ||
        memcmp(end - strlen(ENDING), ENDING, strlen(ENDING)) != 0)
        return NULL;
    char *start = memmem(line, (size_t)(end - line), START, strlen(START));
    return start == line ? NULL : start;
}

/* Where the line's "<unfinished ...>" begins, or NULL. With -z or -e status=, the rest may be next, with no prefix. */
static char *unfinished_mark(char *line, char *newline)
{
    static const char MARK[] = " <unfinished ...>";
    char *end = newline - (newline > line && newline[-1] == '\r');
    bool is_marked =
        (size_t)(end - line) >= strlen(MARK) && end[-2] == '.' && memcmp(end - strlen(MARK), MARK, strlen(MARK)) == 0;
    return is_marked ? end - strlen(MARK) : NULL;
}

/* Where the part to leave out begins, if the line goes on after its newline. The text ends at `end`. */
static char *break_in(char *line, char *newline, char *end)
{
    char *mark = unfinished_mark(line, newline);
    if (mark == NULL)
        return interjection(line, newline);
    char *next = newline + 1, *stop = memchr(next, '\n', (size_t)(end - next));
    if (stop == NULL)
        return NULL;
    *stop = '\0';
    bool goes_on = line_is_bare_rest(next, stop);
    *stop = '\n';
    return goes_on ? mark : NULL;
}

/* The bytes up to the last newline that ends a line. */
static size_t whole_lines(char *text, size_t size)
{
    char *newline = memrchr(text, '\n', size);
    while (newline != NULL) {
        char *before = memrchr(text, '\n', (size_t)(newline - text));
        char *line = before == NULL ? text : before + 1;
        if (interjection(line, newline) == NULL && unfinished_mark(line, newline) == NULL)
            return (size_t)(newline + 1 - text);
        newline = before;
    }
    return 0;
}

static void end_log(struct feeder *feeder)
{
    if (feeder->fd > STDIN_FILENO)
        close(feeder->fd);
    feeder->fd = -1;
    feeder->log++;
}

static void fill(struct analysis *analysis, struct feeder *feeder, struct buffer *text)
{
    const char *path = feeder->logs.all[feeder->log].path;
    if (feeder->fd < 0)
        feeder->fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    for (size_t whole = 0; whole == 0;) {
        size_t wanted = larger(PIECE_BYTES, text->size);
        ssize_t got = feeder->fd < 0 ? -1 : read(feeder->fd, buffer_room(text, wanted + 1), wanted);
        if (got < 0)
            analysis_fail(analysis, "cannot read %s: %s", path, strerror(errno));
        if (got == 0) {
            end_log(feeder);
            return;
        }
        text->size += (size_t)got;
        feeder->logs.bytes += (uint64_t)got;
        whole = text->size >= LONGEST_LINE     ? text->size
                : text->size < PIECE_BYTES / 2 ? 0
                                               : whole_lines((char *)text->data, text->size);
        if (whole > 0) {
            write_bytes(&feeder->rest, text->data + whole, text->size - whole);
            text->size = whole;
        }
    }
}

/* A step under the lock. Its failures must leave by the analysis's way, so it lends that to the worker's arena. */
static void exchange(struct analysis *analysis, void *data)
{
    struct worker *worker = data;
    struct feeder *feeder = worker->feeder;
    struct unreadable *all = &feeder->logs.unreadable;
    worker->arena.escape = analysis->lasting.escape;
    for (size_t i = 0; i < worker->births.count; i++)
        *VECTOR_PUSH(&analysis->lasting, &feeder->logs.births, struct birth) =
            VECTOR_ITEMS(&worker->arena, &worker->births, struct birth)[i];
    uint64_t count = all->count + worker->unreadable.count;
    if (worker->unreadable.count > 0 && (all->count == 0 || worker->unreadable.order < all->order))
        *all = worker->unreadable;
    all->count = count;
    worker->births.count = worker->unreadable.count = worker->text.size = worker->packed.size = 0;
    worker->piece = NULL;
    if (feeder->log == feeder->logs.count)
        return;
    struct log *log = &feeder->logs.all[worker->log = feeder->log];
    write_bytes(&worker->text, feeder->rest.data, feeder->rest.size);
    feeder->rest.size = 0;
    fill(analysis, feeder, &worker->text);
    worker->piece = ARENA_NEW(&analysis->lasting, struct piece, 1);
    worker->order = feeder->pieces++;
    log->last = *(log->last == NULL ? &log->first : &log->last->next) = worker->piece;
    if (analysis->shows_progress)
        progress_update(&analysis->progress, feeder->logs.bytes);
}

static void note_birth(struct worker *worker, const struct line *line)
{
    int64_t child = line->values[D_RESULT];
    char *equals = line->kind == LINE_RESUMED ? strrchr(line->texts[D_TEXT], '=') : NULL;
    if (equals != NULL)
        scan_number(scan_spaces(equals + 1), &child);
    if (child > 0)
        *VECTOR_PUSH(&worker->arena, &worker->births, struct birth) =
            (struct birth){worker->log, line->pid, child, line->values[D_FLAGS] & CLONE_THREAD};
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
    /* Relative times must all be added up. */
    if (line->kind == LINE_IDLE && line->clock != CLOCK_RELATIVE)
        return;
    if (line->syscall != NULL && line->syscall->sort == S_FORK)
        note_birth(worker, line);
    write_unsigned(&worker->packed, piece->lines);
    line_pack(line, &worker->packed);
}

static void parse_piece(struct worker *worker)
{
    char *at = (char *)worker->text.data, *end = at + worker->text.size;
    for (char *line = at; at < end; worker->piece->lines++) {
        char *newline = memchr(at, '\n', (size_t)(end - at)), *stop = newline != NULL ? newline : end;
        char *aside = newline == NULL || newline + 1 == end ? NULL : break_in(line, newline, end);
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
    bool is_stored = store_put(worker->feeder->store, buffer_slice(&worker->packed), &worker->piece->block);
    *error = errno;
    return is_stored;
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct feeder *feeder = worker->feeder;
    struct analysis *analysis = feeder->store->analysis;
    for (bool is_sound = true, goes_on = true; goes_on;) {
        int error = 0;
        if (worker->piece != NULL)
            is_sound = parse_and_store(worker, &error);
        pthread_mutex_lock(&feeder->lock);
        if (!is_sound && !feeder->has_failed)
            set_error(analysis->error, "cannot keep the parsed lines: %s; set TMPDIR", strerror(error));
        feeder->has_failed = feeder->has_failed || !is_sound || !analysis_try(analysis, exchange, worker) ||
                             (worker->arena.error != NULL && !set_error(analysis->error, "%s", worker->arena.error));
        goes_on = !feeder->has_failed && worker->piece != NULL;
        pthread_mutex_unlock(&feeder->lock);
    }
    return NULL;
}

/* Of a pipe, so much that every worker is started. */
static uint64_t size_of_log(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : MOST_WORKERS * PIECE_BYTES;
}

struct logs logs_parse(struct store *store, const char *const *paths, size_t count)
{
    struct analysis *analysis = store->analysis;
    struct arena *arena = &analysis->lasting;
    struct feeder feeder = {PTHREAD_MUTEX_INITIALIZER,
                            store,
                            {count, .all = ARENA_NEW(arena, struct log, count)},
                            .fd = -1,
                            .rest.arena = arena};
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += size_of_log(feeder.logs.all[i].path = paths[i]);
    analysis->progress = progress_begin("the logs", bytes);
    syscalls_prepare();
    size_t wanted = worker_count(bytes / PIECE_BYTES), started = 0;
    struct worker *workers = ARENA_NEW(arena, struct worker, wanted);
    for (struct worker *worker = workers; started < wanted && arena_open(&worker->arena, false); started++, worker++) {
        worker->feeder = &feeder;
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
    end_log(&feeder);
    if (feeder.has_failed)
        analysis_fail(analysis, "%s", analysis->error->message);
    return feeder.logs;
}
