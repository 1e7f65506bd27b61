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
#include "wrap/process/process_events.h"
#include "wrap/process/process_tree.h"
#include "wrap/process/shared_state.h"
#include "wrap/process/tree_state.h"
#include "wrap/process/workflow.h"
#include "wrap/spool/late_calls.h"

/* A rank's children, between tree_export_rank() and tree_settle_rank(). */
static struct journal_merge children;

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
        private_io_run(announce, NULL);
}

static struct journal_merge merge_of(struct collected_streams *own, bool takes_others)
{
    return (struct journal_merge){
        .spool = tree.is_shared ? tree.live.path : NULL,
        .run = tree.env.job,
        .own_process = {tree.env.process, tree.env.stretch, .origin = tracer.origin_nanoseconds},
        .takes_others = takes_others,
        .own = own,
        .origin = takes_others ? shared_state->origin : tracer.origin_nanoseconds};
}

static void take_counts(struct collected_streams *collected)
{
    collected->lost += atomic_exchange(&shared_state->lost, 0);
    collected->skipped += atomic_exchange(&shared_state->skipped, 0);
}

static bool is_cleared(void)
{
    bool is_gone = tree.is_shared && raw_stat(AT_FDCWD, tree.live.path, &(struct stat){0}) != 0;
    if (is_gone)
        warn_of_fault("%s was removed while the job ran, so the trace lacks some processes; move it with RONDO_SPOOL",
                      tree.live.path);
    return is_gone;
}

/* Returns whether to write a trace even if it has no calls. A user who asked for it by name would miss it. */
static bool is_expected(const struct output *output)
{
    bool is_named = tracer_preload_path() == NULL && settings.values[SETTING_OUTPUT] != NULL;
    return tree_is_root() && (tree.env.is_run || is_named) && environment_launched_rank() <= 0 &&
           (tree.env.trace[0] == '\0' || strcmp(tree.env.trace, output->path) == 0) &&
           output_stamp(output->path) == output->stamp;
}

/* Shells and tools that a preloaded job runs on the side must not take the place of its trace. */
static bool must_give_way(const struct output *output)
{
    return environment_launched_rank() > 0 || shared_state->is_output_taken ||
           (!tree.env.is_run && tracer_preload_path() != NULL && output_holds_mpi_job(output->path));
}

static void open_to_late_calls(const struct output *output, const struct job *job)
{
    shared_state->ranks = job->ranks;
    shared_state->length = job->length;
    late_open(&tree.live, output);
    if (tree.is_shared && spool_holds_calls(tree.live.path))
        late_announce(&tree.live);
}

/* Without `takes_others`, the trace holds only this process. */
static bool write_trace(struct collected_streams *collected, struct output *output, bool takes_others,
                        bool may_be_empty)
{
    static char command[OUTPUT_COMMAND_ROOM];
    struct journal_merge merge = merge_of(collected, takes_others);
    merge.length = clock_nanoseconds(CLOCK_MONOTONIC) - merge.origin;
    if (takes_others)
        take_counts(collected);
    else
        output_read_command(command);
    bool is_finished = !takes_others || ((tree_is_root() || shared_state->has_root_ended) && !is_cleared());
    bool has_lost = collected->lost > 0;
    struct blob streams = merge_journals(&merge);
    struct job job = {.ranks = larger(merge.ranks, 1),
                      .finished = is_finished,
                      .start = shared_state->start + (merge.origin - shared_state->origin),
                      .length = merge.length,
                      .command = takes_others ? shared_state->command : command,
                      .is_tree = true,
                      .run = takes_others ? tree.env.job : 0,
                      .lineage = takes_others ? shared_state->lineage : workflow_lineage_below(),
                      .program = takes_others ? shared_state->program : program_invocation_short_name};
    job.has_relatives = job.lineage.parent_run != 0 || environment_has_other_tasks() ||
                        strcmp(output->path, shared_state->output.path) != 0;
    bool is_wanted = merge.ranks > 0 || has_lost || may_be_empty;
    if (is_wanted)
        streams = merge_attach_processes(&merge, streams);
    else
        blob_free(streams);
    uint64_t calls = collected_calls(collected);
    bool written =
        is_wanted && output_write(output, job, takes_others ? unseen_attach(streams) : streams, collected->has_gaps);
    if (written && takes_others)
        warn_of_lesser_faults(shared_state->faults.lacks_memory || collected->has_gaps,
                              shared_state->faults.spool_error, shared_state->faults.saver_error);
    shared_state->lost += written || takes_others ? 0 : calls;
    if (written && !takes_others)
        unseen_note(NOTE_CHILD, output->path);
    shared_state->has_failed |= takes_others && is_wanted && !output->is_whole;
    merge_journals_end(&merge, is_wanted ? output->is_whole : true);
    if (takes_others && written && output->is_whole)
        open_to_late_calls(output, &job);
    return written;
}

