#include "wrap/process/process_events.h"

#include "base/raw_syscalls.h"
#include "wrap/core/call.h"
#include "wrap/core/private_io.h"
#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/process/shared_state.h"
#include "wrap/process/tree_state.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>

static struct {
    uint64_t began;
    uint32_t ending;
    bool is_excluded;
} own;

static __thread struct process_event next_child __attribute__((tls_model("initial-exec")));

struct stored_event {
    struct process_event event;
    char text[LONGEST_PROGRAM + 1 + LONGEST_COMMAND];
};

struct pending_event {
    struct process_event event;
    char *const *argv; /* of another program than this process's */
};

static int open_log(int flags)
{
    char path[PATH_MAX + 64];
    (void)snprintf(path, sizeof path, "%s/%016" PRIx64 SPOOL_PROCESS_LOG, tree.live.path, tree.env.job);
    return raw_open(path, flags | O_NOFOLLOW | O_NONBLOCK);
}

static void fill_in(struct stored_event *stored, const struct pending_event *pending)
{
    char command[OUTPUT_COMMAND_ROOM];
    const char *program = pending->argv != NULL ? pending->argv[0] : program_invocation_short_name;
    struct slice text = {0};
    stored->event = pending->event;
    if (pending->event.kind == EVENT_START && pending->event.detail != PROCESS_FORKED) {
        if (pending->argv != NULL)
            output_join_command(pending->argv, command);
        else if (!own.is_excluded)
            output_read_command(command);
        text = process_text(stored->text, program, pending->argv == NULL && own.is_excluded ? program : command);
    }
    process_event_seal(&stored->event, text.size);
}

/* One write to a file that is open for appending cannot be mixed with another process's. */
static void append(void *pending)
{
    enum { OTHERS_MAY_ADD = 1 << 20 };
    struct stored_event stored;
    struct stat status;
    fill_in(&stored, pending);
    int fd = open_log(O_WRONLY | O_APPEND | O_CREAT);
    if (fd < 0)
        return;
    if (raw_stat(fd, "", &status) == 0 && file_size_limit_allows((size_t)status.st_size + OTHERS_MAY_ADD) &&
        spool_leaves_room(fd, stored.event.size))
        syscall(SYS_write, fd, &stored, stored.event.size);
    raw_close(fd);
}

