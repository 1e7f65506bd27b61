#include "replay/summary.h"

#include "base/command/json_values.h"

struct size_text size_text(double bytes)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct size_text size;
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1024;
    (void)snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, bytes, UNITS[unit]);
    return size;
}

static void print_json(json_t *value)
{
    json_write(stdout, value, JSON_REAL_PRECISION(6));
    json_decref(value);
    (void)putchar('\n');
}

static json_int_t as_integer(double value)
{
    return value < 9e18 ? (json_int_t)value : LLONG_MAX;
}

void summary_of_needs(const struct replay *replay, const struct space *spaces)
{
    const struct options *options = &replay->options;
    const rondo_info *info = rondo_trace_info(replay->trace);
    double bytes = 0, inputs = 0, files = 0;
    json_t *directories = json_array();
    for (size_t r = 0; r < options->root_count; r++) {
        bytes += (double)spaces[r].total;
        inputs += (double)spaces[r].inputs;
        files += (double)spaces[r].files;
        if (options->roots[r].given != NULL)
            json_array_append_new(directories, json_pack("{so?sIsI}", "path", json_text(options->roots[r].real),
                                                         "bytes", as_integer((double)spaces[r].total), "available",
                                                         as_integer((double)spaces[r].available)));
    }
    if (options->json) {
        print_json(json_pack("{sIsIsIsIso}", "ranks", (json_int_t)info->ranks, "bytes", as_integer(bytes),
                             "input_bytes", as_integer(inputs), "files", as_integer(files), "directories",
                             directories));
        return;
    }
    json_decref(directories);
    (void)printf("ranks  %lld\nspace  %s (%.0f bytes) in %.0f files, %s of it inputs\n", (long long)info->ranks,
                 size_text(bytes).text, bytes, files, size_text(inputs).text);
    for (size_t r = options->roots[0].given == NULL ? 1 : 0; r < options->root_count; r++)
        (void)printf("       %s in %s, where %s is free\n", size_text((double)spaces[r].total).text,
                     options->roots[r].real, size_text((double)spaces[r].available).text);
}

enum { REISSUED, DIFFERED, LEFT_OUT, NOT_REACHED, POLLS_SPARED, COUNTS };
enum { JOB, REPLAY };

/* The first index is JOB or REPLAY. Bytes are summed over ranks, and seconds are those of the rank that spent most. */
struct comparison {
    double seconds[2][LAYERS], bytes[2][LAYERS];
    unsigned long long counts[COUNTS];
    double preparation_seconds;
    struct example {
        char call[96], file[sizeof((struct difference *)0)->file];
    } first_difference, first_left_out;
};

/* Gives every rank the example of the lowest rank that has one. */
static void share_example(const struct replay *replay, bool has_one, struct example *example)
{
    int own = has_one ? replay->rank : INT_MAX, first;
    PMPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, replay->comm);
    if (first != INT_MAX)
        PMPI_Bcast(example, sizeof *example, MPI_CHAR, first, replay->comm);
}

static struct comparison compare(const struct replay *replay, const struct rank_plan *plan,
                                 const struct outcome *outcome)
{
    struct comparison own = {.counts = {[REISSUED] = outcome->reissued,
                                        [DIFFERED] = outcome->differed,
                                        [LEFT_OUT] = outcome->left_out,
                                        [NOT_REACHED] = plan->not_reached,
                                        [POLLS_SPARED] = outcome->polls_spared},
                             .preparation_seconds = outcome->preparation_seconds};
    for (enum layer layer = 0; layer < LAYERS; layer++) {
        own.seconds[JOB][layer] = plan->original[layer].seconds;
        own.bytes[JOB][layer] = plan->original[layer].bytes;
        own.seconds[REPLAY][layer] = outcome->layers[layer].seconds;
        own.bytes[REPLAY][layer] = outcome->layers[layer].bytes;
    }
    (void)snprintf(own.first_difference.call, sizeof own.first_difference.call,
                   "%.40s on rank %d (call %llu of thread %d)",
                   outcome->differed > 0 ? outcome->first_difference.function : "", replay->rank,
                   (unsigned long long)outcome->first_difference.position + 1, outcome->first_difference.thread);
    memcpy(own.first_difference.file, outcome->first_difference.file, sizeof own.first_difference.file);
    (void)snprintf(own.first_left_out.call, sizeof own.first_left_out.call, "%.40s",
                   outcome->left_out > 0 ? outcome->first_left_out : "");
    if (!replay->has_mpi)
        return own;
    struct comparison all = own;
    PMPI_Reduce(own.seconds, all.seconds, 2 * LAYERS, MPI_DOUBLE, MPI_MAX, 0, replay->comm);
    PMPI_Reduce(own.bytes, all.bytes, 2 * LAYERS, MPI_DOUBLE, MPI_SUM, 0, replay->comm);
    PMPI_Reduce(own.counts, all.counts, COUNTS, MPI_UNSIGNED_LONG_LONG, MPI_SUM, 0, replay->comm);
    PMPI_Reduce(&own.preparation_seconds, &all.preparation_seconds, 1, MPI_DOUBLE, MPI_MAX, 0, replay->comm);
    share_example(replay, outcome->differed > 0, &all.first_difference);
    share_example(replay, outcome->left_out > 0, &all.first_left_out);
    return all;
}

