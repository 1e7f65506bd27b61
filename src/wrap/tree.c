#include "wrap/tree.h"

#include "wrap/board.h"
#include "wrap/environment.h"
#include "wrap/errand.h"
#include "wrap/gather.h"
#include "wrap/naming.h"
#include "wrap/presence.h"
#include "wrap/settings.h"
#include "wrap/system.h"
#include "wrap/thread.h"
#include "wrap/tracer.h"

#include <stdio.h>

enum standing {
    TREE_ALONE,  /* a root without children */
    TREE_SHARED, /* the board is in the spool */
    TREE_LEFT,   /* it is an MPI rank, or its trace is written, so its children write beside that */
};

enum spool_place { SPOOL_UNTRIED, SPOOL_AS_SET, SPOOL_TEMPORARY, SPOOL_NOWHERE };

static struct {
    _Atomic enum standing standing;
    struct lineage lineage; /* its own: `trace` is set if it must write beside that */
    _Atomic long lock;
    bool has_output;
    atomic_bool is_journalled;
    enum spool_place spool_place;
    char spool[PATH_MAX]; /* a root's; it is in the lineage once it is shared */
} tree;

static __thread struct {
    struct heritage heritage;
    uint64_t process, notice;
} next_child __attribute__((tls_model("initial-exec")));

static bool is_root(void)
{
    return tree.lineage.process == 0;
}

bool tree_is_run(void)
{
    return tree.lineage.is_run;
}

bool tree_is_first(void)
{
    return tree.lineage.trace[0] == '\0' && environment_launched_rank() <= 0;
}

static void board_path(char path[PATH_MAX + 32])
{
    (void)snprintf(path, PATH_MAX + 32, "%s/%016llx.board", tree.lineage.spool, (unsigned long long)tree.lineage.job);
}

/* Children have the root's facts from the board. */
static void begin_spool(const char *directory)
{
    const struct lineage *lineage = &tree.lineage;
    spool_begin(directory, (struct spool_facts){.run = lineage->job,
                                                .start = board->start,
                                                .is_beside = board->is_beside,
                                                .trace = board->output.path,
                                                .command = board->command,
                                                .process = lineage->process,
                                                .stretch = lineage->stretch});
}

static void become_root(void)
{
    tree.standing = TREE_ALONE;
    tree.lineage.job = tree.lineage.process = tree.lineage.stretch = 0;
    tree.has_output = false;
    tree.is_journalled = false;
    tree.spool_place = SPOOL_UNTRIED;
    spool_suspend();
}

uint64_t tree_start(void)
{
    static char path[PATH_MAX + 32];
    struct lineage *lineage = &tree.lineage;
    lineage_read(lineage);
    board_path(path);
    bool goes_on = lineage->pid == (uint64_t)tracer.pid;
    if (lineage->job == 0 || !board_join(path) || (board->closed && !goes_on)) {
        become_root();
        if (board->closed)
            board_renew();
        return 0;
    }
    tree.standing = TREE_SHARED;
    tree.has_output = true;
    lineage->process = goes_on ? lineage->process : ++board->processes;
    lineage->stretch = goes_on ? lineage->stretch : 0;
    order_inherit((struct heritage){lineage->parent_mark, ++board->epoch});
    begin_spool(tree.lineage.spool);
    return lineage->notice;
}

/* Each rank of a launcher is a root until it starts MPI, so those leave any warning to the MPI job. */
static void choose_output(void)
{
    struct output *output = &board->output;
    if (tree.has_output)
        return;
    tree.has_output = true;
    board->origin = tracer.origin_nanoseconds;
    board->start = clock_nanoseconds(CLOCK_REALTIME) - (clock_nanoseconds(CLOCK_MONOTONIC) - board->origin);
    output_read_command(board->command);
    board->is_beside = tree.lineage.trace[0] != '\0';
    if (board->is_beside) {
        output_go_beside(output, tree.lineage.trace);
        return;
    }
    naming_from_settings(output->path);
    output->stamp = output_stamp(output->path);
    if (environment_launched_rank() < 0)
        output_check(output);
}