static void write_beside(struct collected_streams *collected)
{
    static struct output output;
    output_go_beside(&output, shared_state->output.path);
    write_trace(collected, &output, false, false);
}

/* Returns whether another process will merge the streams. If the root has died, this process takes over its work. */
static bool leave_for_root(struct collected_streams *collected)
{
    bool is_whole = true,
         is_orphan = !tree_is_for_rank() && process_start_time(shared_state->root_pid) != shared_state->root_birth;
    for (size_t i = 0; i < collected->count; i++)
        is_whole &= collected->streams[i].journal.is_whole;
    shared_state_lock(&shared_state->lock);
    shared_state->closed |= tree_is_root() || is_orphan;
    shared_state->has_root_ended |= tree_is_root();
    bool accepted = !shared_state->closed && is_whole;
    for (size_t i = 0; accepted && i < collected->count; i++) {
        journal_label(&collected->streams[i].stream.arena)->process.ended = true;
        journal_file_pack(&collected->streams[i].journal, &collected->streams[i].stream.arena);
    }
    shared_state->lost += accepted ? collected->lost : 0;
    shared_state->skipped += accepted ? collected->skipped : 0;
    shared_state_unlock(&shared_state->lock);
    return accepted;
}

static struct blob tail_of(uint64_t rank, struct blob streams)
{
    struct blob tail = streams.data == NULL ? NO_BLOB : container_encode_tail(rank, streams);
    blob_free(streams);
    return tail;
}

/* Adds a process that has outlived the root to the trace, with any others that have ended since. */
static bool extend_trace(struct collected_streams *collected)
{
    struct journal_merge merge = merge_of(collected, true);
    merge.length = shared_state->length;
    merge.is_for_rank = tree_is_for_rank();
    merge.first_rank = merge.is_for_rank ? shared_state->rank : shared_state->ranks;
    take_counts(collected);
    bool has_lost = collected->lost > 0 || unseen_is_pending();
    struct blob streams = merge_journals(&merge);
    bool is_wanted = merge.ranks > 0 || has_lost;
    if (!is_wanted)
        blob_free(streams);
    uint64_t last_rank = merge.first_rank + (merge.is_for_rank ? 0 : larger(merge.ranks, 1) - 1);
    struct blob tail = is_wanted ? tail_of(last_rank, unseen_attach(merge_attach_processes(&merge, streams))) : NO_BLOB;
    bool is_added =
        !is_wanted || (merge.is_for_rank ? late_keep(home(), tail) : late_add(home(), tail, !merge.leaves_some));
    shared_state->ranks += is_added && is_wanted ? larger(merge.ranks, 1) : 0;
    merge_journals_end(&merge, is_added && !collected->has_gaps);
    if (is_added && is_wanted && merge.is_for_rank)
        late_flush(home());
    return is_added;
}

static bool end_tree(struct collected_streams *collected)
{
    static struct output output;
    if (is_written() && late_trace(home()) != NULL && extend_trace(collected))
        return false;
    if (is_written() || shared_state->has_failed || tree_is_for_rank() || (tree.is_shared && !shared_state->closed)) {
        write_beside(collected);
        return false;
    }
    output = shared_state->output;
    bool may_be_empty = is_expected(&output);
    if (must_give_way(&output)) {
        output_go_beside(&output, output.path);
        may_be_empty = false;
    } else if (environment_has_other_tasks() && naming_is_shared()) {
        /* The other ranks have ended without starting MPI too, or will, and write their traces beside this one. */
        unseen_note(NOTE_RANKS, "");
    }
    return write_trace(collected, &output, true, may_be_empty) && output.is_whole;
}

bool tree_end(struct collected_streams *collected)
{
    bool is_empty = collected->count + collected->lost == 0;
    bool is_silent = !tree.env.is_run && tracer_preload_path() != NULL && is_empty;
    /* Any children that the process still starts must not leave their journals to it. */
    if (!tree.is_shared)
        shared_state->closed = shared_state->has_root_ended = true;
    if (tree.is_shared ? leave_for_root(collected) ||
                             (is_empty && !tree_is_root() && shared_state->has_root_ended && !unseen_is_pending())
                       : is_silent)
        return false;
    tree_choose_output();
    shared_state_lock_patiently(&shared_state->writing);
    bool has_written = end_tree(collected);
    shared_state_unlock(&shared_state->writing);
    return has_written;
}

