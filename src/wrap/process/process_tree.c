#include "wrap/process/process_tree.h"

#include "base/raw_syscalls.h"
#include "wrap/core/environment.h"
#include "wrap/core/private_io.h"
#include "wrap/core/thread.h"
#include "wrap/core/trace_naming.h"
#include "wrap/core/tracer.h"
#include "wrap/process/process_events.h"
#include "wrap/process/shared_state.h"
#include "wrap/process/tree_state.h"
#include "wrap/process/workflow.h"
#include "wrap/spool/late_calls.h"

#include <inttypes.h>
#include <stdio.h>

struct tree tree;

static atomic_uint other_threads;

static __thread struct {
    struct order_parent parent;
    uint64_t process, notice;
    struct lineage lineage;
} next_child __attribute__((tls_model("initial-exec")));

bool tree_is_run(void)
{
    return tree.env.is_run;
}

bool tree_is_first(void)
{
    return tree.env.trace[0] == '\0' && environment_launched_rank() <= 0;
}

/* A rank's children become threads of the rank, so they draw their numbers from the same counter. */
uint64_t tree_next_thread(void)
{
    return tree_is_root() ? ++shared_state->threads : ++other_threads;
}

static const char *shared_state_path(void)
{
    static char path[PATH_MAX + 32];
    (void)snprintf(path, sizeof path, "%s/shared_state", tree.live.path);
    return path;
}

static void become_root(void)
{
    tree.is_shared = tree.has_output = tree.has_tried_spool = false;
    tree.is_journalled = false;
    tree.env.job = tree.env.process = tree.env.stretch = 0;
    live_forget(&tree.live);
    live_forget(&tree.node);
    journal_files_suspend();
}

uint64_t tree_start(void)
{
    struct tree_environment *env = &tree.env;
    tree_environment_read(env);
    bool goes_on = env->pid == (uint64_t)tracer.pid;
    bool is_root = env->job == 0 || !live_join(&tree.live, env->spool) || !shared_state_join(shared_state_path());
    /* Only a process that may choose a trace's path looks there, so as not to flood the metadata server. */
    if ((is_root || naming_is_by_program()) && environment_launched_rank() <= 0)
        output_note_earlier_trace();
    if (is_root) {
        become_root();
        return 0;
    }
    tree.is_shared = tree.has_output = tree.has_tried_spool = true;
    env->process = goes_on ? env->process : ++shared_state->processes;
    env->stretch = goes_on ? env->stretch : 0;
    if (tree_is_root())
        shared_state->threads = 0;
    order_inherit((struct order_parent){env->parent_mark, ++shared_state->logical_clock});
    journal_files_begin(&tree.live, env->process, env->stretch);
    return env->notice;
}

/* Under a launcher every rank is a root until it starts MPI, so such a process leaves any warning to the MPI job. */
void tree_choose_output(void)
{
    struct output *output = &shared_state->output;
    if (tree.has_output)
        return;
    tree.has_output = true;
    shared_state->origin = tracer.origin_nanoseconds;
    shared_state->start =
        clock_nanoseconds(CLOCK_REALTIME) - (clock_nanoseconds(CLOCK_MONOTONIC) - shared_state->origin);
    output_read_command(shared_state->command);
    (void)snprintf(shared_state->program, sizeof shared_state->program, "%s", program_invocation_short_name);
    shared_state->lineage = workflow_own_lineage();
    shared_state->is_beside = tree.env.trace[0] != '\0';
    if (shared_state->is_beside) {
        output_go_beside(output, tree.env.trace);
        return;
    }
    output_choose(output);
    if (environment_launched_rank() < 0)
        output_check(output);
}

bool tree_link_to_node(void)
{
    char link[PATH_MAX];
    struct spool_head *head = &tree.live.state->head;
    (void)snprintf(link, sizeof link, "%s/%016" PRIx64 ".%" PRIu64 ".children", tree.node.path,
                   tree.node.state->head.job.run, shared_state->rank);
    if (syscall(SYS_symlinkat, tree.live.path, AT_FDCWD, link) != 0)
        return false;
    memcpy(head->node_spool, tree.node.path, sizeof head->node_spool);
    head->is_for_rank = true;
    head->is_written = late_trace(&tree.node) != NULL;
    return true;
}

static int create_spool(void)
{
    if (tree.is_rank && tree.node.membership == NULL)
        return ENOENT;
    struct live_facts facts = {.run = tree.env.job,
                               .start = shared_state->start,
                               .is_beside = shared_state->is_beside,
                               .trace = shared_state->output.path,
                               .command = shared_state->command,
                               .may_use_choice =
                                   tree.is_rank ? tree.node.state->head.is_in_user_spool : live_choice_is_local(),
                               .is_for_rank = tree.is_rank,
                               .lineage = shared_state->lineage};
    int error = live_create(&tree.live, &facts);
    if (error == 0 && tree.is_rank && !tree_link_to_node()) {
        error = errno;
        live_leave(&tree.live);
    }
    return error;
}

/* Creates the spool if that has not been tried yet. tree.lock must be held. */
static bool has_spool(void)
{
    if (tree.has_tried_spool)
        return tree.live.membership != NULL;
    tree.has_tried_spool = true;
    tree_choose_output();
    tree.env.job = naming_new_run();
    const struct output *written = tree.is_rank ? NULL : late_trace(&tree.live);
    int error = create_spool();
    if (error == 0 && written != NULL)
        late_open(&tree.live, written);
    if (error != 0)
        shared_state->faults.spool_error = error;
    else if (!tree.is_rank)
        journal_files_begin(&tree.live, 0, tree.env.stretch);
    return error == 0;
}

