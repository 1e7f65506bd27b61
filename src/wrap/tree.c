#include "wrap/tree.h"

#include "wrap/board.h"
#include "wrap/environment.h"
#include "wrap/gather.h"
#include "wrap/naming.h"
#include "wrap/presence.h"
#include "wrap/settings.h"
#include "wrap/system.h"
#include "wrap/thread.h"
#include "wrap/tracer.h"

#include <stdio.h>

enum standing {
    TREE_ALONE,  /* a root without a spool */
    TREE_SHARED, /* the board is in the spool */
    TREE_LEFT,   /* it is an MPI rank, or its trace is written, so its children write beside that */
};

static struct {
    enum standing standing;
    struct lineage lineage; /* its own: `trace` is set if it must write beside that */
    _Atomic long lock;
    bool has_output, has_no_spool;
    uint64_t birth;
} tree;

static __thread struct {
    struct heritage heritage;
    uint64_t process;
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

static void begin_spool(void)
{
    spool_begin(tree.lineage.spool, tree.lineage.job, tree.lineage.process, tree.lineage.stretch);
}

static void become_root(void)
{
    tree.standing = TREE_ALONE;
    tree.lineage.job = tree.lineage.process = tree.lineage.stretch = 0;
    tree.has_output = tree.has_no_spool = false;
    spool_suspend();
}

void tree_start(void)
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
        return;
    }
    tree.standing = TREE_SHARED;
    tree.has_output = true;
    lineage->process = goes_on ? lineage->process : ++board->processes;
    lineage->stretch = goes_on ? lineage->stretch : 0;
    order_inherit((struct heritage){lineage->parent_mark, ++board->epoch});
    begin_spool();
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
    if (tree.lineage.trace[0] != '\0') {
        output_go_beside(output, tree.lineage.trace);
        return;
    }
    naming_from_settings(output->path);
    output->stamp = output_stamp(output->path);
    if (environment_launched_rank() < 0)
        output_check(output);
}

static bool share_in_spool(void)
{
    static char path[PATH_MAX + 32];
    board_path(path);
    if (spool_begin(tree.lineage.spool, tree.lineage.job, 0, 0) == 0 && board_share(path, tracer.keeps_order))
        return true;
    spool_suspend();
    spool_remove_directory(tree.lineage.spool, true);
    return false;
}

static bool share(void)
{
    board_lock(&tree.lock);
    if (tree.standing == TREE_ALONE && !tree.has_no_spool) {
        choose_output();
        board->root_pid = (uint64_t)tracer.pid;
        board->root_birth = lineage_birth(board->root_pid);
        tree.lineage.job = hash_pair(clock_nanoseconds(CLOCK_REALTIME), board->root_pid) | 1;
        naming_spool(board->output.path, tree.lineage.spool);
        bool shared = share_in_spool();
        if (!shared)
            naming_temporary_spool(tree.lineage.spool);
        tree.has_no_spool = !shared && !share_in_spool();
        tree.standing = tree.has_no_spool ? TREE_ALONE : TREE_SHARED;
    }
    board_unlock(&tree.lock);
    return tree.standing == TREE_SHARED;
}

/* A root leaves its directory as it is until it needs the spool: for a child, or to keep within its memory. */
static bool spill(struct arena *arena, size_t size)
{
    enum { MOST_IN_MEMORY = 1 << 20 };
    struct thread *thread = arena->owner;
    if (size < smaller(settings.memory / 2, MOST_IN_MEMORY) || arena != &thread->stream.arena)
        return false;
    arena->extend = NULL;
    share();
    spool_attach(&thread->spool, &thread->stream);
    return arena->extend != NULL && arena->extend(arena, size);
}

void tree_note_stream(struct thread *thread)
{
    const struct lineage *lineage = &tree.lineage;
    if (tree.standing == TREE_ALONE && environment_launched_rank() < 0) {
        board_lock(&tree.lock);
        choose_output();
        board_unlock(&tree.lock);
    }
    if (tree.birth == 0 && !is_root())
        tree.birth = lineage_birth((uint64_t)tracer.pid);
    thread->stream.state->process = (struct stream_process){.number = lineage->process,
                                                            .stretch = lineage->stretch,
                                                            .pid = (uint64_t)tracer.pid,
                                                            .birth = tree.birth,
                                                            .origin = tracer.origin_nanoseconds};
    thread->stream.arena.owner = thread;
    thread->stream.arena.extend = spill;
}

