#include "wrap/process/tree_trace.h"

#include "base/raw_syscalls.h"
#include "wrap/core/environment.h"
#include "wrap/core/private_io.h"
#include "wrap/core/settings.h"
#include "wrap/core/thread.h"
#include "wrap/core/trace_naming.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/interpose/tracer_detection.h"
#include "wrap/process/merge_journals.h"
#include "wrap/process/shared_state.h"
#include "wrap/process/tree_state.h"
#include "wrap/spool/late_calls.h"

/* A rank's children, between tree_export_rank() and tree_settle_rank(). */
static struct gathering children;

/* Returns the spool through which the trace is extended. */
static const struct live_spool *home(void)
{
    if (!tree_is_for_rank())
        return &tree.live;
    if (!tree.is_rank && tree.node.membership == NULL)
        live_join(&tree.node, tree.live.state->head.node_spool);
    return &tree.node;
}

static bool is_written(void)
{
    return late_trace(tree.is_rank ? &tree.node : &tree.live) != NULL;
}

static void announce(void *unused)
{
    (void)unused;
    late_announce(home());
}

void tree_note_stream(void)
{
    if (is_written())
        errand_run(announce, NULL);
}

static struct gathering gathering_of(struct harvest *own, bool takes_others)
{
    return (struct gathering){
        .spool = tree.is_shared ? tree.live.path : NULL,
        .run = tree.lineage.job,
        .own_process = {tree.lineage.process, tree.lineage.stretch, .origin = tracer.origin_nanoseconds},
        .takes_others = takes_others,
        .own = own,
        .origin = takes_others ? board->origin : tracer.origin_nanoseconds};
}

static void take_counts(struct harvest *harvest)
{
    harvest->lost += atomic_exchange(&board->lost, 0);
    harvest->skipped += atomic_exchange(&board->skipped, 0);
}

static bool is_cleared(void)
{
    bool is_gone = tree.is_shared && system_stat(AT_FDCWD, tree.live.path, &(struct stat){0}) != 0;
    if (is_gone)
        warn_of_fault("%s was removed while the job ran, so the trace lacks some processes; move it with RONDO_SPOOL",
                      tree.live.path);
    return is_gone;
}

/* Returns whether to write a trace even if it has no calls. A user who asked for it by name would miss it. */
static bool is_expected(const struct output *output)
{
    bool is_named = presence_preload_path() == NULL && settings.values[SETTING_OUTPUT] != NULL;
    return tree_is_root() && (tree.lineage.is_run || is_named) && environment_launched_rank() <= 0 &&
           (tree.lineage.trace[0] == '\0' || strcmp(tree.lineage.trace, output->path) == 0) &&
           output_stamp(output->path) == output->stamp;
}

/* Shells and tools that a preloaded job runs on the side must not take the place of its trace. */
static bool must_give_way(const struct output *output)
{
    return environment_launched_rank() > 0 || board->is_output_taken ||
           (!tree.lineage.is_run && presence_preload_path() != NULL && output_holds_mpi_job(output->path));
}

static void open_to_late_calls(const struct output *output, const struct job *job)
{
    board->ranks = job->ranks;
    board->length = job->length;
    late_open(&tree.live, output);
    if (tree.is_shared && spool_holds_calls(tree.live.path))
        late_announce(&tree.live);
}

