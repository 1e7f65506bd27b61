/* Simulated jobs keep their own account of what each rank and file took, and every reader must agree with it. */
#include "harness.h"

#include "compress/merge.h"
#include "compress/stream_recorder.h"
#include "format/container.h"
#include "format/spool/journal_validation.h"
#include "format/token_traits.h"
#include "rondo/trace.h"

#include <math.h>
#include <stdlib.h>

static const char DESCRIPTOR[] = "posix put write path:path n:amount";

enum { MICROSECOND = 1000 };

struct job_plan {
    int ranks, files, rounds, calls; /* a round goes through the files, and makes so many calls on each */
    int slow_rank, slow_file;        /* or -1 */
    double slowness;
    double noise;     /* by which each rank's and each file's calls differ from others' */
    int slow_from;    /* the first round in which the slow file is */
    bool reopens;     /* in each round */
    bool are_private; /* the names have the rank in them */
    bool shuffles;    /* each rank starts with another file */
    enum { SIZES_EVEN, SIZES_RANDOM, SIZES_GROWING } sizes;
};

/* Seconds, by rank and file. */
struct account {
    const struct job_plan *plan;
    double *seconds;
};

static struct account new_account(const struct job_plan *plan)
{
    return (struct account){plan, ARENA_NEW(&plain_arena, double, (size_t)plan->ranks *(size_t)plan->files)};
}

static double *entry_of(const struct account *account, int64_t rank, int file)
{
    return &account->seconds[rank * account->plan->files + file];
}

static double about_one(double noise)
{
    return 1 + noise * ((double)random_between(0, 2000) / 1000 - 1);
}

static void open_stream(struct stream *stream, int rank, int thread)
{
    CU_ASSERT_FATAL(stream_open(stream));
    stream->state->rank = (uint64_t)rank;
    stream->state->thread = (uint64_t)thread;
    stream->state->timed = true;
}

static void record(struct stream *stream, struct name_row name, uint64_t bytes, uint64_t gap, uint64_t duration)
{
    struct layout layout;
    layout_parse(slice_of_string(DESCRIPTOR), &layout);
    struct token_traits traits = token_traits_of(&layout);
    struct token_key key = {stream_text(stream, ENTITY_FUNCTION, DESCRIPTOR, strlen(DESCRIPTOR)),
                            stream_text(stream, ENTITY_SITE, "", 0), .names = {name.name, 0}};
    struct token *token = stream_token(stream, &key, &traits);
    stream_put(stream, &token->columns[0], name.row);
    stream_put(stream, &token->columns[1], (int64_t)bytes);
    stream_push(stream, token);
    uint64_t start = stream->state->idle + gap;
    stream_time(stream, token, start, start + duration, bytes);
}

static void run_rank(struct stream *stream, const struct account *account, int rank)
{
    const struct job_plan *plan = account->plan;
    struct name_row *names = ARENA_NEW(&plain_arena, struct name_row, (size_t)plan->files);
    double *speeds = ARENA_NEW(&plain_arena, double, (size_t)plan->files);
    double of_rank = about_one(plan->noise) * (rank == plan->slow_rank ? plan->slowness : 1);
    int first = plan->shuffles ? (int)random_between(0, (uint64_t)plan->files - 1) : 0;
    for (int visit = 0; visit < plan->rounds * plan->files; visit++) {
        int round = visit / plan->files, file = (first + visit) % plan->files;
        char path[64];
        snprintf(path, sizeof path, "/out/%d/part%03d", plan->are_private ? rank : 0, file);
        if (round == 0 || plan->reopens)
            names[file] = stream_add_name(stream, path);
        speeds[file] = round == 0 ? of_rank * about_one(plan->noise) : speeds[file];
        for (int call = 0; call < plan->calls; call++) {
            uint64_t bytes = plan->sizes == SIZES_EVEN      ? 4096
                             : plan->sizes == SIZES_GROWING ? 8 + 8 * (uint64_t)call * (1 + (uint64_t)file)
                                                            : random_between(1, 1U << (10 + (rank + file) % 6));
            double slowness = file == plan->slow_file && round >= plan->slow_from ? plan->slowness : 1;
            uint64_t duration = (uint64_t)((double)(MICROSECOND + bytes) * speeds[file] * slowness);
            record(stream, names[file], bytes, 100, duration);
            *entry_of(account, rank, file) += (double)duration / 1e9;
        }
    }
}