static void share_state(void *unused)
{
    (void)unused;
    if (!has_spool())
        return;
    shared_state->root_pid = (uint64_t)tracer.pid;
    shared_state->root_birth = process_start_time(shared_state->root_pid);
    memcpy(tree.env.spool, tree.live.path, strlen(tree.live.path) + 1);
    tree.is_shared = shared_state_share(shared_state_path(), tracer.keeps_order);
    if (!tree.is_shared)
        shared_state->faults.spool_error = errno;
    events_begin_log();
}

static bool share(void)
{
    shared_state_lock(&tree.lock);
    if (!tree.is_shared)
        private_io_run(share_state, NULL);
    shared_state_unlock(&tree.lock);
    return tree.is_shared;
}

/* A child that is forked inside an MPI call is MPI's own, such as the daemon that Open MPI starts for a program that
 * runs without a launcher. At the fork there is no program name yet to give to is_launcher_daemon(). */
static bool is_forked_by_mpi(void)
{
    return this_thread != NULL && this_thread->depth > 0 && this_thread->calls[0].layer == LAYER_MPI;
}

/* A child that has no shared state to join writes a trace of its own. */
static bool share_with_child(void)
{
    tree.has_children |= !is_forked_by_mpi();
    if (!share())
        unseen_note(NOTE_CHILD, "");
    return tree.is_shared;
}

static void find_spool(void *unused)
{
    (void)unused;
    has_spool();
}

void tree_keep_journals(void)
{
    if (tree.is_shared || tree.is_rank || tree.is_journalled)
        return;
    shared_state_lock(&tree.lock);
    private_io_run(find_spool, NULL);
    tree.is_journalled = true;
    shared_state_unlock(&tree.lock);
}

static bool keep_streams(void)
{
    for (struct thread *thread = threads_all(); thread != NULL; thread = thread->next) {
        if (thread->stream.state != NULL)
            journal_file_attach(&thread->journal, &thread->stream);
        if (thread->stream.state != NULL && !thread->journal.is_whole)
            return false;
        thread_close_journal(thread);
        shared_state->skipped += thread->skipped;
        thread->skipped = 0;
    }
    shared_state->lost += atomic_exchange(&tracer.lost, 0);
    return true;
}

bool tree_prepare_child(struct tree_environment *env, bool replaces)
{
    /* A root that has recorded nothing lets the next program become the root in its place. */
    bool steps_aside = replaces && !tree.is_shared && !threads_have_recorded();
    struct causes causes = waits_causes();
    bool shared = !steps_aside && (replaces ? share() : share_with_child());
    tree_describe(env);
    env->notice = shared ? waits_post(causes, 0) : 0;
    env->pid = replaces ? (uint64_t)tracer.pid : 0;
    env->stretch++;
    return !replaces || steps_aside || (shared && keep_streams());
}

static void choose_output(void *unused)
{
    (void)unused;
    tree_choose_output();
}

bool tree_leave_name_to_job(void)
{
    if (!tree_is_root())
        return false;
    private_io_run(choose_output, NULL);
    bool is_free = !shared_state->is_beside && !shared_state->is_output_taken &&
                   output_stamp(shared_state->output.path) == shared_state->output.stamp;
    shared_state->is_output_taken |= is_free;
    return is_free;
}

void tree_describe(struct tree_environment *env)
{
    *env = tree.env;
    env->pid = env->notice = 0;
    env->job = tree.is_shared ? env->job : 0;
    env->lineage = workflow_lineage_below();
    env->parent_calls = events_own_calls();
    env->announces = 0;
    if (tree.is_shared)
        env->parent_mark = order_for_child(false).mark;
    if (tree.has_output)
        memcpy(env->trace, shared_state->output.path, strlen(shared_state->output.path) + 1);
}

uint64_t tree_number_untraced(struct tree_environment *env)
{
    if (tree.is_shared) {
        env->lineage.parent_process = ++shared_state->processes;
        env->parent_calls = 0;
    }
    return env->lineage.parent_process;
}

uint64_t tree_own_number(void)
{
    return tree.env.process;
}

bool tree_must_announce(void)
{
    bool is_first = tree.has_output && shared_state->lineage.parent_run == 0 && environment_launched_rank() <= 0;
    return tree.env.is_run && tree_is_root() && !tree.is_rank && is_first;
}

void tree_expect(long pid)
{
    live_expect(&tree.live, pid);
}

void tree_before_fork(void)
{
    struct causes causes = waits_causes();
    bool shared = share_with_child();
    next_child.notice = shared ? waits_post(causes, 0) : 0;
    next_child.process = shared ? ++shared_state->processes : 0;
    if (shared)
        next_child.parent = order_for_child(true);
    next_child.lineage = workflow_lineage_below();
    events_before_fork();
}

void tree_enter_child(void)
{
    tree.lock = 0;
    tree.is_rank = tree.has_children = false;
    other_threads = 0;
    journal_files_forget();
    order_forget();
    struct causes causes = waits_read(next_child.notice);
    causes.time = clock_shared(0);
    memcpy(tree.env.trace, shared_state->output.path, strlen(shared_state->output.path) + 1);
    tree.env.lineage = next_child.lineage;
    if (next_child.process == 0) {
        become_root();
        if (!shared_state_renew())
            tracer.phase = TRACER_STOPPED;
        waits_begin((struct causes){0});
        return;
    }
    tree.env.process = next_child.process;
    tree.env.stretch = 0;
    order_inherit(next_child.parent);
    journal_files_begin(&tree.live, tree.env.process, 0);
    events_enter_child();
    waits_begin(causes);
}

void tree_note_termination(long pid)
{
    if (pid > 0 && pid != tracer.pid)
        shared_state->terminated[pid % SHARED_BUCKETS] = (int32_t)pid;
}
