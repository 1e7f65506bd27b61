#include "cli/workflow_replay/run_stages.h"

#include "base/command/json_values.h"
#include "base/raw_syscalls.h"
#include "base/wall_clock.h"
#include "replay/option_names.h"

#include <inttypes.h>
#include <math.h>
#include <paths.h>
#include <spawn.h>
#include <sys/wait.h>

/* The child's descriptor for the trace of a part. */
enum { PART_FD = 3 };

struct running_stage {
    pid_t pid; /* 0 unless it is running */
    int output;
    double began, ended;
};

struct stage_runner {
    struct analysis *analysis;
    const struct replay_stage *stages;
    const struct stage_options *options;
    struct running_stage *running;
    size_t started;
    json_t *summaries;
    const char *failure;
    double origin;
};

/* A launcher without %n gets the option that nearly all of them take. */
static const char *launch_script(struct arena *arena, const char *launcher, int64_t ranks)
{
    const char *script = "";
    launcher = strstr(launcher, "%n") != NULL ? launcher : arena_printf(arena, "%s -n %%n", launcher);
    for (const char *mark; (mark = strstr(launcher, "%n")) != NULL; launcher = mark + strlen("%n"))
        script = arena_printf(arena, "%s%.*s%" PRId64, script, (int)(mark - launcher), launcher, ranks);
    return arena_printf(arena, "%s%s \"$@\"", script, launcher);
}

static char *const *command_of(const struct stage_runner *runner, const struct replay_stage *stage, bool is_check)
{
    struct arena *arena = &runner->analysis->lasting;
    const struct stage_options *options = runner->options;
    const char **words = (const char **)arena_array(arena, options->word_count + 12, sizeof *words), **next = words;
    if (!is_check && !stage->member->info->is_process_tree) {
        *next++ = _PATH_BSHELL;
        *next++ = "-c";
        *next++ = launch_script(arena, options->launcher, stage->ranks);
        *next++ = "--launcher";
    }
    *next++ = options->rondo;
    *next++ = "replay";
    *next++ = "--json";
    *next++ = is_check ? "--dry-run" : "--" STAGE_OPTION;
    for (size_t i = 0; i < options->word_count; i++)
        *next++ = options->words[i];
    *next++ = "--";
    *next = stage->part.size > 0 ? arena_printf(arena, "/proc/self/fd/%d", PART_FD) : stage->member->path;
    return (char *const *)words;
}

/* A launcher would pass its standard input on to rank 0, and so take it from the user's script. */
static void start_stage(struct stage_runner *runner, bool is_check)
{
    const struct replay_stage *stage = &runner->stages[runner->started];
    struct running_stage *running = &runner->running[runner->started++];
    char *const *words = command_of(runner, stage, is_check);
    int part = memfd_create("part", MFD_CLOEXEC);
    *running = (struct running_stage){0, memfd_create("summary", MFD_CLOEXEC), now_seconds(), 0};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, _PATH_DEVNULL, O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, running->output, STDOUT_FILENO);
    int copy = part < 0 ? -1 : fcntl(part, F_DUPFD_CLOEXEC, PART_FD + 1);
    posix_spawn_file_actions_adddup2(&actions, copy, PART_FD);
    bool is_ready = running->output >= 0 && copy >= 0 && raw_write_all(part, stage->part.data, stage->part.size);
    int error = is_ready ? posix_spawn(&running->pid, words[0], &actions, NULL, words, environ) : errno;
    posix_spawn_file_actions_destroy(&actions);
    close(part);
    close(copy);
    if (error != 0) {
        running->pid = 0;
        runner->failure = arena_printf(&runner->analysis->lasting, "cannot run %s: %s", words[0], strerror(error));
    }
}

/* A launcher may print lines of its own, and put a label before each of a rank's. */
static json_t *read_summary(struct arena *arena, int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = arena_array(arena, size < 0 ? 1 : (size_t)size + 1, 1);
    const char *start = size > 0 && pread(fd, text, (size_t)size, 0) == size ? strstr(text, "{\"ranks\"") : NULL;
    close(fd);
    return start == NULL ? NULL : json_loads(start, JSON_DISABLE_EOF_CHECK, NULL);
}