static uint64_t pipe_at(int fd)
{
    struct stat status;
    return raw_stat(fd, "", &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

static void log_event(struct process_event event, char *const *argv)
{
    if (!tree.is_shared)
        return;
    int error = errno;
    event.time = event.time != 0 ? event.time : clock_nanoseconds(CLOCK_MONOTONIC);
    /* A copy has yet to arrange its descriptors, and those of a spawned program are not this process's. */
    bool has_own_descriptors =
        event.kind == EVENT_START && event.detail != PROCESS_FORKED && event.pid == (uint64_t)syscall(SYS_getpid);
    for (int fd = 0; has_own_descriptors && fd < (int)COUNT_OF(event.pipes); fd++)
        event.pipes[fd] = pipe_at(fd);
    private_io_run(append, &(struct pending_event){event, argv});
    errno = error;
}

static struct process_event own_event(enum event_kind kind, uint32_t detail)
{
    return (struct process_event){
        .kind = kind, .detail = detail, .number = tree.env.process, .pid = (uint64_t)tracer.pid};
}

static struct process_event own_start(void)
{
    struct process_event event = own_event(EVENT_START, own.is_excluded ? PROCESS_UNTRACED : PROCESS_PROGRAM);
    bool has_parent = !tree_is_root() && tree.env.lineage.parent_run == tree.env.job;
    event.time = own.began;
    event.parent = has_parent ? 1 + tree.env.lineage.parent_process : 0;
    event.parent_calls = has_parent ? tree.env.parent_calls : 0;
    return event;
}

void events_note_program(uint64_t began, bool is_excluded)
{
    bool has_logged = tree_is_root() && tree.env.stretch == 0;
    own.began = began;
    own.is_excluded = is_excluded;
    if (!has_logged)
        log_event(own_start(), NULL);
}

void events_begin_log(void)
{
    struct process_event event = own_start();
    event.time = shared_state->origin;
    log_event(event, NULL);
}

uint64_t events_own_calls(void)
{
    struct thread *thread = this_thread;
    if (thread == NULL)
        return syscall(SYS_gettid) == tracer.pid;
    /* Unless this thread is busy, another may take its stream away. */
    bool was_busy = thread->busy;
    if (!thread->order.is_main || (!was_busy && !thread_begin_work(thread)))
        return 0;
    uint64_t calls = thread->stream.state != NULL ? thread->stream.state->order.calls : 0;
    SET_RELEASED(thread->busy, was_busy);
    return 1 + calls;
}

void events_before_fork(void)
{
    next_child = (struct process_event){.kind = EVENT_START,
                                        .detail = PROCESS_FORKED,
                                        .time = clock_nanoseconds(CLOCK_MONOTONIC),
                                        .parent = 1 + tree.env.process,
                                        .parent_calls = events_own_calls()};
}

void events_enter_child(void)
{
    own.began = next_child.time;
    own.ending = ENDING_UNKNOWN;
    next_child.number = tree.env.process;
    next_child.pid = (uint64_t)tracer.pid;
    log_event(next_child, NULL);
}

void events_note_untraced(uint64_t number, long pid, char *const *argv)
{
    static char *const NO_NAME[] = {"", NULL};
    log_event((struct process_event){.kind = EVENT_START,
                                     .detail = PROCESS_UNTRACED,
                                     .number = number,
                                     .pid = (uint64_t)pid,
                                     .parent = 1 + tree.env.process,
                                     .parent_calls = events_own_calls()},
              argv != NULL && argv[0] != NULL ? argv : NO_NAME);
}

void events_note_status(int exit_status)
{
    if (!tracer_is_in_child())
        own.ending = ENDING_EXIT + (uint8_t)exit_status;
}

static struct process_event own_end(void)
{
    return own_event(EVENT_END, own.ending != ENDING_UNKNOWN ? own.ending : ENDING_UNSEEN_STATUS);
}

void events_note_end(void)
{
    if (!tree.is_rank)
        log_event(own_end(), NULL);
}

static void note_reaped(long pid, uint32_t ending)
{
    if (pid > 0 && tracer_is_active())
        log_event((struct process_event){.kind = EVENT_REAPED,
                                         .detail = ending,
                                         .pid = (uint64_t)pid,
                                         .parent = 1 + tree.env.process,
                                         .parent_calls = events_own_calls()},
                  NULL);
}

/* Without its status, a child that has only stopped cannot be told from one that has ended. */
void events_note_wait(long pid, const int *status)
{
    if (pid <= 0)
        return;
    if (status != NULL && WIFEXITED(*status))
        note_reaped(pid, ENDING_EXIT + (uint32_t)WEXITSTATUS(*status));
    else if (status != NULL && WIFSIGNALED(*status))
        note_reaped(pid, ENDING_SIGNAL + (uint32_t)WTERMSIG(*status));
    else if (status == NULL)
        note_reaped(pid, ENDING_UNSEEN_STATUS);
}

void events_note_child_info(const void *siginfo, int options)
{
    const siginfo_t *info = siginfo;
    if (info == NULL || (options & WNOWAIT))
        return;
    if (info->si_code == CLD_EXITED)
        note_reaped(info->si_pid, ENDING_EXIT + (uint8_t)info->si_status);
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        note_reaped(info->si_pid, ENDING_SIGNAL + (uint32_t)info->si_status);
}

void events_note_joining_mpi(void)
{
    log_event(own_event(EVENT_JOINED_MPI, 0), NULL);
}

static struct blob log_of_own_process(uint64_t origin)
{
    struct blob log = blob_make(2 * sizeof(struct stored_event));
    struct pending_event events[] = {{own_start(), NULL}, {own_end(), NULL}};
    struct stored_event stored;
    size_t size = 0;
    events[0].event.time = origin;
    events[0].event.parent = events[0].event.parent_calls = 0;
    events[1].event.time = clock_nanoseconds(CLOCK_MONOTONIC);
    for (size_t i = 0; log.data != NULL && i < COUNT_OF(events); i++) {
        fill_in(&stored, &events[i]);
        memcpy(log.data + size, &stored, stored.event.size);
        size += stored.event.size;
    }
    return log;
}

static struct blob read_log(void)
{
    struct stat status;
    int fd = open_log(O_RDONLY);
    struct blob log = fd >= 0 && raw_stat(fd, "", &status) == 0 ? blob_make((size_t)status.st_size) : NO_BLOB;
    long got = 1;
    for (size_t at = 0; at < log.size && got > 0; at += (size_t)got)
        got = syscall(SYS_read, fd, log.data + at, log.size - at);
    if (fd >= 0)
        raw_close(fd);
    return log;
}

struct blob events_attach(struct blob streams, struct log_reading reading, bool is_alone)
{
    bool has_log = tree.is_shared && !is_alone;
    struct blob log = has_log ? read_log() : log_of_own_process(reading.origin);
    reading.log = blob_slice(log);
    reading.known = has_log ? shared_state->log_in_trace : 0;
    struct blob rows = process_log_rows(&reading);
    if (has_log)
        shared_state->log_in_trace = log.size;
    streams = bundle_with_processes(streams, blob_slice(rows));
    blob_free(rows);
    blob_free(log);
    return streams;
}
