/* Filters random jobs by rewriting their stored form, and holds the result against a visit to each call. */
#include "random_jobs.h"

#include "convert/filter/filtered_trace.h"
#include "format/load_file.h"
#include "model/stream_order.h"
#include "model/writer/trace_writer.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { ARG_FD, ARG_COUNT, ARG_OFFSET, ARG_LABEL, ARG_VALUE, ARG_LIST, ARGS, NESTINGS = 3, PATH_ROOM = 128 };

static const char *const LAYER_NAMES[] = {"posix", "stdio", "mpiio"};

struct test_job {
    struct program program;
    uint64_t calls_per_file, period, calls_per_edge;
    /* These change the numbers in the names and arguments of the chosen calls, and nothing else. */
    uint64_t salt;
    struct filter *unsalted; /* the calls that this admits get no salt; may be NULL */
    bool salts_values;
};

struct choice {
    const char *ranks, *layers, *files;
    bool anonymizes;
};

static void run_step(struct analysis analysis, void (*step)(struct analysis *, void *), void *data)
{
    rondo_error error = {""};
    analysis.error = &error;
    analysis_try(&analysis, step, data);
    analysis_close(&analysis);
    if (strstr(error.message, "no call of the trace passes") == NULL)
        CU_ASSERT_STRING_EQUAL_FATAL(error.message, "");
}

/* Names have dates, extensions with a digit, hexadecimal numbers, and patterns that several sites share. */
static void write_path(char *path, int site, int rank, uint64_t file, uint64_t salt)
{
    unsigned long long number = 100000000 + salt + 10 * file;
    if (site == 1)
        (void)snprintf(path, PATH_ROOM, "/secret/dated_2024-%02d-%02d.log", 1 + (int)(file / 28 % 12),
                       1 + (int)(file % 28));
    else if (site == 4)
        (void)snprintf(path, PATH_ROOM, "/secret/hashed_%llx", (unsigned long long)hash_pair(file % 300, 1));
    else if (site % 4 == 3)
        (void)snprintf(path, PATH_ROOM, "/secret/shared_%llu.h5", number + (unsigned)site);
    else
        (void)snprintf(path, PATH_ROOM, "/secret/%s_%llu.r%d", site % 4 == 0 ? "restart" : "plot",
                       number + (unsigned)site, rank);
}

struct recording {
    const struct test_job *job;
    struct writer *writer;
    struct call_template templates[SITES][NESTINGS];
    int64_t ends[SITES];
    double clock;
};

static struct call_template *template_of(struct recording *recording, int site, int depth, const char *layer)
{
    struct call_template *template = &recording->templates[site][depth];
    struct arena *arena = &recording->writer->analysis->arena;
    if (template->layout == NULL) {
        struct slice descriptor = slice_of_string(arena_printf(
            arena, "%s f%d_%d write fd:fd count:amount offset:offset label:text x:int xs:int[]", layer, site, depth));
        struct layout *layout = ARENA_NEW(arena, struct layout, 1);
        CU_ASSERT_FATAL(layout_parse(descriptor, layout));
        *template = writer_template(recording->writer, descriptor, layout, NULL);
    }
    return template;
}

/* A call of the last layer has calls of the others beneath it. Site 6 continues where site 1 ended. */
static void record_call(struct recording *recording, const struct runner *runner, const struct made_call *made)
{
    const struct test_job *job = recording->job;
    uint64_t number = runner->site_calls[made->site];
    int site = made->site, slot = site == 6 && job->period == 1 ? 1 : site;
    double seconds = 1e-6 * (site + 1) * (1 + runner->rank % 2), gap = site == 2 && number % 10 == 0 ? 1e-4 : 1e-6;
    for (int depth = 0; depth <= (site % 3 == 2 ? 1 + site % 2 : 0); depth++) {
        const char *layer = LAYER_NAMES[site % 3 - depth];
        char path[PATH_ROOM], label[PATH_ROOM];
        write_path(path, site, runner->rank, number / job->calls_per_file, 0);
        bool is_salted = job->unsalted == NULL || !filter_admits_rank(job->unsalted, runner->rank) ||
                         !filter_admits_layer(job->unsalted, layer) || !filter_admits_path(job->unsalted, path);
        uint64_t salt = is_salted ? job->salt : 0;
        write_path(path, site, runner->rank, number / job->calls_per_file, salt);
        int length = snprintf(label, sizeof label, "secret%d", (int)(100000 + salt + number % job->period));
        int64_t bytes = site % 2 == 0 ? 1 + (int64_t)(number % job->period) : 1 + made->amount;
        rondo_arg args[ARGS] = {{slot + SITES * depth, .text = path},
                                {.value = bytes},
                                {.value = recording->ends[slot]},
                                {length, .text = label},
                                {.value = wrapping_add(made->any, job->salts_values ? (int64_t)salt : 0)},
                                {made->length, .items = made->items}};
        recording->ends[slot] += depth == 0 ? bytes : 0;
        writer_put(recording->writer, template_of(recording, site, depth, layer),
                   &(rondo_call){.args = args, .bytes = bytes}, (size_t)depth, recording->clock + gap,
                   seconds / (1 + depth));
    }
    recording->clock += gap + seconds;
}