static void finish_stage(struct stage_runner *runner, size_t index, int status)
{
    const struct replay_stage *stage = &runner->stages[index];
    struct running_stage *running = &runner->running[index];
    struct arena *arena = &runner->analysis->lasting;
    json_t *summary = read_summary(&runner->analysis->arena, running->output);
    running->pid = 0;
    running->ended = now_seconds();
    if (summary != NULL && status == 0) {
        json_object_update_new(summary, json_pack("{s:o, s:o, s:f}", "trace", json_text(stage->member->name), "program",
                                                  json_text(stage->program), "original_start", stage->from));
        if (runner->origin > 0)
            json_object_set_new(summary, "replay_start", json_real(running->began - runner->origin));
        json_array_set_new(runner->summaries, index, summary);
        return;
    }
    json_decref(summary);
    bool is_launched = !stage->member->info->is_process_tree && runner->origin > 0;
    if (runner->failure == NULL)
        runner->failure = arena_printf(
            arena, "stage %zu (%s, of %s) %s%s", index + 1, stage->program, stage->member->name,
            runner->origin > 0 ? "failed, and no later one was started" : "cannot be replayed, so none was started",
            is_launched ? arena_printf(arena, "; its launcher was '%s'", runner->options->launcher) : "");
}

/* Waits until no stage is running that ended, in the workflow, by this time. */
static void await_stages(struct stage_runner *runner, double time)
{
    for (size_t awaited = 0; awaited < runner->started;) {
        if (runner->running[awaited].pid == 0 || runner->stages[awaited].to > time) {
            awaited++;
            continue;
        }
        int status;
        pid_t pid = wait(&status);
        if (pid < 0 && errno != EINTR)
            analysis_fail(runner->analysis, "cannot wait for a stage: %s", strerror(errno));
        for (size_t i = 0; i < runner->started; i++)
            if (runner->running[i].pid == pid)
                finish_stage(runner, i, status);
    }
}

/* The time between two stages of one script is computation. Between separate jobs it is a wait in a queue. */
static void delay_stage(const struct stage_runner *runner)
{
    const struct replay_stage *stage = &runner->stages[runner->started];
    double latest = -INFINITY, due = 0;
    for (size_t i = 0; i < runner->started && runner->options->speed > 0; i++) {
        const struct replay_stage *other = &runner->stages[i];
        bool has_ended = other->to <= stage->from;
        double recorded = has_ended ? other->returned : other->launched;
        if (recorded <= latest || other->member->info->workflow != stage->member->info->workflow ||
            stage->member->info->workflow == 0)
            continue;
        latest = recorded;
        due = (has_ended ? runner->running[i].ended : runner->running[i].began) +
              (stage->launched - recorded) / runner->options->speed;
    }
    double left = fmin(due - now_seconds(), INT32_MAX);
    if (left > 0)
        nanosleep(&(struct timespec){(time_t)left, (long)(fmod(left, 1) * 1e9)}, NULL);
}

static json_t *run_all(struct analysis *analysis, const struct replay_stage *stages, size_t count,
                       const struct stage_options *options, bool is_check)
{
    struct stage_runner runner = {analysis,
                                  stages,
                                  options,
                                  ARENA_NEW(&analysis->lasting, struct running_stage, count),
                                  .summaries = json_array(),
                                  .origin = is_check ? 0 : now_seconds()};
    analysis_defer(analysis, release_json, runner.summaries);
    (void)signal(SIGCHLD, SIG_DFL);
    while (runner.started < count) {
        await_stages(&runner, is_check || options->is_serial ? INFINITY : stages[runner.started].from);
        if (runner.failure != NULL)
            break;
        if (!is_check)
            delay_stage(&runner);
        json_array_append_new(runner.summaries, json_null());
        start_stage(&runner, is_check);
    }
    await_stages(&runner, INFINITY);
    if (runner.failure != NULL)
        analysis_fail(analysis, "%s", runner.failure);
    return runner.summaries;
}

json_t *stages_check(struct analysis *analysis, const struct replay_stage *stages, size_t count,
                     const struct stage_options *options)
{
    return run_all(analysis, stages, count, options, true);
}

/* A mistyped name should be found before the first stage makes files. A word with syntax in it is left to the shell. */
static void check_launcher(struct analysis *analysis, const char *launcher)
{
    const char *name = launcher + strspn(launcher, " \t");
    name = arena_string(&analysis->lasting, name, strcspn(name, " \t"));
    const char *words[] = {_PATH_BSHELL, "-c", "command -v -- \"$0\" >/dev/null", name, NULL};
    pid_t pid;
    int status;
    (void)signal(SIGCHLD, SIG_DFL);
    if (strpbrk(name, "=$`'\"\\(){};&|<>~*?[%\n") == NULL &&
        posix_spawn(&pid, words[0], NULL, NULL, (char *const *)words, environ) == 0 &&
        waitpid(pid, &status, 0) == pid && status != 0)
        analysis_fail(analysis, "cannot find the launcher '%s'; name one with --launcher", name);
}

json_t *stages_run(struct analysis *analysis, const struct replay_stage *stages, size_t count,
                   const struct stage_options *options)
{
    size_t first_job = 0;
    while (first_job < count && stages[first_job].member->info->is_process_tree)
        first_job++;
    if (first_job < count)
        check_launcher(analysis, options->launcher);
    return run_all(analysis, stages, count, options, false);
}