static double bandwidth(const struct comparison *all, int run, enum layer layer)
{
    return all->seconds[run][layer] > 0 ? all->bytes[run][layer] / all->seconds[run][layer] : 0;
}

static bool was_used(const struct comparison *all, enum layer layer)
{
    return all->seconds[JOB][layer] > 0 || all->seconds[REPLAY][layer] > 0;
}

static void print_run_as_json(const struct replay *replay, const struct comparison *all, double original,
                              double replayed)
{
    json_t *layers = json_object();
    for (enum layer layer = 0; layer < LAYERS; layer++)
        if (was_used(all, layer))
            json_object_set_new(
                layers, layer_name(layer),
                json_pack("{sfsfsIsIsfsf}", "original_seconds", all->seconds[JOB][layer], "replay_seconds",
                          all->seconds[REPLAY][layer], "original_bytes", as_integer(all->bytes[JOB][layer]),
                          "replay_bytes", as_integer(all->bytes[REPLAY][layer]), "original_bandwidth",
                          bandwidth(all, JOB, layer), "replay_bandwidth", bandwidth(all, REPLAY, layer)));
    print_json(json_pack("{sIsIsIsIsIsIsfsfsfso}", "ranks", (json_int_t)rondo_trace_info(replay->trace)->ranks, "calls",
                         all->counts[REISSUED], "differed", all->counts[DIFFERED], "left_out", all->counts[LEFT_OUT],
                         "not_reached", all->counts[NOT_REACHED], "polls_spared", all->counts[POLLS_SPARED],
                         "original_seconds", original, "replay_seconds", replayed, "preparation_seconds",
                         all->preparation_seconds, "layers", layers));
}

static void print_differences(const struct replay *replay, const struct comparison *all)
{
    (void)printf("\nCalls with a different result than in the job: %llu, such as %s", all->counts[DIFFERED],
                 all->first_difference.call);
    if (all->first_difference.file[0] != '\0') {
        (void)fputs(" on ", stdout);
        rondo_print_string(stdout, all->first_difference.file, RONDO_TEXT);
    }
    (void)putchar('\n');
    if (replay->options.force)
        (void)puts("Files from an earlier replay may be the cause; an empty directory rules that out.");
    if (rondo_trace_info(replay->trace)->is_filtered)
        (void)puts("The trace is filtered, so it may lack calls that made or changed a file.");
}

void summary_of_run(const struct replay *replay, const struct rank_plan *plan, const struct outcome *outcome)
{
    struct comparison all = compare(replay, plan, outcome);
    if (replay->has_mpi && replay->rank != 0)
        return;
    if (replay->options.json) {
        print_run_as_json(replay, &all, plan->original_seconds, outcome->seconds);
        return;
    }
    (void)printf("Replayed %llu calls in %.3f s; the job took %.3f s. Preparing took %.3f s before that.\nThe files "
                 "are under %s%s.\n\n",
                 all.counts[REISSUED], outcome->seconds, plan->original_seconds, all.preparation_seconds,
                 replay->options.roots[0].real, replay->options.root_count > 1 ? " and the mapped directories" : "");
    (void)printf("%-6s %-7s %10s %12s %14s\n", "layer", "run", "seconds", "bytes", "bandwidth");
    for (enum layer layer = 0; layer < LAYERS; layer++)
        for (int run = JOB; run <= REPLAY && was_used(&all, layer); run++)
            (void)printf("%-6s %-7s %10.4f %12s %12s/s\n", run == JOB ? layer_name(layer) : "",
                         run == JOB ? "job" : "replay", all.seconds[run][layer], size_text(all.bytes[run][layer]).text,
                         size_text(bandwidth(&all, run, layer)).text);
    if (rondo_trace_info(replay->trace)->is_partial)
        (void)printf("\nThe trace is partial. Calls past the last point that all ranks can reach: %llu\n",
                     all.counts[NOT_REACHED]);
    if (rondo_trace_info(replay->trace)->lacks_mpi_calls)
        (void)puts("\nA filter has left MPI calls out of the trace, so only its POSIX and stdio calls are reissued.");
    if (all.counts[POLLS_SPARED] > 0)
        (void)printf("\nPolls that only waited, and were replaced by waiting for their outcome: %llu\n",
                     all.counts[POLLS_SPARED]);
    if (all.counts[DIFFERED] > 0)
        print_differences(replay, &all);
    if (all.counts[LEFT_OUT] > 0)
        (void)printf(
            "\nCalls left out: %llu, such as %s. They failed in the job, or `rondo functions` says why they are "
            "not replayed.\n",
            all.counts[LEFT_OUT], all.first_left_out.call);
}