/* Without `takes_others`, the trace holds only this process. */
static bool write_trace(struct harvest *harvest, struct output *output, bool takes_others, bool may_be_empty)
{
    static char command[OUTPUT_COMMAND_ROOM];
    struct gathering gathering = gathering_of(harvest, takes_others);
    gathering.length = clock_nanoseconds(CLOCK_MONOTONIC) - gathering.origin;
    if (takes_others)
        take_counts(harvest);
    else
        output_read_command(command);
    bool is_finished = !takes_others || ((tree_is_root() || board->has_root_ended) && !is_cleared());
    bool has_lost = harvest->lost > 0;
    struct blob streams = gather_streams(&gathering);
    struct job job = {.ranks = larger(gathering.ranks, 1),
                      .finished = is_finished,
                      .start = board->start + (gathering.origin - board->origin),
                      .length = gathering.length,
                      .command = takes_others ? board->command : command,
                      .is_tree = true,
                      .run = takes_others ? tree.lineage.job : 0};
    bool is_wanted = gathering.ranks > 0 || has_lost || may_be_empty;
    if (!is_wanted)
        blob_free(streams);
    uint64_t calls = harvest_calls(harvest);
    bool written =
        is_wanted && output_write(output, job, takes_others ? unseen_attach(streams) : streams, harvest->has_gaps);
    if (written && takes_others)
        warn_of_lesser_faults(board->faults.lacks_memory || harvest->has_gaps, board->faults.spool_error,
                              board->faults.saver_error);
    board->lost += written || takes_others ? 0 : calls;
    if (written && !takes_others)
        unseen_note(NOTE_CHILD, output->path);
    board->has_failed |= takes_others && is_wanted && !output->is_whole;
    gather_end(&gathering, is_wanted ? output->is_whole : true);
    if (takes_others && written && output->is_whole)
        open_to_late_calls(output, &job);
    return written;
}

static void write_beside(struct harvest *harvest)
{
    static struct output output;
    output_go_beside(&output, board->output.path);
    write_trace(harvest, &output, false, false);
}

/* Returns whether another process will merge the streams. If the root has died, this process takes over its work. */
static bool hand_in(struct harvest *harvest)
{
    bool is_whole = true, is_orphan = !tree_is_for_rank() && process_birth(board->root_pid) != board->root_birth;
    for (size_t i = 0; i < harvest->count; i++)
        is_whole &= harvest->sheaves[i].spool.is_whole;
    board_lock(&board->lock);
    board->closed |= tree_is_root() || is_orphan;
    board->has_root_ended |= tree_is_root();
    bool accepted = !board->closed && is_whole;
    for (size_t i = 0; accepted && i < harvest->count; i++) {
        journal_label(&harvest->sheaves[i].stream.arena)->process.ended = true;
        spool_pack(&harvest->sheaves[i].spool, &harvest->sheaves[i].stream.arena);
    }
    board->lost += accepted ? harvest->lost : 0;
    board->skipped += accepted ? harvest->skipped : 0;
    board_unlock(&board->lock);
    return accepted;
}

static struct blob tail_of(uint64_t rank, struct blob streams)
{
    struct blob tail = streams.data == NULL ? NO_BUNDLE : file_encode_tail(rank, streams);
    blob_free(streams);
    return tail;
}

/* Adds a process that has outlived the root to the trace, with any others that have ended since. */
static bool extend_trace(struct harvest *harvest)
{
    struct gathering gathering = gathering_of(harvest, true);
    gathering.length = board->length;
    gathering.is_for_rank = tree_is_for_rank();
    gathering.first_rank = gathering.is_for_rank ? board->rank : board->ranks;
    take_counts(harvest);
    bool has_lost = harvest->lost > 0 || unseen_is_pending();
    struct blob streams = gather_streams(&gathering);
    bool is_wanted = gathering.ranks > 0 || has_lost;
    if (!is_wanted)
        blob_free(streams);
    uint64_t last_rank = gathering.first_rank + (gathering.is_for_rank ? 0 : larger(gathering.ranks, 1) - 1);
    struct blob tail = is_wanted ? tail_of(last_rank, unseen_attach(streams)) : NO_BUNDLE;
    bool is_added = !is_wanted ||
                    (gathering.is_for_rank ? late_keep(home(), tail) : late_add(home(), tail, !gathering.leaves_some));
    board->ranks += is_added && is_wanted ? larger(gathering.ranks, 1) : 0;
    gather_end(&gathering, is_added && !harvest->has_gaps);
    if (is_added && is_wanted && gathering.is_for_rank)
        late_flush(home());
    return is_added;
}