/* Takes the spool's next place to try, and makes its directory. False if there is none left. */
static bool move_spool_on(void)
{
    int error = 0;
    while (++tree.spool_place < SPOOL_NOWHERE) {
        spool_tidy();
        if (tree.spool_place == SPOOL_AS_SET)
            naming_spool(board->output.path, tree.lineage.job, tree.spool);
        else
            naming_temporary_spool(tree.lineage.job, tree.spool);
        if (error != 0 && settings.values[SETTING_SPOOL] != NULL && environment_launched_rank() < 0)
            warn_of_unusable_spool(error, tree.spool);
        begin_spool(tree.spool);
        if ((error = spool_prepare()) == 0)
            return true;
    }
    board->faults.spool_error = error != 0 ? error : errno;
    spool_suspend();
    return false;
}

/* With the lock held. */
static bool has_spool(void)
{
    if (tree.spool_place != SPOOL_UNTRIED)
        return tree.spool_place < SPOOL_NOWHERE;
    choose_output();
    tree.lineage.job = naming_new_run();
    return move_spool_on();
}

static void share_board(void *unused)
{
    static char path[PATH_MAX + 32];
    (void)unused;
    for (bool has_place = has_spool(); has_place && tree.standing == TREE_ALONE;) {
        board->root_pid = (uint64_t)tracer.pid;
        board->root_birth = lineage_birth(board->root_pid);
        memcpy(tree.lineage.spool, tree.spool, strlen(tree.spool) + 1);
        board_path(path);
        if (board_share(path, tracer.keeps_order))
            tree.standing = TREE_SHARED;
        else
            has_place = move_spool_on();
    }
}

static bool share(void)
{
    board_lock(&tree.lock);
    if (tree.standing == TREE_ALONE && tree.spool_place < SPOOL_NOWHERE)
        errand_run(share_board, NULL);
    board_unlock(&tree.lock);
    return tree.standing == TREE_SHARED;
}

static void find_spool(void *unused)
{
    (void)unused;
    has_spool();
}

void tree_keep_journals(void)
{
    if (tree.standing != TREE_ALONE || tree.is_journalled)
        return;
    board_lock(&tree.lock);
    errand_run(find_spool, NULL);
    tree.is_journalled = true;
    board_unlock(&tree.lock);
}

static bool keep_streams(void)
{
    for (struct thread *thread = threads_all(); thread != NULL; thread = thread->next) {
        if (thread->stream.state != NULL)
            spool_attach(&thread->spool, &thread->stream);
        if (thread->stream.state != NULL && !thread->spool.is_whole)
            return false;
        thread_close_journal(thread);
        board->skipped += thread->skipped;
        thread->skipped = 0;
    }
    board->lost += atomic_exchange(&tracer.lost, 0);
    return true;
}

bool tree_hand_down(struct lineage *lineage, bool replaces)
{
    /* A root that has recorded nothing leaves its place to the next program as it found it. */
    bool steps_aside = replaces && tree.standing == TREE_ALONE && !threads_have_recorded();
    struct causes causes = waits_causes();
    bool shared = !steps_aside && share();
    tree_describe(lineage);
    lineage->notice = shared ? waits_post(causes, 0) : 0;
    lineage->pid = replaces ? (uint64_t)tracer.pid : 0;
    lineage->stretch++;
    if (tree.standing != TREE_LEFT && !steps_aside)
        memcpy(lineage->trace, board->output.path, strlen(board->output.path) + 1);
    return !replaces || steps_aside || (shared && keep_streams());
}

void tree_describe(struct lineage *lineage)
{
    *lineage = tree.lineage;
    lineage->pid = lineage->notice = 0;
    lineage->job = tree.standing == TREE_SHARED ? lineage->job : 0;
    if (tree.standing == TREE_SHARED)
        lineage->parent_mark = order_bequeath(false).parent;
}

void tree_before_fork(void)
{
    struct causes causes = waits_causes();
    bool shared = share() && !board->closed;
    next_child.notice = shared ? waits_post(causes, 0) : 0;
    next_child.process = shared ? ++board->processes : 0;
    if (shared)
        next_child.heritage = order_bequeath(true);
}