static void record_job(struct analysis *analysis, void *data)
{
    const struct test_job *job = data;
    double seconds = 4e-5 * (double)job->program.most_calls;
    struct writer *writer = ARENA_NEW(&analysis->lasting, struct writer, 1);
    *writer = (struct writer){analysis, true, .job_seconds = seconds, .ranks = (uint64_t)job->program.ranks};
    writer_open(writer);
    for (int rank = 0; rank < job->program.ranks; rank++) {
        struct recording recording = {job, .writer = writer};
        struct runner runner = {.program = &job->program, .rank = rank};
        struct stream_order *order = &writer_begin(writer, rank, 0, rank < 2 ? "secret7" : "secret9", 0)->order;
        for (struct made_call made; next_call(&runner, &made); record_call(&recording, &runner, &made))
            if (runner.calls % job->calls_per_edge == 0)
                stream_add_edge(&writer->stream,
                                (struct edge){(int64_t)order->calls, order->edges % 3 ? EDGE_BARRIER : 0,
                                              (int64_t)order->edges + 1, 0});
        writer_end(writer);
    }
    writer_save(writer,
                &(struct job){(uint64_t)job->program.ranks, true, 0, (uint64_t)(seconds * 1e9), "secret", "secret", "",
                              "", .mounts = ""},
                "job");
}

static struct test_job random_job(void)
{
    static const uint64_t CALLS[] = {30, 400, 6000}, PER_FILE[] = {1, 7, 500, UINT64_MAX};
    struct test_job job = {random_program((int)random_between(1, 5), CALLS[random_between(0, 2)]),
                           PER_FILE[random_between(0, 3)], random_between(1, 4),
                           .calls_per_edge = random_between(20, 3000)};
    /* Most of the shapes give irregular trip counts, which leave no rounds to take whole. */
    bool is_regular = random_between(0, 1) == 0;
    for (int i = 0; is_regular && i < job.program.length; i++)
        job.program.statements[i].trips.shape = i % 2 == 0 ? CONSTANT : STRIDED;
    return job;
}

static struct choice random_choice(void)
{
    static const char *const RANKS[] = {NULL, NULL, "0", "0-8:2"}, *const CHOSEN[] = {NULL,         NULL,
                                                                                      "posix",      "stdio",
                                                                                      "mpiio",      "posix,mpiio",
                                                                                      "posix,stdio"},
                             *const FILES[] = {
                                 NULL,         NULL, NULL, "restart_", "plot|\\.h5$", "\\.r[02]$", "[12][0-9]\\.[rh]",
                                 "ed_.*[0-7]$"};
    return (struct choice){RANKS[random_between(0, COUNT_OF(RANKS) - 1)],
                           CHOSEN[random_between(0, COUNT_OF(CHOSEN) - 1)],
                           FILES[random_between(0, COUNT_OF(FILES) - 1)], random_between(0, 2) == 0};
}

static struct filter filter_of(struct choice choice)
{
    struct filter filter = {0};
    rondo_error error;
    CU_ASSERT_FATAL((choice.ranks == NULL || filter_add_ranks(&filter, choice.ranks, &error)) &&
                    (choice.layers == NULL || filter_add_layers(&filter, choice.layers, &error)) &&
                    (choice.files == NULL || filter_set_pattern(&filter, choice.files, &error)));
    return filter;
}

static rondo_trace *open_trace(const char *name)
{
    rondo_error error = {""};
    rondo_trace *trace = rondo_open(name, &error);
    CU_ASSERT_STRING_EQUAL_FATAL(error.message, "");
    return trace;
}

struct filtering {
    struct filter_options options;
    const char *name;
    struct filtered_size size;
};