static bool end_tree(struct harvest *harvest)
{
    static struct output output;
    if (is_written() && late_trace(home()) != NULL && extend_trace(harvest))
        return false;
    if (is_written() || board->has_failed || tree_is_for_rank() || (tree.is_shared && !board->closed)) {
        write_beside(harvest);
        return false;
    }
    output = board->output;
    bool may_be_empty = is_expected(&output);
    if (must_give_way(&output)) {
        output_go_beside(&output, output.path);
        may_be_empty = false;
    } else if (environment_launched_ranks() > 1 && naming_is_shared()) {
        /* The other ranks have ended without starting MPI too, or will, and write their traces beside this one. */
        unseen_note(NOTE_RANKS, "");
    }
    return write_trace(harvest, &output, true, may_be_empty) && output.is_whole;
}

bool tree_end(struct harvest *harvest)
{
    bool is_empty = harvest->count + harvest->lost == 0;
    bool is_silent = !tree.lineage.is_run && presence_preload_path() != NULL && is_empty;
    /* Any children that the process still starts must not leave their journals to it. */
    if (!tree.is_shared)
        board->closed = board->has_root_ended = true;
    if (tree.is_shared
            ? hand_in(harvest) || (is_empty && !tree_is_root() && board->has_root_ended && !unseen_is_pending())
            : is_silent)
        return false;
    tree_choose_output();
    board_lock_patiently(&board->writing);
    bool has_written = end_tree(harvest);
    board_unlock(&board->writing);
    return has_written;
}

static struct job_clock late_clock(void)
{
    return (struct job_clock){(double)(tracer.origin_nanoseconds - smaller(board->origin, tracer.origin_nanoseconds)),
                              (double)board->length, larger(board->ranks, 1)};
}

static void end_late_rank(struct harvest *harvest)
{
    static long counted_out;
    board_lock(&board->lock);
    board->closed = board->has_root_ended = true;
    board_unlock(&board->lock);
    board_lock_patiently(&board->writing);
    take_counts(harvest);
    bool has_own = harvest->count + harvest->lost > 0 || unseen_is_pending();
    struct blob streams = has_own || tree.is_shared ? tree_export_rank(harvest, late_clock()) : NO_BUNDLE;
    bool is_wanted = has_own || children.ranks > 0;
    if (!is_wanted)
        blob_free(streams);
    tree_settle_rank(harvest,
                     !is_wanted || (late_keep(&tree.node, tail_of(board->rank, streams)) && !harvest->has_gaps));
    board_unlock(&board->writing);
    if (counted_out != tracer.pid && tree.node.membership != NULL)
        tree.node.state->ranks--;
    counted_out = tracer.pid;
    late_flush(&tree.node);
}

void tree_end_late(struct harvest *harvest)
{
    if (tree.is_rank) {
        end_late_rank(harvest);
        return;
    }
    if (harvest->count + harvest->lost == 0 && !unseen_is_pending())
        return;
    bool is_last = !tree.is_shared || !spool_holds_calls(tree.live.path);
    if (!late_add(&tree.live, tail_of(0, unseen_attach(harvest_export(harvest, 0, late_clock()))), is_last))
        write_beside(harvest);
}

/* The later calls of a root that has written the trace get no journal, since others would take it for a process's. */
void tree_go_on(void)
{
    if (tree.is_rank)
        return;
    tree.lineage.stretch++;
    if (tree.live.membership != NULL && !(tree_is_root() && is_written()))
        spool_begin(&tree.live, tree.lineage.process, tree.lineage.stretch);
}

void tree_await_copy(void *unused)
{
    (void)unused;
    live_await_copy(tree.is_rank ? &tree.node : &tree.live);
}

void tree_leave(void)
{
    live_leave(&tree.live);
    live_leave(&tree.node);
}

bool tree_choose_for_mpi(struct output *output, bool was_spawned)
{
    naming_from_settings(output->path);
    /* Of two jobs that one script runs, the second must not replace the first. */
    bool is_trees = tree.has_output && strcmp(output->path, board->output.path) == 0;
    output->stamp = is_trees ? board->output.stamp : output_stamp(output->path);
    bool descends_from_rank = tree_is_for_rank() || (tree.lineage.pid == 0 && tree.lineage.spool[0] == '\0');
    bool is_beside = was_spawned || (descends_from_rank && strcmp(output->path, tree.lineage.trace) == 0);
    if (is_beside)
        output_go_beside(output, output->path);
    return is_beside;
}