static void count_child(const char *path, void *count)
{
    (void)path;
    ++*(size_t *)count;
}

/* The other tasks of a launch may still be running, so their traces cannot be listed. */
void tree_announce_traces(void)
{
    size_t children = 0;
    if (!tree_must_announce())
        return;
    const char *trace = shared_state->output.path;
    unseen_visit_children(count_child, &children);
    if (environment_has_other_tasks() && is_written())
        warn_user("each task of this run writes a trace of its own; 'rondo info %.500s' names them",
                  late_trace(&tree.live)->path);
    else if (children > 0)
        workflow_announce(shared_state->lineage.workflow, trace);
}

static struct job_clock late_clock(void)
{
    return (struct job_clock){
        (double)(tracer.origin_nanoseconds - smaller(shared_state->origin, tracer.origin_nanoseconds)),
        (double)shared_state->length, larger(shared_state->ranks, 1), 0};
}

static void end_late_rank(struct collected_streams *collected)
{
    static long counted_out;
    shared_state_lock(&shared_state->lock);
    shared_state->closed = shared_state->has_root_ended = true;
    shared_state_unlock(&shared_state->lock);
    shared_state_lock_patiently(&shared_state->writing);
    take_counts(collected);
    bool has_own = collected->count + collected->lost > 0 || unseen_is_pending();
    struct blob streams = has_own || tree.is_shared ? tree_export_rank(collected, late_clock()) : NO_BLOB;
    bool is_wanted = has_own || children.ranks > 0;
    if (!is_wanted)
        blob_free(streams);
    tree_settle_rank(
        collected, !is_wanted || (late_keep(&tree.node, tail_of(shared_state->rank, streams)) && !collected->has_gaps));
    shared_state_unlock(&shared_state->writing);
    if (counted_out != tracer.pid && tree.node.membership != NULL)
        tree.node.state->ranks--;
    counted_out = tracer.pid;
    late_flush(&tree.node);
}

void tree_end_late(struct collected_streams *collected)
{
    if (tree.is_rank) {
        end_late_rank(collected);
        return;
    }
    if (collected->count + collected->lost == 0 && !unseen_is_pending())
        return;
    bool is_last = !tree.is_shared || !spool_holds_calls(tree.live.path);
    if (!late_add(&tree.live, tail_of(0, unseen_attach(collected_export(collected, 0, late_clock()))), is_last))
        write_beside(collected);
}