static void filter_step(struct analysis *analysis, void *data)
{
    struct filtering *filtering = data;
    filtering->size = filtered_trace_write(analysis, filtering->options, filtering->name);
}

/* The result has no calls if none passes. */
static struct filtered_size filter_job(struct choice choice, bool visits_each_call, const char *name)
{
    rondo_trace *trace = open_trace("job");
    struct filter filter = filter_of(choice);
    struct filtering filtering = {{choice.anonymizes, visits_each_call}, .name = name};
    run_step((struct analysis){trace, .filter = &filter}, filter_step, &filtering);
    filter_free(&filter);
    rondo_close(trace);
    return filtering.size;
}

/* Two ways of anonymizing may number names differently, but must agree on which are equal. */
struct pairing {
    bool may_differ;
    struct table forth, back;
};

static bool are_paired(struct pairing *pairing, const char *a, const char *b)
{
    if (a == NULL || b == NULL || !pairing->may_differ)
        return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
    uint64_t left = hash_bytes(a, strlen(a), 0), right = hash_bytes(b, strlen(b), 0);
    if (table_get(&plain_arena, &pairing->forth, left) == 0 && table_get(&plain_arena, &pairing->back, right) == 0) {
        table_put(&plain_arena, &pairing->forth, left, right);
        table_put(&plain_arena, &pairing->back, right, left);
    }
    return table_get(&plain_arena, &pairing->forth, left) == right && strstr(a, "secret") == NULL;
}

static bool are_same_calls(struct pairing *pairing, const rondo_call *a, const rondo_call *b)
{
    bool is_same = strcmp(a->function->name, b->function->name) == 0 && a->depth == b->depth;
    for (size_t i = 0; is_same && i < ARGS; i++)
        is_same = (i == ARG_LABEL || a->args[i].value == b->args[i].value) &&
                  are_paired(pairing, a->args[i].text, b->args[i].text);
    for (int64_t i = 0; is_same && i < a->args[ARG_LIST].value; i++)
        is_same = a->args[ARG_LIST].items[i] == b->args[ARG_LIST].items[i];
    return is_same;
}

static bool have_same_edges(rondo_cursor *a, rondo_cursor *b, uint64_t position)
{
    order_new_stream(a);
    order_new_stream(b);
    struct edge one, other;
    while (order_next_edge(a, position, &one))
        if (!order_next_edge(b, position, &other) || memcmp(&one, &other, sizeof one) != 0)
            return false;
    return !order_next_edge(b, position, &other);
}

enum { ORIGINAL, REWRITTEN, VISITED, TRACES };

/* Of the calls that are kept: their seconds, and how far their starts are from the original's at most. */
struct rank_times {
    double seconds[TRACES], drift[TRACES], end;
};

static struct rank_times compare_rank(rondo_cursor *cursors[TRACES], struct filter *filter, struct pairing *pairing,
                                      int rank)
{
    struct rank_times times = {0};
    for (size_t t = 0; t < TRACES; t++)
        CU_ASSERT_FATAL(rondo_cursor_seek(cursors[t], rank));
    CU_ASSERT(are_paired(pairing, rondo_cursor_host(cursors[REWRITTEN]), rondo_cursor_host(cursors[VISITED])));
    uint64_t position = 0;
    for (const rondo_call *call; (call = rondo_cursor_next(cursors[ORIGINAL])) != NULL;) {
        double start = times.end = rondo_cursor_start(cursors[ORIGINAL]);
        if (!filter_admits_rank(filter, rank) || !filter_admits_layer(filter, call->function->layer) ||
            !filter_admits_file_of(filter, call))
            continue;
        const rondo_call *rewritten = rondo_cursor_next(cursors[REWRITTEN]),
                         *visited = rondo_cursor_next(cursors[VISITED]);
        CU_ASSERT_FATAL(rewritten != NULL && visited != NULL && are_same_calls(pairing, rewritten, visited));
        CU_ASSERT_FATAL(have_same_edges(cursors[REWRITTEN], cursors[VISITED], position++));
        for (size_t t = 0; t < TRACES; t++) {
            times.seconds[t] += rondo_cursor_seconds(cursors[t]);
            if (t != ORIGINAL)
                times.drift[t] = fmax(times.drift[t], fabs(rondo_cursor_start(cursors[t]) - start));
        }
    }
    CU_ASSERT(rondo_cursor_next(cursors[REWRITTEN]) == NULL && rondo_cursor_error(cursors[REWRITTEN]) == NULL);
    return times;
}