static struct blob file_of(struct blob streams, int ranks, double length)
{
    struct blob file = container_encode(
        &(struct job){(uint64_t)ranks, true, 0, (uint64_t)length, "test", "", "", "", .is_tree = false}, streams);
    blob_free(streams);
    CU_ASSERT_PTR_NOT_NULL_FATAL(file.data);
    return file;
}

static rondo_trace *trace_of(struct blob file)
{
    rondo_error error = {""};
    rondo_trace *trace = rondo_open_memory(file.data, file.size, &error);
    blob_free(file);
    CU_ASSERT_STRING_EQUAL_FATAL(error.message, "");
    return trace;
}

/* The job is taken to last twice as long as its first rank. */
static struct blob run_job(const struct account *account, double *length)
{
    struct bundle_merger pile = {0};
    for (int rank = 0; rank < account->plan->ranks; rank++) {
        struct stream stream;
        open_stream(&stream, rank, 0);
        run_rank(&stream, account, rank);
        *length = rank == 0 ? 2.0 * (double)stream.state->idle : *length;
        bundle_merger_add(
            &pile, bundle_of_stream(&stream.arena, (struct job_clock){0, *length, (uint64_t)account->plan->ranks, 0}));
        stream_close(&stream);
    }
    return bundle_merger_finish(&pile);
}

static void add_seconds(const struct account *account, const rondo_call *call, double seconds)
{
    *entry_of(account, call->rank, (int)strtol(strstr(call->file, "part") + 4, NULL, 10)) += seconds;
}

static void add_batch(const rondo_batch *batch, void *account)
{
    add_seconds(account, batch->call, batch->seconds);
}

static void add_total(const rondo_total *total, void *account)
{
    *entry_of(account, total->rank, 0) += total->seconds;
}

enum reader { BY_CALL, BY_BATCH, BY_TOTAL, READERS };

static struct account read_account(const rondo_trace *trace, const struct job_plan *plan, enum reader reader)
{
    struct account account = new_account(plan);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    for (int rank = 0; rank < plan->ranks; rank++) {
        if (reader == BY_BATCH)
            rondo_cursor_batches(cursor, rank, (const uint32_t[]){1}, add_batch, &account);
        else if (reader == BY_TOTAL)
            rondo_cursor_totals(cursor, rank, add_total, &account);
        else
            rondo_cursor_seek(cursor, rank);
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;)
            add_seconds(&account, call, rondo_cursor_seconds(cursor));
        CU_ASSERT_PTR_NULL(rondo_cursor_error(cursor));
    }
    rondo_cursor_close(cursor);
    return account;
}

/* Of one rank or file, or of all for -1. */
static double seconds_of(const struct account *account, int rank, int file)
{
    double sum = 0;
    for (int r = rank < 0 ? 0 : rank; r < (rank < 0 ? account->plan->ranks : rank + 1); r++)
        for (int f = file < 0 ? 0 : file; f < (file < 0 ? account->plan->files : file + 1); f++)
            sum += *entry_of(account, r, f);
    return sum;
}

static double percent_off(const struct account *read, const struct account *truth, int rank, int file)
{
    return 100 * fabs(seconds_of(read, rank, file) / seconds_of(truth, rank, file) - 1);
}

/* Checks the slow rank and file, and with `is_within_budget` all that hold 1% of the run. Returns the timing's bytes.
 */
static uint64_t check_job(struct job_plan plan, bool is_within_budget)
{
    struct account truth = new_account(&plan);
    double length = 0;
    struct blob streams = run_job(&truth, &length);
    rondo_trace *trace = trace_of(file_of(streams, plan.ranks, length));
    for (enum reader reader = 0; reader < READERS; reader++) {
        struct account read = read_account(trace, &plan, reader);
        ASSERT_AT_MOST(percent_off(&read, &truth, -1, -1), 1);
        for (int rank = 0; rank < plan.ranks; rank++) {
            if ((is_within_budget || rank == plan.slow_rank) && seconds_of(&truth, rank, -1) >= 0.01 * length / 1e9)
                ASSERT_AT_MOST(percent_off(&read, &truth, rank, -1), 5);
            for (int file = 0; file < plan.files && is_within_budget && reader != BY_TOTAL; file++)
                if (seconds_of(&truth, rank, file) >= 0.01 * length / 1e9)
                    ASSERT_AT_MOST(percent_off(&read, &truth, rank, file), 10);
        }
        if (plan.slow_file >= 0 && reader != BY_TOTAL)
            ASSERT_AT_MOST(percent_off(&read, &truth, -1, plan.slow_file), 10);
    }
    uint64_t bytes = rondo_trace_info(trace)->bytes_timing;
    rondo_close(trace);
    renew_arenas();
    return bytes;
}

