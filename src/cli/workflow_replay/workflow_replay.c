#include "cli/workflow_replay/workflow_replay.h"

#include "analyze/flow/flow.h"
#include "base/command/units.h"
#include "base/launcher.h"
#include "base/wall_clock.h"
#include "cli/mpi_choice.h"
#include "cli/workflow_replay/run_stages.h"
#include "replay/option_names.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { OPERAND = 1 };

struct workflow_request {
    struct request *request;
    struct stage_options options;
    const char **traces, *directory;
    bool is_dry_run, wants_json;
};

static int count_words(char **words)
{
    int count = 0;
    while (words[count] != NULL)
        count++;
    return count;
}

bool asks_for_workflow(char **words)
{
    int count = count_words(words), operands = 0;
    bool asks = false, is_other = false;
    struct stat status;
    for (int code; (code = getopt_long(count, words, "-:h", REPLAY_OPTIONS, NULL)) != -1 || optind < count;) {
        const char *operand = code == OPERAND ? optarg : code == -1 ? words[optind] : NULL;
        operands += code == -1 ? count - optind : operand != NULL;
        asks |=
            code == 'L' || code == '1' || (operand != NULL && stat(operand, &status) == 0 && S_ISDIR(status.st_mode));
        /* rondo-replay prints the help, and names a wrong option. */
        is_other |= code == 'h' || code == '?' || code == ':';
        if (code == -1)
            break;
    }
    optind = 0;
    return (asks || operands > 1) && !is_other;
}

static void take_option(struct analysis *analysis, struct workflow_request *workflow, const struct option *option)
{
    struct stage_options *options = &workflow->options;
    int code = option->val;
    if (code == 'r' || code == 'P' || code == 'a')
        analysis_fail(analysis, "--%s takes one trace, and not a workflow", option->name);
    if (code == 'L' && optarg[strspn(optarg, " \t")] == '\0')
        analysis_fail(analysis, "--launcher needs a command, such as 'srun -n %%n'");
    options->launcher = code == 'L' ? optarg : options->launcher;
    options->speed = code == 'n' ? 0 : code == 'x' && options->speed > 0 ? strtod(optarg, NULL) : options->speed;
    options->is_serial |= code == '1';
    workflow->directory = code == 'd' ? optarg : workflow->directory;
    workflow->is_dry_run |= code == 'y';
    workflow->wants_json |= code == 'j';
    if (strchr("L1yj", code) != NULL)
        return;
    options->words[options->word_count++] = arena_printf(&analysis->lasting, "--%s", option->name);
    if (option->has_arg == required_argument)
        options->words[options->word_count++] = optarg;
}

static void parse_words(struct analysis *analysis, struct workflow_request *workflow)
{
    char **words = workflow->request->words;
    int count = count_words(words), index = 0;
    const char **trace = workflow->traces =
        (const char **)arena_array(&analysis->lasting, (size_t)count + 1, sizeof *trace);
    workflow->options.words = (const char **)arena_array(&analysis->lasting, 2 * (size_t)count, sizeof *trace);
    for (int code; (code = getopt_long(count, words, "-:h", REPLAY_OPTIONS, &index)) != -1;) {
        if (code == OPERAND)
            *trace++ = optarg;
        else
            take_option(analysis, workflow, &REPLAY_OPTIONS[index]);
    }
    while (optind < count)
        *trace++ = words[optind++];
    if (workflow->directory == NULL && !workflow->is_dry_run)
        analysis_fail(analysis, "--dir is needed, to say where the files go");
}

static double number_in(const json_t *summary, const char *key)
{
    return json_number_value(json_object_get(summary, key));
}

static double sum_of(const json_t *summaries, const char *key)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(summaries); i++)
        sum += number_in(json_array_get(summaries, i), key);
    return sum;
}

static void print_stage(struct analysis *analysis, const struct replay_stage *stage)
{
    printf("  %s (%s)\n", plain_text(&analysis->arena, stage->program),
           plain_text(&analysis->arena, stage->member->name));
}

static void print_needs(struct analysis *analysis, const struct replay_stage *stages, const json_t *summaries)
{
    printf("%5s %9s %7s %10s %9s  program (trace)\n", "stage", "start", "ranks", "space", "files");
    for (size_t i = 0; i < json_array_size(summaries); i++) {
        const json_t *summary = json_array_get(summaries, i);
        printf("%5zu %9s %7.0f %10s %9.0f", i + 1, format_seconds(stages[i].from).text, number_in(summary, "ranks"),
               format_bytes(number_in(summary, "bytes")).text, number_in(summary, "files"));
        print_stage(analysis, &stages[i]);
    }
    printf("\nThe stages need at most %s; a file that several use is counted in each.\n",
           format_bytes(sum_of(summaries, "bytes")).text);
}