/* The later calls of a root that has written the trace get no journal, since others would take it for a process's. */
void tree_continue(void)
{
    if (tree.is_rank)
        return;
    tree.env.stretch++;
    if (tree.live.membership != NULL && !(tree_is_root() && is_written()))
        journal_files_begin(&tree.live, tree.env.process, tree.env.stretch);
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

bool tree_choose_for_mpi(struct output *output, bool must_go_beside)
{
    output_choose(output);
    /* Of two jobs that one script runs, the second must not replace the first. */
    if (tree.has_output && strcmp(output->path, shared_state->output.path) == 0)
        output->stamp = shared_state->output.stamp;
    bool descends_from_rank = tree_is_for_rank() || (tree.env.pid == 0 && tree.env.spool[0] == '\0');
    bool is_beside = must_go_beside || (descends_from_rank && strcmp(output->path, tree.env.trace) == 0);
    if (is_beside)
        output_go_beside(output, output->path);
    return is_beside || output_avoid_other_jobs(output, 0);
}

bool tree_place_mpi_job(struct job *job, const char *trace)
{
    bool is_in_script = tree.is_shared && !tree_is_root();
    job->lineage = is_in_script      ? workflow_lineage_below()
                   : tree.has_output ? shared_state->lineage
                                     : workflow_own_lineage();
    job->has_relatives = tree.is_shared || job->lineage.parent_run != 0 || tree.env.announces != 0;
    size_t directory = (size_t)(basename(trace) - trace);
    if (tree.env.trace[0] != '\0' &&
        (strncmp(trace, tree.env.trace, directory) != 0 || basename(tree.env.trace) != tree.env.trace + directory))
        unseen_note(NOTE_RELATIVE, tree.env.trace);
    return tree.env.announces != 0 || (tree.is_shared && tree_must_announce() && !environment_has_other_tasks());
}

const struct live_spool *tree_join_node(const struct live_facts *facts)
{
    live_forget(&tree.node);
    int error = live_create(&tree.node, facts);
    if (error == 0)
        tree.node.state->ranks++;
    shared_state->faults.spool_error = error;
    return &tree.node;
}

/* The script that started the rank, and its children, are not part of the MPI job. They get a trace beside it. */
static void leave_script(const char *trace, uint64_t workflow)
{
    static struct output output;
    events_note_joining_mpi();
    /* The wrappers of ranks on different nodes have no other way to learn that they belong together. */
    if (shared_state->lineage.parent_run == 0)
        shared_state->lineage.workflow = workflow;
    shared_state->is_output_taken |= strcmp(trace, shared_state->output.path) == 0;
    if (tree.is_shared)
        unseen_note_leaving(trace);
    if (tree.is_shared && tree_is_root() && !leave_for_root(&(struct collected_streams){0})) {
        output_go_beside(&output, trace);
        shared_state_lock_patiently(&shared_state->writing);
        write_trace(&(struct collected_streams){0}, &output, true, false);
        shared_state_unlock(&shared_state->writing);
    }
    /* If the script has ended, its trace says that calls are still to come. This rank's go to the MPI job instead. */
    if (tree.is_shared && !tree_is_for_rank() && is_written() && !spool_holds_calls(tree.live.path))
        late_flush(&tree.live);
    const struct shared_state *old = shared_state;
    if (tree.is_shared && shared_state_renew()) {
        shared_state->faults.lacks_memory = old->faults.lacks_memory;
        shared_state->faults.spool_error = old->faults.spool_error;
        shared_state->faults.saver_error = old->faults.saver_error;
        unseen_carry_over(&old->notes, trace);
        if (tree.has_children)
            unseen_note(NOTE_CHILD, "");
        shared_state->threads = threads_highest_number();
        order_leave_tree(old->logical_clock);
    }
    live_leave(&tree.live);
    tree.is_shared = tree.has_tried_spool = false;
    tree.env.process = tree.env.stretch = 0;
    tree.env.spool[0] = '\0';
}

void tree_become_rank(uint64_t rank, const char *trace, uint64_t workflow)
{
    bool keeps_tree = tree.is_shared && tree_is_root() && tree.has_children && tree.node.membership != NULL;
    if (keeps_tree)
        shared_state->rank = rank;
    if (!keeps_tree || !tree_link_to_node())
        leave_script(trace, workflow);
    shared_state->lineage = (struct lineage){.workflow = workflow};
    tree.is_rank = tree.has_output = true;
    shared_state->rank = rank;
    shared_state->origin = tracer.origin_nanoseconds;
    shared_state->start =
        clock_nanoseconds(CLOCK_REALTIME) - (clock_nanoseconds(CLOCK_MONOTONIC) - shared_state->origin);
    memcpy(shared_state->output.path, trace, strlen(trace) + 1);
    memcpy(tree.env.trace, trace, strlen(trace) + 1);
}

struct blob tree_export_rank(struct collected_streams *collected, struct job_clock clock)
{
    static struct collected_streams none;
    shared_state->origin = tracer.origin_nanoseconds - (uint64_t)clock.process_start;
    shared_state->length = (uint64_t)clock.job_length;
    shared_state->ranks = clock.width;
    take_counts(collected);
    if (is_cleared())
        unseen_note(NOTE_CHILD, "");
    struct blob own = unseen_attach(collected_export(collected, shared_state->rank, clock));
    collected->has_gaps |= own.data == NULL;
    none = (struct collected_streams){0};
    children = merge_of(&none, true);
    children.length = shared_state->length;
    children.first_rank = shared_state->rank;
    children.is_for_rank = true;
    struct blob theirs = tree.is_shared ? merge_journals(&children) : NO_BLOB;
    struct blob all = children.ranks > 0 ? bundle_merge(own, theirs) : NO_BLOB;
    collected->has_gaps |= none.has_gaps || (children.ranks > 0 && all.data == NULL);
    blob_free(theirs);
    if (all.data != NULL)
        blob_free(own);
    all = all.data != NULL ? all : own;
    return tree.is_shared ? merge_attach_processes(&children, all) : all;
}

void tree_settle_rank(struct collected_streams *collected, bool is_in_trace)
{
    if (children.own != NULL)
        merge_journals_end(&children, is_in_trace);
    children = (struct journal_merge){0};
    if (is_in_trace)
        collected_remove_journals(collected);
}

void tree_note_written(const struct output *output)
{
    late_open(&tree.node, output);
    if (tree.is_shared)
        tree.live.state->head.is_written = true;
    if (spool_in_use() != NULL || (tree.is_shared && spool_holds_calls(tree.live.path)))
        late_announce(&tree.node);
}