static int one_of(int count)
{
    return (int)random_between(0, (uint64_t)count - 1);
}

static void every_rank_and_file_of_a_small_job(void)
{
    for (int trial = 0; trial < trials(60); trial++) {
        struct job_plan plan = {1 + one_of(4),
                                1 + one_of(8),
                                1 + one_of(20),
                                one_of(2) ? 1 : 50,
                                .slowness = 1 + one_of(30),
                                .noise = 0.1 * one_of(8),
                                .reopens = one_of(2),
                                .are_private = one_of(2),
                                .shuffles = one_of(2),
                                .sizes = one_of(3)};
        plan.slow_rank = one_of(plan.ranks + 1) - 1;
        plan.slow_file = one_of(plan.files + 1) - 1;
        check_job(plan, true);
    }
}

static void every_rank_of_64(void)
{
    check_job((struct job_plan){64, 1, 1, 20, one_of(64), -1, 1.2, .noise = 0.5}, true);
}

static void one_slow_rank_among_thousands_in_bounded_bytes(void)
{
    struct job_plan plan = {2000, 4, 1, 2, one_of(2000), -1, 3, .noise = 0.3, .are_private = true};
    uint64_t narrow = check_job(plan, false);
    plan.ranks *= 4;
    ASSERT_AT_MOST(check_job(plan, false), larger(narrow, 6000));
}

static void one_slow_file_that_many_ranks_share(void)
{
    check_job((struct job_plan){1000, 8, 1, 2, -1, one_of(8), 5, .noise = 0.3, .shuffles = true}, false);
}

static void one_slow_step_of_a_file_for_each_rank(void)
{
    check_job((struct job_plan){1000, 8, 1, 2, -1, one_of(8), 5, .noise = 0.3, .are_private = true}, false);
}

/* More than the recorder's table holds. */
static void one_slow_file_among_thousands(void)
{
    enum { FILES = 10000 };
    struct job_plan plan = {1, FILES, 1, 3, -1, one_of(FILES), 300, .noise = 0.5};
    ASSERT_AT_MOST(check_job(plan, true), 1000);
    plan.rounds = 12;
    plan.calls = 1;
    check_job(plan, true);
    plan.reopens = true;
    check_job(plan, true);
    plan.slow_from = plan.rounds - 1;
    plan.slowness *= plan.rounds;
    check_job(plan, true);
}

static void a_tail_has_its_own_mean_times(void)
{
    struct job_plan plan = {3, 4, 2, 5, 1, 2, 7, .noise = 0.5};
    struct account truth = new_account(&plan);
    struct buffer bytes = {.arena = &plain_arena};
    double length = 0;
    struct blob streams = run_job(&truth, &length), file = file_of(streams, plan.ranks, length);
    write_bytes(&bytes, file.data, file.size);
    blob_free(file);
    struct stream stream;
    open_stream(&stream, 2, 0);
    plan.slow_file = 0;
    run_rank(&stream, &truth, 2);
    streams = bundle_of_stream(&stream.arena, (struct job_clock){0, length, 1, 0});
    stream_close(&stream);
    file = container_encode_tail(2, streams);
    write_bytes(&bytes, file.data, file.size);
    blob_free(file);
    blob_free(streams);
    rondo_trace *trace = trace_of(blob_move(&bytes));
    struct account read = read_account(trace, &plan, BY_CALL);
    for (int i = 0; i < plan.ranks * plan.files; i++)
        ASSERT_AT_MOST(percent_off(&read, &truth, i / plan.files, i % plan.files), 10);
    rondo_close(trace);
}