void tree_enter_child(void)
{
    tree.lock = 0;
    spool_forget();
    order_forget();
    struct causes causes = waits_read(next_child.notice);
    causes.time = clock_shared(0);
    if (tree.standing != TREE_LEFT)
        memcpy(tree.lineage.trace, board->output.path, strlen(board->output.path) + 1);
    if (next_child.process == 0) {
        become_root();
        if (!board_renew())
            tracer.phase = TRACER_STOPPED;
        waits_begin((struct causes){0});
        return;
    }
    tree.lineage.process = next_child.process;
    tree.lineage.stretch = 0;
    order_inherit(next_child.heritage);
    begin_spool(tree.lineage.spool);
    waits_begin(causes);
}

/* Whether a trace without calls is wanted: a user who asked for this one by name would wonder where it is. */
static bool is_expected(const struct output *output)
{
    bool is_named = presence_preload_path() == NULL && settings.values[SETTING_OUTPUT] != NULL;
    return is_root() && (tree.lineage.is_run || is_named) && environment_launched_rank() <= 0 &&
           (tree.lineage.trace[0] == '\0' || strcmp(tree.lineage.trace, output->path) == 0) &&
           output_stamp(output->path) == output->stamp;
}

/* Shells and tools that a preloaded job runs on the side must not take the place of its trace. */
static bool must_give_way(const struct output *output)
{
    return environment_launched_rank() > 0 ||
           (!tree.lineage.is_run && presence_preload_path() != NULL && output_holds_mpi_job(output->path));
}

static bool write_trace(struct harvest *harvest, struct output *output, bool takes_others, bool may_be_empty)
{
    static char path[PATH_MAX + 32], command[OUTPUT_COMMAND_ROOM];
    bool is_shared = tree.standing == TREE_SHARED;
    uint64_t origin = takes_others ? board->origin : tracer.origin_nanoseconds;
    struct gathering gathering = {
        .spool = is_shared ? tree.lineage.spool : NULL,
        .run = tree.lineage.job,
        .own_process = {tree.lineage.process, tree.lineage.stretch, .origin = tracer.origin_nanoseconds},
        .takes_others = takes_others,
        .own = harvest,
        .origin = origin,
        .length = clock_nanoseconds(CLOCK_MONOTONIC) - origin};
    harvest->lost += takes_others ? board->lost : 0;
    harvest->skipped += takes_others ? board->skipped : 0;
    board_path(path);
    bool is_cleared = is_shared && takes_others && system_stat(AT_FDCWD, path, &(struct stat){0}) != 0;
    if (is_cleared)
        warn_of_fault("%s was removed while the job ran, so the trace lacks some processes; move it with RONDO_SPOOL",
                      tree.lineage.spool);
    bool has_lost = harvest->lost > 0;
    struct bundle streams = gather_streams(&gathering);
    if (!takes_others)
        output_read_command(command);
    struct job job = {.ranks = larger(gathering.ranks, 1),
                      .finished = (is_root() || !takes_others) && !is_cleared,
                      .start = board->start + (origin - board->origin),
                      .length = gathering.length,
                      .command = takes_others ? board->command : command,
                      .is_tree = true,
                      .run = takes_others ? tree.lineage.job : 0};
    bool is_wanted = gathering.ranks > 0 || has_lost || may_be_empty;
    if (!is_wanted)
        bundle_free(streams);
    uint64_t calls = harvest_calls(harvest);
    bool written = is_wanted && output_write(output, job, streams, harvest->has_gaps);
    if (written && takes_others)
        warn_of_lesser_faults(board->faults.lacks_memory || harvest->has_gaps, board->faults.spool_error);
    board->lost += written || takes_others ? 0 : calls;
    gather_end(&gathering, is_wanted ? output->is_whole : true);
    if (is_shared && !gathering.leaves_some && board->closed)
        system_unlink(path, 0);
    return written;
}