static void print_outcome(struct analysis *analysis, const struct workflow_request *workflow,
                          const struct replay_stage *stages, const json_t *summaries, double seconds)
{
    printf("Replayed %.0f calls in %zu stage%s in %.3f s; the workflow took %.3f s.\nThe files are under %s.\n\n",
           sum_of(summaries, "calls"), json_array_size(summaries), plural((double)json_array_size(summaries)), seconds,
           workflow->request->set.seconds, plain_text(&analysis->arena, workflow->directory));
    printf("%5s %7s %12s %9s %9s %9s %9s  program (trace)\n", "stage", "ranks", "calls", "differed", "left out", "job",
           "replay");
    for (size_t i = 0; i < json_array_size(summaries); i++) {
        const json_t *summary = json_array_get(summaries, i);
        printf("%5zu %7.0f %12.0f %9.0f %9.0f %9s %9s", i + 1, number_in(summary, "ranks"), number_in(summary, "calls"),
               number_in(summary, "differed"), number_in(summary, "left_out"),
               format_seconds(number_in(summary, "original_seconds")).text,
               format_seconds(number_in(summary, "replay_seconds")).text);
        print_stage(analysis, &stages[i]);
    }
}

static void find_programs(struct analysis *analysis, struct stage_options *options)
{
    char prefix[PATH_MAX];
    const struct mpi_build *mpi = choose_mpi_to_run(analysis->error);
    analysis_require(analysis, mpi != NULL && find_prefix(prefix, analysis->error));
    options->rondo = arena_printf(&analysis->lasting, "%s/bin/rondo", prefix);
    options->launcher = options->launcher == NULL && mpi != NULL ? mpi->launcher : options->launcher;
}

static void warn_of_missing_jobs(struct analysis *analysis, const struct trace_set *set)
{
    struct vector missing = flow_missing_jobs(analysis, set);
    if (missing.count > 0)
        fprintf(stderr, "rondo: %zu job%s no trace here and will be left out, such as: %.200s\n", (size_t)missing.count,
                missing.count == 1 ? " has" : "s have",
                plain_text(&analysis->arena, *VECTOR_ITEMS(&analysis->lasting, &missing, const char *)));
}

static void replay_stages(struct analysis *analysis, void *data)
{
    struct workflow_request *workflow = data;
    struct trace_set *set = &workflow->request->set;
    parse_words(analysis, workflow);
    analysis_require(analysis, trace_set_open(set, workflow->traces, analysis->error));
    if (launcher_describe().has_others)
        analysis_fail(analysis, "under a launcher, give one trace; a workflow's replay launches its own jobs, so run "
                                "it once and name the launcher with --launcher");
    warn_of_other_traces(workflow->request);
    warn_of_missing_jobs(analysis, set);
    find_programs(analysis, &workflow->options);
    struct vector plan = replay_plan_make(analysis, set);
    const struct replay_stage *stages = VECTOR_ITEMS(&analysis->lasting, &plan, struct replay_stage);
    json_t *summaries = stages_check(analysis, stages, plan.count, &workflow->options);
    if (workflow->is_dry_run) {
        if (workflow->wants_json)
            print_result(analysis,
                         json_pack("{s:o, s:O}", "bytes", bytes_json(sum_of(summaries, "bytes")), "stages", summaries));
        else
            print_needs(analysis, stages, summaries);
        return;
    }
    double began = now_seconds();
    summaries = stages_run(analysis, stages, plan.count, &workflow->options);
    double seconds = now_seconds() - began;
    if (workflow->wants_json)
        print_result(analysis,
                     json_pack("{s:I, s:I, s:I, s:f, s:f, s:O}", "calls", (json_int_t)sum_of(summaries, "calls"),
                               "differed", (json_int_t)sum_of(summaries, "differed"), "left_out",
                               (json_int_t)sum_of(summaries, "left_out"), "original_seconds", set->seconds,
                               "replay_seconds", seconds, "stages", summaries));
    else
        print_outcome(analysis, workflow, stages, summaries, seconds);
}

enum status replay_workflow(struct request *request)
{
    /* The first task refuses for all. If another failed sooner, the launcher might end the first before it says why. */
    struct launch_info launch = launcher_describe();
    if (launch.has_others && launch.rank > 0)
        return STATUS_DONE;
    struct analysis analysis = request_analysis(request, 0);
    bool is_done = analysis_try(&analysis, replay_stages, &(struct workflow_request){request, .options.speed = 1});
    analysis_close(&analysis);
    return status_of(is_done);
}