/* Each thread is in calls for so many tenths of a second, from some tenth on. */
static void threads_count_once_in_a_ranks_io_time(void)
{
    enum { TENTH = 100000000, CALLS = 100 };
    static const struct {
        int rank, from, tenths;
    } THREADS[] = {{0, 0, 5}, {0, 0, 5}, {0, 1, 3}, {1, 0, 1}, {1, 0, 3}, {2, 0, 2}, {2, 2, 2}, {2, 5, 4}, {3, 0, 6}};
    struct bundle_merger pile = {0};
    for (size_t t = 0; t < COUNT_OF(THREADS); t++) {
        struct stream stream;
        open_stream(&stream, THREADS[t].rank, (int)t);
        struct name_row name = stream_add_name(&stream, "/out/log");
        for (int call = 0; call < THREADS[t].tenths * CALLS; call++)
            record(&stream, name, 1, call == 0 ? (uint64_t)THREADS[t].from * TENTH : 0, TENTH / CALLS);
        bundle_merger_add(&pile, bundle_of_stream(&stream.arena, (struct job_clock){0, 1e9, 4, 0}));
        stream_close(&stream);
    }
    rondo_trace *trace = trace_of(file_of(bundle_merger_finish(&pile), 4, 1e9));
    const rondo_info *info = rondo_trace_info(trace);
    CU_ASSERT(info->most_io_rank == 2 && info->least_io_rank == 1);
    CU_ASSERT_DOUBLE_EQUAL(info->most_io_seconds, 0.8, 0.02);
    CU_ASSERT_DOUBLE_EQUAL(info->least_io_seconds, 0.3, 0.02);
    rondo_close(trace);
}

static void validation_checks_the_table_of_files(void)
{
    struct job_plan plan = {1, 40, 2, 1, -1, -1, 1, .noise = 0.5};
    struct account truth = new_account(&plan);
    struct stream stream;
    open_stream(&stream, 0, 0);
    run_rank(&stream, &truth, 0);
    struct file_table *table = arena_at(&stream.arena, stream.state->files);
    /* No entry can lead an export astray. */
    for (size_t i = 0; i < (size_t)table->sets * FILE_TIME_WAYS; i++)
        memcpy((char *)&table->entries[i] + 8 * random_between(0, sizeof *table->entries / 8 - 1),
               &(uint64_t){random_bits()}, 8);
    CU_ASSERT_PTR_NULL(journal_validate(&stream.arena));
    rondo_close(trace_of(file_of(bundle_of_stream(&stream.arena, (struct job_clock){0, 1e6, 1, 0}), 1, 1e6)));
    table->sets = FILE_TIME_MOST_SETS;
    CU_ASSERT_PTR_NOT_NULL(journal_validate(&stream.arena));
    stream.state->files = UINT32_MAX;
    CU_ASSERT_PTR_NOT_NULL(journal_validate(&stream.arena));
    stream_close(&stream);
}

static void check_seconds(const rondo_batch *batch, void *context)
{
    (void)context;
    CU_ASSERT(batch->seconds >= 0 && isfinite(batch->seconds));
}

/* A bundle starts with its timing, which ends with the mean times and the slices of two ranks. */
static void damaged_mean_times_are_refused_or_harmless(void)
{
    struct job_plan plan = {4, 6, 2, 3, 1, 2, 9, .noise = 0.7, .sizes = SIZES_RANDOM};
    struct account truth = new_account(&plan);
    double length = 0;
    struct blob sound = run_job(&truth, &length);
    struct input input = input_of(&plain_arena, blob_slice(sound));
    size_t size = read_slice(&input).size;
    int refused = 0, read = 0;
    for (int trial = 0; trial < trials(600); trial++) {
        struct blob damaged = blob_make(sound.size);
        memcpy(damaged.data, sound.data, sound.size);
        damaged.data[random_between(size / 2, size)] = (uint8_t)random_bits();
        struct blob file = container_encode(&(struct job){4, true, 0, 1, "", "", "", "", .is_tree = false}, damaged);
        rondo_trace *trace = file.data == NULL ? NULL : rondo_open_memory(file.data, file.size, NULL);
        rondo_cursor *cursor = trace == NULL ? NULL : rondo_cursor_open(trace, NULL);
        for (int rank = 0; cursor != NULL && rank < plan.ranks; rank++)
            rondo_cursor_batches(cursor, rank, (const uint32_t[]){1}, check_seconds, NULL);
        *(cursor == NULL ? &refused : &read) += 1;
        rondo_cursor_close(cursor);
        rondo_close(trace);
        blob_free(file);
        blob_free(damaged);
    }
    CU_ASSERT(refused > 0 && read > 0);
    blob_free(sound);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(every_rank_and_file_of_a_small_job),
        TEST(every_rank_of_64),
        TEST(one_slow_rank_among_thousands_in_bounded_bytes),
        TEST(one_slow_file_that_many_ranks_share),
        TEST(one_slow_step_of_a_file_for_each_rank),
        TEST(one_slow_file_among_thousands),
        TEST(a_tail_has_its_own_mean_times),
        TEST(threads_count_once_in_a_ranks_io_time),
        TEST(validation_checks_the_table_of_files),
        TEST(damaged_mean_times_are_refused_or_harmless),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