/* Returns whether the root will merge them. If the root has died, this process takes on its work. */
static bool hand_in(struct harvest *harvest, bool *takes_others)
{
    bool is_whole = true, is_orphan = lineage_birth(board->root_pid) != board->root_birth;
    for (size_t i = 0; i < harvest->count; i++)
        is_whole &= harvest->sheaves[i].spool.is_whole;
    size_t packed = is_whole && !is_root() && !is_orphan ? harvest->count : 0;
    for (size_t i = 0; i < packed; i++)
        spool_pack(&harvest->sheaves[i].spool, &harvest->sheaves[i].stream.arena);
    board_lock(&board->lock);
    *takes_others = !board->closed && (is_root() || is_orphan);
    board->closed |= *takes_others;
    bool accepted = !board->closed && is_whole;
    for (size_t i = 0; accepted && i < harvest->count; i++)
        journal_label(&harvest->sheaves[i].stream.arena)->process.ended = true;
    for (size_t i = 0; i < packed; i++)
        spool_settle_packed(&harvest->sheaves[i].spool, accepted);
    board->lost += accepted ? harvest->lost : 0;
    board->skipped += accepted ? harvest->skipped : 0;
    board_unlock(&board->lock);
    return accepted;
}

static void stay_beside(const char *trace)
{
    memmove(tree.lineage.trace, trace, strlen(trace) + 1);
    tree.standing = TREE_LEFT;
}

const struct output *tree_end(struct harvest *harvest)
{
    static struct output output;
    bool takes_others = true;
    bool is_silent = !tree.lineage.is_run && presence_preload_path() != NULL && harvest->count + harvest->lost == 0;
    if (tree.standing == TREE_SHARED && hand_in(harvest, &takes_others))
        return NULL;
    if (tree.standing != TREE_SHARED && is_silent) {
        spool_tidy();
        return NULL;
    }
    choose_output();
    output = board->output;
    bool may_be_empty = takes_others && is_expected(&output);
    if (!takes_others || must_give_way(&output))
        output_go_beside(&output, output.path);
    bool written = write_trace(harvest, &output, takes_others, may_be_empty);
    spool_tidy();
    stay_beside(board->output.path);
    return written ? &output : NULL;
}

void tree_go_on(void)
{
    tree.lineage.stretch++;
    if (tree.standing == TREE_SHARED) {
        begin_spool(tree.lineage.spool);
        return;
    }
    uint64_t epoch = board->epoch;
    if (tree.standing == TREE_LEFT && board_renew()) {
        become_root();
        order_go_alone(epoch);
    }
}

bool tree_choose_for_mpi(struct output *output, bool was_spawned)
{
    naming_from_settings(output->path);
    /* Of two jobs that one script runs, the second must not replace the first. */
    bool is_trees = tree.has_output && strcmp(output->path, board->output.path) == 0;
    output->stamp = is_trees ? board->output.stamp : output_stamp(output->path);
    bool descends_from_rank = tree.standing == TREE_ALONE && tree.lineage.pid == 0 && tree.lineage.spool[0] == '\0';
    bool is_beside = was_spawned || (descends_from_rank && strcmp(output->path, tree.lineage.trace) == 0);
    if (is_beside)
        output_go_beside(output, output->path);
    return is_beside;
}

/* A root's earlier programs and children are no part of the MPI job, and get a trace beside it. */
void tree_leave(const char *trace)
{
    static struct output output;
    bool takes_others = false;
    if (tree.standing == TREE_SHARED && is_root() && !hand_in(&(struct harvest){0}, &takes_others)) {
        output_go_beside(&output, trace);
        write_trace(&(struct harvest){0}, &output, takes_others, false);
    }
    uint64_t epoch = board->epoch;
    bool lacks_memory = board->faults.lacks_memory;
    int spool_error = board->faults.spool_error;
    if (tree.standing == TREE_SHARED && board_renew())
        order_go_alone(epoch);
    board->faults.lacks_memory = lacks_memory;
    board->faults.spool_error = spool_error;
    if (tree.spool_place != SPOOL_UNTRIED || tree.standing == TREE_SHARED)
        spool_tidy();
    stay_beside(trace);
    tree.lineage.spool[0] = '\0';
}