static void compare_traces(struct choice choice)
{
    rondo_trace *traces[TRACES] = {open_trace("job"), open_trace("rewritten"), open_trace("visited")};
    rondo_cursor *cursors[TRACES];
    for (size_t t = 0; t < TRACES; t++)
        cursors[t] = rondo_cursor_open(traces[t], NULL);
    struct filter filter = filter_of(choice);
    struct pairing pairing = {.may_differ = choice.anonymizes};
    const rondo_info *info = rondo_trace_info(traces[REWRITTEN]), *expected = rondo_trace_info(traces[VISITED]);
    CU_ASSERT(info->calls == expected->calls && info->is_filtered == expected->is_filtered &&
              info->lacks_mpi_calls == expected->lacks_mpi_calls);
    for (int rank = 0; rank < info->ranks; rank++) {
        struct rank_times times = compare_rank(cursors, &filter, &pairing, rank);
        ASSERT_AT_MOST(1e9 * fabs(times.seconds[REWRITTEN] - times.seconds[ORIGINAL]),
                       0.02e9 * times.seconds[ORIGINAL]);
        /* Ranks share a pace within 2% of their share of the job, and a brief gap of up to 12 us may move. */
        double allowed = 0.03 * fmax(times.end, info->seconds / (double)info->ranks) + 12e-6;
        ASSERT_AT_MOST(1e9 * times.drift[REWRITTEN], 1e9 * (times.drift[VISITED] + allowed));
    }
    ASSERT_AT_MOST(info->bytes_calls,
                   1.3 * (double)larger(expected->bytes_calls, rondo_trace_info(traces[ORIGINAL])->bytes_calls));
    filter_free(&filter);
    for (size_t t = 0; t < TRACES; t++) {
        rondo_cursor_close(cursors[t]);
        rondo_close(traces[t]);
    }
}

static void a_rewrite_equals_a_visit_to_each_call(void)
{
    int filtered = 0, rewritten = 0;
    for (int trial = 0; trial < trials(40); trial++) {
        struct test_job job = random_job();
        run_step((struct analysis){0}, record_job, &job);
        for (int i = 0; i < 4; i++) {
            struct choice choice = random_choice();
            struct filtered_size size = filter_job(choice, false, "rewritten");
            CU_ASSERT_EQUAL_FATAL(size.calls, filter_job(choice, true, "visited").calls);
            filtered += size.calls > 0;
            rewritten += size.calls > 0 && !size.has_visited_each_call;
            if (size.calls > 0 && !size.has_visited_each_call)
                compare_traces(choice);
        }
        renew_arenas();
    }
    CU_ASSERT(rewritten > filtered * 4 / 5);
}

static struct stored_contents contents_of(const char *name)
{
    struct blob file = load_file(name, NULL);
    struct stored_contents contents = container_decode(&plain_arena, blob_slice(file)).contents;
    blob_free(file);
    return contents;
}

/* If other numbers in what is removed or renamed give the same bytes, those bytes tell nothing about them. */
static void nothing_is_left_of_what_goes(void)
{
    for (int trial = 0; trial < trials(40); trial++) {
        struct test_job job = random_job();
        struct choice choice = random_choice();

        struct filter filter = filter_of(choice);
        job.unsalted = choice.anonymizes ? NULL : &filter;
        job.salts_values = !choice.anonymizes;
        struct stored_contents results[2] = {0};
        for (size_t i = 0; i < COUNT_OF(results); i++) {
            job.salt = i == 0 ? 300000 : 700000;
            run_step((struct analysis){0}, record_job, &job);
            if (filter_job(choice, false, "rewritten").calls > 0)
                results[i] = contents_of("rewritten");
        }
        CU_ASSERT(slice_equal(results[0].calls, results[1].calls));
        CU_ASSERT(slice_equal(results[0].timing, results[1].timing));
        if (choice.anonymizes && results[0].calls.size > 0)
            CU_ASSERT_PTR_NULL(memmem(results[0].calls.data, results[0].calls.size, "secret", strlen("secret")));
        filter_free(&filter);
        renew_arenas();
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(a_rewrite_equals_a_visit_to_each_call),
                                        TEST(nothing_is_left_of_what_goes)};
    char directory[] = "/tmp/rondo-filter-XXXXXX";
    if (mkdtemp(directory) == NULL || chdir(directory) != 0)
        return 1;
    int status = run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
    unlink("job");
    unlink("rewritten");
    unlink("visited");
    return rmdir(directory) == 0 ? status : 1;
}