const struct live_spool *tree_join_node(const struct live_facts *facts)
{
    live_forget(&tree.node);
    int error = live_create(&tree.node, facts);
    if (error == 0)
        tree.node.state->ranks++;
    board->faults.spool_error = error;
    return &tree.node;
}

/* The script that started the rank, and the script's children, are not part of the MPI job. They get a trace beside
 * it. */
static void leave_script(const char *trace)
{
    static struct output output;
    board->is_output_taken |= strcmp(trace, board->output.path) == 0;
    if (tree.is_shared)
        unseen_note_leaving(trace);
    if (tree.is_shared && tree_is_root() && !hand_in(&(struct harvest){0})) {
        output_go_beside(&output, trace);
        board_lock_patiently(&board->writing);
        write_trace(&(struct harvest){0}, &output, true, false);
        board_unlock(&board->writing);
    }
    const struct board *old = board;
    if (tree.is_shared && board_renew()) {
        board->faults.lacks_memory = old->faults.lacks_memory;
        board->faults.spool_error = old->faults.spool_error;
        board->faults.saver_error = old->faults.saver_error;
        unseen_take_along(&old->notes, trace);
        if (tree.has_children)
            unseen_note(NOTE_CHILD, "");
        board->threads = threads_highest_number();
        order_go_alone(old->epoch);
    }
    live_leave(&tree.live);
    tree.is_shared = tree.has_tried_spool = false;
    tree.lineage.process = tree.lineage.stretch = 0;
    tree.lineage.spool[0] = '\0';
}

void tree_become_rank(uint64_t rank, const char *trace)
{
    bool keeps_tree = tree.is_shared && tree_is_root() && tree.has_children && tree.node.membership != NULL;
    if (keeps_tree)
        board->rank = rank;
    if (!keeps_tree || !tree_link_to_node())
        leave_script(trace);
    tree.is_rank = tree.has_output = true;
    board->rank = rank;
    board->origin = tracer.origin_nanoseconds;
    board->start = clock_nanoseconds(CLOCK_REALTIME) - (clock_nanoseconds(CLOCK_MONOTONIC) - board->origin);
    memcpy(board->output.path, trace, strlen(trace) + 1);
    memcpy(tree.lineage.trace, trace, strlen(trace) + 1);
}

struct blob tree_export_rank(struct harvest *harvest, struct job_clock clock)
{
    static struct harvest none;
    board->origin = tracer.origin_nanoseconds - (uint64_t)clock.process_start;
    board->length = (uint64_t)clock.job_length;
    board->ranks = clock.width;
    take_counts(harvest);
    if (is_cleared())
        unseen_note(NOTE_CHILD, "");
    struct blob own = unseen_attach(harvest_export(harvest, board->rank, clock));
    harvest->has_gaps |= own.data == NULL;
    none = (struct harvest){0};
    children = gathering_of(&none, true);
    children.length = board->length;
    children.first_rank = board->rank;
    children.is_for_rank = true;
    struct blob theirs = tree.is_shared ? gather_streams(&children) : NO_BUNDLE;
    struct blob all = children.ranks > 0 ? bundle_merge(own, theirs) : NO_BUNDLE;
    harvest->has_gaps |= none.has_gaps || (children.ranks > 0 && all.data == NULL);
    blob_free(theirs);
    if (all.data != NULL)
        blob_free(own);
    return all.data != NULL ? all : own;
}

void tree_settle_rank(struct harvest *harvest, bool is_in_trace)
{
    if (children.own != NULL)
        gather_end(&children, is_in_trace);
    children = (struct gathering){0};
    if (is_in_trace)
        harvest_remove_journals(harvest);
}

void tree_note_written(const struct output *output)
{
    late_open(&tree.node, output);
    if (tree.is_shared)
        tree.live.state->head.is_written = true;
    if (spool_in_use() != NULL || (tree.is_shared && spool_holds_calls(tree.live.path)))
        late_announce(&tree.node);
}
