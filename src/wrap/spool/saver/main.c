/* rondo-saver SPOOL: copies a live spool off its node, which a scheduler may wipe as soon as the job has ended.
 *
 * The tracer starts one saver for each live spool, with all signals blocked and no file descriptors. The saver copies
 * the spool at growing intervals, continuously after a SIGTERM, and for the last time when the job's processes are
 * gone. */
#include "base/raw_syscalls.h"
#include "base/wall_clock.h"
#include "wrap/spool/saver/copy_spool.h"
#include "wrap/spool/saver/remove_stale.h"

#include <libgen.h>
#include <sched.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/time.h>

/* In seconds. */
static const double LONGEST_INTERVAL = 300, URGENT_INTERVAL = 0.05, LONGEST_GRACE = 600, LONGEST_SLEEP = 0.25;
static const double LATEST_FIRST_COPY = 10;

/* Copying takes a core from a rank, and so holds up all that wait for it. */
enum { REST_PER_WORK = 50, URGENT_REST_PER_WORK = 2 };

static volatile sig_atomic_t terminations;

struct saver {
    const char *spool;
    struct spool_head *head;
    int head_fd;
    double start, due;
    double urgent_until;
    uint64_t digest; /* of the last copy */
    /* Where it has made copies, or empty. The head's places change if the trace gets another name. */
    char interim_place[SPOOL_PATH_ROOM], urgent_place[SPOOL_PATH_ROOM];
};

/* The alarm repeats, in case it first fires just before the wait that it is meant to end. */
static void set_alarm(long microseconds)
{
    enum { REPEAT = 1000 };
    setitimer(ITIMER_REAL, &(struct itimerval){{0, REPEAT}, {microseconds / 1000000, microseconds % 1000000}}, NULL);
}

static void on_signal(int signal)
{
    if (signal == SIGALRM)
        return;
    terminations++;
    set_alarm(1);
}