static bool keep_streams(void)
{
    for (struct thread *thread = threads_all(); thread != NULL; thread = thread->next) {
        if (thread->stream.state != NULL)
            spool_attach(&thread->spool, &thread->stream);
        if (thread->stream.state != NULL && !thread->spool.exists)
            return false;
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
    bool shared = !steps_aside && share();
    tree_describe(lineage);
    lineage->pid = replaces ? (uint64_t)tracer.pid : 0;
    lineage->stretch++;
    if (tree.standing != TREE_LEFT && !steps_aside)
        memcpy(lineage->trace, board->output.path, strlen(board->output.path) + 1);
    return !replaces || steps_aside || (shared && keep_streams());
}

void tree_describe(struct lineage *lineage)
{
    *lineage = tree.lineage;
    lineage->pid = 0;
    lineage->job = tree.standing == TREE_SHARED ? lineage->job : 0;
    if (tree.standing == TREE_SHARED)
        lineage->parent_mark = order_bequeath(false).parent;
}

void tree_before_fork(void)
{
    bool shared = share() && !board->closed;
    next_child.process = shared ? ++board->processes : 0;
    if (shared)
        next_child.heritage = order_bequeath(true);
}

void tree_enter_child(void)
{
    tree.lock = 0;
    tree.birth = 0;
    order_forget();
    if (tree.standing != TREE_LEFT)
        memcpy(tree.lineage.trace, board->output.path, strlen(board->output.path) + 1);
    if (next_child.process == 0) {
        become_root();
        if (!board_renew())
            tracer.phase = TRACER_STOPPED;
        return;
    }
    tree.lineage.process = next_child.process;
    tree.lineage.stretch = 0;
    order_inherit(next_child.heritage);
    begin_spool();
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
    bool has_spool = tree.standing == TREE_SHARED;
    uint64_t origin = takes_others ? board->origin : tracer.origin_nanoseconds;
    struct gathering gathering = {.spool = has_spool ? tree.lineage.spool : NULL,
                                  .job = tree.lineage.job,
                                  .process = tree.lineage.process,
                                  .takes_others = takes_others,
                                  .own = harvest,
                                  .origin = origin,
                                  .length = clock_nanoseconds(CLOCK_MONOTONIC) - origin};
    harvest->lost += takes_others ? board->lost : 0;
    harvest->skipped += takes_others ? board->skipped : 0;
    board_path(path);
    bool is_cleared = has_spool && takes_others && system_stat(AT_FDCWD, path, &(struct stat){0}) != 0;
    if (is_cleared)
        tracer_warn("%s was removed while the job ran, so the trace lacks some processes; move it with RONDO_SPOOL",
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
                      .is_tree = true};
    bool is_wanted = gathering.ranks > 0 || has_lost || may_be_empty;
    if (!is_wanted)
        bundle_free(streams);
    bool written = is_wanted && output_write(output, job, streams);
    gather_end(&gathering, written || !is_wanted);
    if (has_spool && !gathering.leaves_some && board->closed) {
        system_unlink(path, 0);
        spool_remove_directory(tree.lineage.spool, settings.values[SETTING_SPOOL] != NULL);
    }
    return written;
}

/* Returns whether the root will merge them. If the root has died, this process takes on its work. */
static bool hand_in(struct harvest *harvest, bool *takes_others)
{
    bool is_whole = true, is_orphan = lineage_birth(board->root_pid) != board->root_birth;
    for (size_t i = 0; i < harvest->count; i++)
        is_whole &= harvest->sheaves[i].spool.exists;
    board_lock(&board->lock);
    *takes_others = !board->closed && (is_root() || is_orphan);
    board->closed |= *takes_others;
    bool accepted = !board->closed && is_whole;
    for (size_t i = 0; accepted && i < harvest->count; i++)
        harvest->sheaves[i].stream.state->process.ended = true;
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
    if (tree.standing == TREE_SHARED ? hand_in(harvest, &takes_others) : is_silent)
        return NULL;
    choose_output();
    output = board->output;
    bool may_be_empty = takes_others && is_expected(&output);
    if (!takes_others || must_give_way(&output))
        output_go_beside(&output, output.path);
    bool written = write_trace(harvest, &output, takes_others, may_be_empty);
    stay_beside(board->output.path);
    return written ? &output : NULL;
}

void tree_go_on(void)
{
    tree.lineage.stretch++;
    if (tree.standing == TREE_SHARED) {
        begin_spool();
        return;
    }
    uint64_t epoch = board->epoch;
    if (tree.standing == TREE_LEFT && board_renew()) {
        become_root();
        order_go_alone(epoch);
    }
}

void tree_choose_for_mpi(struct output *output, bool was_spawned)
{
    naming_from_settings(output->path);
    /* Of two jobs that one script runs, the second must not replace the first. */
    bool is_trees = tree.has_output && strcmp(output->path, board->output.path) == 0;
    output->stamp = is_trees ? board->output.stamp : output_stamp(output->path);
    bool descends_from_rank = tree.standing == TREE_ALONE && tree.lineage.pid == 0 && tree.lineage.spool[0] == '\0';
    if (was_spawned || (descends_from_rank && strcmp(output->path, tree.lineage.trace) == 0))
        output_go_beside(output, output->path);
}

/* A root's earlier programs and children are no part of the MPI job, and get a trace beside it. */
void tree_leave(const char *trace)
{
    static struct output output;
    bool takes_others = false;
    if (tree.standing == TREE_SHARED && is_root() && !hand_in(&(struct harvest){0}, &takes_others)) {
        for (struct thread *thread = threads_all(); thread != NULL; thread = thread->next)
            spool_remove(&thread->spool);
        output_go_beside(&output, trace);
        write_trace(&(struct harvest){0}, &output, takes_others, false);
    }
    uint64_t epoch = board->epoch;
    if (tree.standing == TREE_SHARED && board_renew())
        order_go_alone(epoch);
    spool_suspend();
    stay_beside(trace);
    tree.lineage.spool[0] = '\0';
}