/* The saver may use any core, since the rank that started it may be bound to one and spin there. */
static void detach(void)
{
    static const int CAUGHT[] = {SIGALRM, SIGTERM, SIGINT};
    cpu_set_t all;
    sigset_t blocked;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    prctl(PR_SET_NAME, "rondo-saver");
    umask(077);
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(CAUGHT); i++) {
        sigaction(CAUGHT[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
        sigdelset(&blocked, CAUGHT[i]);
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static void in_parent_of(const char *path, void (*work)(const char *directory))
{
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    work(dirname(copy));
}

static void remove_interim_copies(struct saver *saver)
{
    copy_remove_interim(saver->head, saver->interim_place);
    copy_remove_interim(saver->head, saver->urgent_place);
}

/* Writes a copy, updates `last_place`, and removes the copy in the previous place. */
static bool write_copy_to(const struct saver *saver, const char *wanted, enum copy_kind kind, char *last_place)
{
    char place[SPOOL_PATH_ROOM];
    (void)snprintf(place, sizeof place, "%.*s", SPOOL_PATH_ROOM - 1, wanted);
    if (!copy_write(saver->spool, saver->head, place, kind))
        return false;
    if (strcmp(place, last_place) != 0)
        copy_remove_interim(saver->head, last_place);
    memcpy(last_place, place, sizeof place);
    return true;
}

static bool write_interim_copy(struct saver *saver, bool is_urgent)
{
    const struct spool_head *head = saver->head;
    bool is_first = saver->interim_place[0] == '\0';
    if (is_urgent && write_copy_to(saver, head->final_place, COPY_URGENT, saver->urgent_place))
        return true;
    if (!write_copy_to(saver, head->interim_place, is_urgent ? COPY_URGENT : COPY_INTERIM, saver->interim_place))
        return false;
    if (is_first && !is_urgent && !head->copies_go_to_user_spool)
        in_parent_of(head->interim_place, remove_stale_interim_copies);
    return true;
}

/* Wide jobs copy less often, so that all their nodes together make a few files a second. */
static void copy_running_job(struct saver *saver)
{
    enum { RANKS_PER_SECOND = 256, AGE_PER_INTERVAL = 4 };
    double began = now_seconds();
    uint32_t asked = saver->head->copies_asked;
    bool is_asked = asked != saver->head->copies_given, is_urgent = is_asked || began < saver->urgent_until;
    double age = began - saver->start;
    if (!is_urgent && saver->digest == 0 && age < MIN(REST_PER_WORK * copy_seconds(saver->spool), LATEST_FIRST_COPY)) {
        saver->due = began + 1;
        return;
    }
    uint64_t digest = is_asked || (saver->digest == 0 && is_urgent) ? 1 : copy_digest(saver->spool);
    if (digest != 0 && (is_asked || digest != saver->digest) && write_interim_copy(saver, is_urgent))
        saver->digest = digest;
    saver->head->copies_given = asked;
    double work = now_seconds() - began, least = MAX(1, (double)saver->head->job.ranks / RANKS_PER_SECOND);
    double interval = MAX(least, MIN(age / AGE_PER_INTERVAL, LONGEST_INTERVAL));
    saver->due = now_seconds() +
                 (is_urgent ? MAX(URGENT_INTERVAL, URGENT_REST_PER_WORK * work) : MAX(interval, REST_PER_WORK * work));
}

/* Waits for the job's processes to end, and then holds the exclusive lock. Returns false if the time is up first. */
static bool await_end(const struct saver *saver, double seconds)
{
    enum { SHORTEST_PAUSE = 200, LONGEST_PAUSE = 50000 };
    bool has_ended = false;
    set_alarm(1 + (long)(MAX(seconds, 0) * 1e6));
    for (useconds_t pause = SHORTEST_PAUSE; flock(saver->head_fd, LOCK_EX) == 0;
         pause = MIN(2 * pause, LONGEST_PAUSE)) {
        has_ended = !spool_expects_process(saver->spool);
        if (has_ended || flock(saver->head_fd, LOCK_UN) != 0 || usleep(pause) != 0)
            break;
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    return has_ended;
}

static bool is_wiped(const struct saver *saver)
{
    struct stat status;
    return !saver->head->is_discarded && fstat(saver->head_fd, &status) == 0 && status.st_nlink == 0;
}

/* If the node is being wiped, the last copy may lack journals that an earlier one has. */
static void save_ended_job(struct saver *saver)
{
    const struct spool_head *head = saver->head;
    bool has_calls = spool_holds_calls(saver->spool);
    if (has_calls && !copy_write(saver->spool, head, head->final_place, COPY_FINAL) &&
        !copy_write(saver->spool, head, head->interim_place, COPY_FINAL))
        return;
    if (!is_wiped(saver))
        remove_interim_copies(saver);
    if (!has_calls || !head->is_in_user_spool)
        spool_remove_whole(saver->spool, head);
}

static void watch(struct saver *saver)
{
    sig_atomic_t heeded = 0;
    while (!await_end(saver, heeded != terminations ? 0 : MIN(saver->due - now_seconds(), LONGEST_SLEEP)) &&
           !saver->head->is_for_rank) {
        if (heeded != terminations) {
            heeded = terminations;
            saver->due = 0;
            saver->digest = 0;
            saver->urgent_until = now_seconds() + LONGEST_GRACE;
        }
        if (now_seconds() >= saver->due || saver->head->copies_asked != saver->head->copies_given)
            copy_running_job(saver);
    }
    /* The process has become a rank, and the saver of its node has taken over. */
    if (saver->head->is_for_rank)
        remove_interim_copies(saver);
    else
        save_ended_job(saver);
}

int main(int argc, char **argv)
{
    struct saver saver = {argv[argc - 1], .start = now_seconds()};
    detach();
    int directory = open(saver.spool, O_RDONLY | O_DIRECTORY);
    saver.head_fd = openat(directory, SPOOL_HEAD, O_RDWR);
    saver.head = mmap(NULL, sizeof *saver.head, PROT_READ | PROT_WRITE, MAP_SHARED, saver.head_fd, 0);
    bool is_there = saver.head != MAP_FAILED && flock(directory, LOCK_EX) == 0;
    in_parent_of(saver.spool, remove_stale_live_spools);
    if (!is_there)
        return 0;
    saver.due = saver.start + saver.head->first_copy;
    watch(&saver);
    return 0;
}
