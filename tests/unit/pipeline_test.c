/* Random jobs go through the recorder, the merge, the container and the cursor, and must come back as they were
 * made. */
#include "harness.h"

#include "compress/peer_coding.h"
#include "compress/stream_recorder.h"
#include "format/container.h"
#include "model/replay_delays.h"
#include "rondo/trace.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SITES = 12, MOST_ITEMS = 5, STATEMENTS = 24, SOURCES = 4, DEEPEST = 5 };
enum { COLUMN_PATH, COLUMN_AMOUNT, COLUMN_PEER, COLUMN_PLACE, COLUMN_ANY, COLUMN_LENGTH, COLUMN_ITEMS, COLUMNS };
enum { ARG_PATH, ARG_AMOUNT, ARG_PEER, ARG_PLACE, ARG_ANY, ARG_ITEMS };
enum shape { CONSTANT, BY_RANK, STRIDED, NESTED, PERIODIC, BUTTERFLY, IRREGULAR, SHAPES };

struct source {
    enum shape shape;
    uint64_t a, b, c;
};

/* A call, or a loop over the statements up to `end`. */
struct statement {
    int site, end, ranks; /* only every `ranks`th rank runs it */
    struct source trips;
};

struct program {
    int ranks, length;
    uint64_t most_calls;
    struct statement statements[STATEMENTS];
    struct source sources[SITES][SOURCES];
};

struct made_call {
    int site;
    int64_t amount, peer, any, length, items[MOST_ITEMS];
    char path[64];
};

/* One rank running a program. It yields the same calls each time, so it is its own oracle. */
struct runner {
    const struct program *program;
    int rank, at, depth;
    uint64_t calls, site_calls[SITES], entries[STATEMENTS];
    struct {
        int loop;
        uint64_t left;
    } open[DEEPEST];
};

static uint64_t value_of(struct source source, int rank, uint64_t n)
{
    uint64_t r = (uint64_t)rank, inner = 2 + source.c % 7, outer = 2 + source.c / 7 % 5;
    switch (source.shape) {
    case CONSTANT:
        return source.a;
    case BY_RANK:
        return source.a + r / inner * source.b + r % outer;
    case STRIDED:
        return source.a * r + source.b * n;
    case NESTED:
        return r * source.c + n % inner * source.a + n / inner % outer * source.b + n / inner / outer * 4096;
    case PERIODIC:
        return hash_pair(source.a, n % (1 + source.c % 900)) + r;
    case BUTTERFLY:
        return r ^ (uint64_t)1 << n % 3;
    default:
        return hash_pair(source.a + r * (source.b & 1), n) >> source.c % 64;
    }
}

static struct source random_source(void)
{
    unsigned shift = (unsigned)random_between(0, 63);
    return (struct source){(enum shape)random_between(0, SHAPES - 1), random_bits() >> shift, random_bits() >> shift,
                           random_bits() >> 40};
}

static struct program random_program(int ranks, uint64_t most_calls)
{
    struct program program = {ranks, (int)random_between(2, STATEMENTS), most_calls, {{0}}, {{{0}}}};
    int ends[DEEPEST + 1] = {program.length}, depth = 0;
    for (int i = 0; i < program.length; i++) {
        while (ends[depth] == i)
            depth--;
        struct statement *statement = &program.statements[i];
        *statement = (struct statement){(int)random_between(0, SITES - 1), 0,
                                        i > 0 && random_between(0, 4) == 0 ? 3 : 1, random_source()};
        if (depth < DEEPEST && i + 1 < ends[depth] && (i == 0 || random_between(0, 2) == 0)) {
            statement->end = i == 0 ? ends[0] : (int)random_between((uint64_t)i + 2, (uint64_t)ends[depth]);
            ends[++depth] = statement->end;
        }
    }
    for (int site = 0; site < SITES; site++)
        for (int s = 0; s < SOURCES; s++)
            program.sources[site][s] = random_source();
    return program;
}

static void make_call(struct runner *runner, int site, struct made_call *call)
{
    const struct source *sources = runner->program->sources[site];
    uint64_t n = runner->site_calls[site]++, number = value_of(sources[0], runner->rank, n);
    *call = (struct made_call){
        .site = site,
        .amount = (int64_t)(value_of(sources[1], runner->rank, n) % 1000003),
        .peer = (int64_t)(value_of(sources[2], runner->rank, n) % ((uint64_t)runner->program->ranks + 2)) - site % 2,
        .any = (int64_t)value_of(sources[3], runner->rank, n),
        .length = site % 3 == 0 ? (int64_t)(number % (MOST_ITEMS + 2)) - 1 : site % 3};
    for (int64_t i = 0; i < call->length; i++)
        call->items[i] = (int64_t)value_of(sources[i % SOURCES], runner->rank, n + (uint64_t)i);
    /* Hexadecimal names have more patterns than a recorder keeps. */
    (void)snprintf(call->path, sizeof call->path, site == 0 ? "/out/%llx.%d" : "/out/f%05llu.r%d",
                   (unsigned long long)number, runner->rank);
}

static bool next_call(struct runner *runner, struct made_call *call)
{
    const struct program *program = runner->program;
    while (runner->calls < program->most_calls) {
        if (runner->depth > 0 && runner->at == program->statements[runner->open[runner->depth - 1].loop].end) {
            if (--runner->open[runner->depth - 1].left > 0)
                runner->at = runner->open[runner->depth - 1].loop + 1;
            else
                runner->depth--;
            continue;
        }
        if (runner->at == program->length)
            break;
        int at = runner->at++;
        const struct statement *statement = &program->statements[at];
        bool runs = runner->rank % statement->ranks == 0;
        if (statement->end == 0 && runs) {
            runner->calls++;
            make_call(runner, statement->site, call);
            return true;
        }
        uint64_t trips =
            at == 0 ? program->most_calls : value_of(statement->trips, runner->rank, runner->entries[at]++) % 7;
        if (statement->end != 0 && (!runs || trips == 0)) {
            runner->at = statement->end;
        } else if (statement->end != 0) {
            runner->open[runner->depth].loop = at;
            runner->open[runner->depth++].left = trips;
        }
    }
    return false;
}

static struct token *record_untimed(struct stream *stream, const struct runner *runner, const struct made_call *call)
{
    char descriptor[128];
    int size = snprintf(descriptor, sizeof descriptor,
                        "mpi f%d send path:path n:amount to:peer .place:place x:int xs:int[]", call->site);
    struct name_row name = stream_add_name(stream, call->path);
    struct token_key key = {stream_text(stream, ENTITY_FUNCTION, descriptor, (size_t)size),
                            stream_text(stream, ENTITY_SITE, "", 0),
                            {name.name, 0},
                            0};
    struct token *token = stream_token(stream, &key,
                                       &(struct token_traits){COLUMNS, ACTIVITY_WRITE, 1 << COLUMN_PEER, COLUMN_PLACE,
                                                              1 << COLUMN_ITEMS, 0, 0, 1 + COLUMN_PATH});
    if (token == NULL) {
        stream->state->lost++;
        return NULL;
    }
    int64_t place = place_of(runner->rank, runner->program->ranks);
    const int64_t values[] = {name.row, call->amount, peer_encode(call->peer, place), place, call->any, call->length};
    for (size_t c = 0; c < COUNT_OF(values); c++)
        stream_put(stream, &token->columns[c], values[c]);
    for (int64_t i = 0; i < call->length; i++)
        stream_put(stream, &token->columns[COLUMN_ITEMS], call->items[i]);
    stream_push(stream, token);
    return token;
}

static void record(struct stream *stream, const struct runner *runner, const struct made_call *call)
{
    struct token *token = record_untimed(stream, runner, call);
    if (token == NULL)
        return;
    /* A call of site s on rank r takes (s + 1) * (1 + r % 2 * 9) microseconds, after one of computing. */
    uint64_t start = stream->state->idle + 1000;
    stream_time(stream, token, start, start + (uint64_t)(call->site + 1) * (1 + runner->rank % 2 * 9) * 1000,
                (uint64_t)call->amount);
}

static void open_stream(struct stream *stream, int rank)
{
    CU_ASSERT_FATAL(stream_open(stream));
    stream->state->rank = (uint64_t)rank;
    stream->state->timed = true;
}

static void run_into(struct stream *stream, const struct program *program, int rank, volatile uint64_t *progress)
{
    struct runner runner = {.program = program, .rank = rank};
    for (struct made_call call; next_call(&runner, &call); *progress = runner.calls)
        record(stream, &runner, &call);
}

static const struct job_clock CLOCK = {0, 1e9, 0};

static struct blob bundle_of_rank(const struct program *program, int rank)
{
    struct stream stream;
    uint64_t progress;
    open_stream(&stream, rank);
    run_into(&stream, program, rank, &progress);
    struct blob bundle = bundle_of_stream(&stream.arena, CLOCK);
    stream_close(&stream);
    return bundle;
}

static rondo_trace *trace_of_bundle(struct blob bundle, int ranks)
{
    struct blob file =
        file_encode(&(struct job){(uint64_t)ranks, true, 0, 1000000000, "test", "", "", "", .is_tree = false}, bundle);
    rondo_error error = {""};
    rondo_trace *trace = rondo_open_memory(file.data, file.size, &error);
    blob_free(file);
    blob_free(bundle);
    CU_ASSERT_STRING_EQUAL_FATAL(error.message, "");
    return trace;
}

static rondo_trace *trace_of_job(const struct program *program)
{
    struct blob *bundles = ARENA_NEW(&plain_arena, struct blob, (size_t)program->ranks);
    for (int rank = 0; rank < program->ranks; rank++)
        bundles[rank] = bundle_of_rank(program, rank);
    for (int bit = 1; bit < program->ranks; bit *= 2) {
        for (int rank = 0; rank + bit < program->ranks; rank += 2 * bit) {
            bundles[rank] = bundle_join(bundles[rank], bundles[rank + bit]);
        }
    }
    return trace_of_bundle(bundles[0], program->ranks);
}

static int site_of(const rondo_function *function)
{
    return (int)strtol(function->name + 1, NULL, 10);
}

static bool same_call(const rondo_call *read, const struct made_call *made)
{
    const rondo_arg *args = read->args;
    return site_of(read->function) == made->site && strcmp(read->file, made->path) == 0 &&
           read->bytes == made->amount && args[ARG_PEER].value == made->peer && args[ARG_ANY].value == made->any &&
           args[ARG_ITEMS].value == made->length &&
           (made->length <= 0 ||
            memcmp(args[ARG_ITEMS].items, made->items, (size_t)made->length * sizeof *made->items) == 0);
}

static void take_total(const rondo_total *total, void *context)
{
    rondo_total *left = (rondo_total *)context + site_of(total->function);
    left->count -= total->count;
    left->bytes -= total->bytes;
}

/* Checks that the trace has a leading part of the rank's calls, and totals to match. Returns how many. */
static uint64_t check_rank(rondo_cursor *cursor, const struct program *program, int rank)
{
    struct runner runner = {.program = program, .rank = rank};
    rondo_total totals[SITES] = {{0}};
    struct made_call made = {0};
    CU_ASSERT_FATAL(rondo_cursor_seek(cursor, rank));
    for (const rondo_call *read; (read = rondo_cursor_next(cursor)) != NULL;) {
        if (!next_call(&runner, &made) || !same_call(read, &made) || read->rank != rank)
            CU_FAIL_FATAL("a call came back changed");
        totals[made.site].count++;
        totals[made.site].bytes += (uint64_t)made.amount;
    }
    CU_ASSERT_PTR_NULL(rondo_cursor_error(cursor));
    CU_ASSERT(rondo_cursor_totals(cursor, rank, take_total, totals));
    for (int site = 0; site < SITES; site++)
        CU_ASSERT(totals[site].count == 0 && totals[site].bytes == 0);
    return runner.calls;
}

static uint64_t calls_of(const struct program *program, int rank)
{
    struct runner runner = {.program = program, .rank = rank};
    for (struct made_call call; next_call(&runner, &call);)
        continue;
    return runner.calls;
}

static void check_job(const struct program *program)
{
    rondo_trace *trace = trace_of_job(program);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    uint64_t calls = 0;
    /* 101 is prime, so this takes each rank once, out of order. */
    for (int i = 0; i < program->ranks; i++) {
        int rank = i * 101 % program->ranks;
        CU_ASSERT_EQUAL(check_rank(cursor, program, rank), calls_of(program, rank));
        calls += calls_of(program, rank);
    }
    CU_ASSERT_EQUAL(rondo_trace_info(trace)->calls, calls);
    rondo_cursor_close(cursor);
    rondo_close(trace);
}

static void short_jobs_of_any_width_round_trip(void)
{
    for (int round = 0; round < trials(120); round++) {
        struct program program =
            random_program((int)random_between(1, round % 10 == 0 ? 100 : 17), random_between(0, 300));
        check_job(&program);
    }
}

static void long_jobs_round_trip(void)
{
    for (int round = 0; round < trials(25); round++) {
        struct program program = random_program((int)random_between(1, 3), random_between(1000, 30000));
        check_job(&program);
    }
}

static struct program regular_program(int ranks, uint64_t calls)
{
    struct program program = {
        ranks,
        5,
        calls,
        {{0, 5, 1, {0}}, {1, 0, 1, {0}}, {0, 4, 1, {CONSTANT, 3, 0, 0}}, {2, 0, 1, {0}}, {4, 0, 3, {0}}},
        {{{0}}}};
    for (int site = 0; site < SITES; site++) {
        program.sources[site][0] = (struct source){STRIDED, 0, 10, 0};
        program.sources[site][1] = (struct source){CONSTANT, 4096, 0, 0};
        program.sources[site][2] = (struct source){BUTTERFLY, 0, 0, 0};
        program.sources[site][3] = (struct source){NESTED, 8, 1 << 20, 1000};
    }
    return program;
}

static uint64_t stored_bytes(int ranks, uint64_t calls, uint64_t *timing_bytes)
{
    struct program program = regular_program(ranks, calls);
    for (int site = 0; site < SITES; site += 2)
        program.sources[site][2] = (struct source){STRIDED, 1, 0, 0};
    rondo_trace *trace = trace_of_job(&program);
    uint64_t bytes = rondo_trace_info(trace)->bytes_calls;
    *timing_bytes = rondo_trace_info(trace)->bytes_timing;
    rondo_close(trace);
    return bytes;
}

static void regular_jobs_do_not_grow_with_ranks(void)
{
    uint64_t narrow_timing, wide_timing;
    uint64_t narrow = stored_bytes(96, 400, &narrow_timing), wide = stored_bytes(1536, 400, &wide_timing);
    ASSERT_AT_MOST(wide, 1.15 * (double)narrow);
    ASSERT_AT_MOST(wide_timing, 1.3 * (double)narrow_timing);
}

static void check_seconds(const rondo_total *total, void *context)
{
    double expected = (double)total->count * (site_of(total->function) + 1) * (total->rank % 2 == 0 ? 1e-6 : 1e-5);
    ASSERT_AT_MOST(total->seconds, 1.01 * expected);
    ASSERT_AT_MOST(0.99 * expected, total->seconds);
    ++*(int *)context;
}

static void slow_ranks_keep_their_own_times(void)
{
    struct program program = regular_program(37, 500);
    rondo_trace *trace = trace_of_job(&program);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    int totals = 0;
    for (int rank = 0; rank < program.ranks; rank++)
        CU_ASSERT(rondo_cursor_totals(cursor, rank, check_seconds, &totals));
    CU_ASSERT(totals >= 2 * program.ranks);
    CU_ASSERT_EQUAL(rondo_trace_info(trace)->most_io_rank % 2, 1);
    rondo_cursor_seek(cursor, 5);
    while (rondo_cursor_next(cursor) != NULL)
        CU_ASSERT_DOUBLE_EQUAL(rondo_cursor_draw_delay(cursor, 1), 1e-6, 1e-8);
    rondo_cursor_close(cursor);
    rondo_close(trace);
}

static void a_pause_of_an_hour_is_kept(void)
{
    static const uint64_t HOUR = 3600000000000;
    struct program program = regular_program(1, 1);
    struct stream stream;
    struct made_call call = {0};
    struct runner runner = {.program = &program};
    open_stream(&stream, 0);
    CU_ASSERT_FATAL(next_call(&runner, &call));
    struct token *token = record_untimed(&stream, &runner, &call);
    stream_time(&stream, token, HOUR, 3 * HOUR, 0);
    rondo_trace *trace =
        trace_of_bundle(bundle_of_stream(&stream.arena, (struct job_clock){0, 3.0 * (double)HOUR, 0}), 1);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    CU_ASSERT_FATAL(rondo_cursor_seek(cursor, 0) && rondo_cursor_next(cursor) != NULL);
    CU_ASSERT_DOUBLE_EQUAL(rondo_cursor_draw_delay(cursor, 1), 3600, 15);
    CU_ASSERT_DOUBLE_EQUAL(rondo_cursor_seconds(cursor), 7200, 30);
    rondo_cursor_close(cursor);
    rondo_close(trace);
    stream_close(&stream);
}

/* Brief gaps, with stretches in which one in `rarity` is long. Returns their sum in seconds. */
static double record_mixed_gaps(struct stream *stream, const struct program *program, uint64_t rarity, uint64_t *now)
{
    enum { STRETCH = 4000, BRIEF = 50, SHORTEST_LONG = 20000, DURATION = 30 };
    struct made_call call = {0};
    struct runner runner = {.program = program};
    uint64_t sum = 0;
    for (uint64_t i = 0; next_call(&runner, &call); i++) {
        bool is_long = i / STRETCH % 2 == 1 && random_between(1, rarity) == 1;
        uint64_t gap = is_long ? SHORTEST_LONG * random_between(1, 4) : BRIEF;
        stream_time(stream, record_untimed(stream, &runner, &call), *now + gap, *now + gap + DURATION, 0);
        *now += gap + DURATION;
        sum += gap;
    }
    return (double)sum * 1e-9;
}

static void repeated_draws_equal_fresh_ones_and_add_up(void)
{
    for (uint64_t rarity = 1; rarity <= 4096; rarity *= 4) {
        struct program program = regular_program(1, 40000);
        struct stream stream;
        uint64_t now = 0, unequal = 0;
        open_stream(&stream, 0);
        double recorded = record_mixed_gaps(&stream, &program, rarity, &now), drawn = 0;
        rondo_trace *trace = trace_of_bundle(bundle_of_stream(&stream.arena, (struct job_clock){0, (double)now, 0}), 1);
        rondo_cursor *quick = rondo_cursor_open(trace, NULL), *fresh = rondo_cursor_open(trace, NULL);
        CU_ASSERT_FATAL(rondo_cursor_seek(quick, 0) && rondo_cursor_seek(fresh, 0));
        while (rondo_cursor_next(quick) != NULL && rondo_cursor_next(fresh) != NULL) {
            double delay = delays_draw(quick, 1);
            unequal += delay != rondo_cursor_draw_delay(fresh, 1);
            drawn += delay;
        }
        CU_ASSERT_EQUAL(unequal, 0);
        CU_ASSERT_DOUBLE_EQUAL(drawn, recorded, 0.05 * recorded);
        rondo_cursor_close(quick);
        rondo_cursor_close(fresh);
        rondo_close(trace);
        stream_close(&stream);
    }
}

/* Returns how many calls a stream's image holds, having checked each. */
static uint64_t check_image(const struct stream *stream, const struct program *program, uint64_t *lost)
{
    rondo_trace *trace = trace_of_bundle(bundle_of_stream(&stream->arena, CLOCK), 1);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    uint64_t calls = check_rank(cursor, program, 0);
    *lost = rondo_trace_info(trace)->lost_calls;
    CU_ASSERT_EQUAL(rondo_trace_info(trace)->complete, *lost == 0);
    rondo_cursor_close(cursor);
    rondo_close(trace);
    return calls;
}

static void a_recorder_without_memory_keeps_what_it_has(void)
{
    int starved = 0;
    for (int round = 0; round < trials(40); round++) {
        struct program program = random_program(1, 5000);
        struct stream stream;
        uint64_t progress = 0, lost;
        open_stream(&stream, 0);
        size_t reserved = stream.arena.reserved;
        stream.arena.reserved = stream.arena.mapped + random_between(0, 100) * 4096;
        run_into(&stream, &program, 0, &progress);
        uint64_t kept = check_image(&stream, &program, &lost);
        CU_ASSERT_EQUAL(kept + lost, progress);
        starved += lost > 0;
        stream.arena.reserved = reserved;
        stream_close(&stream);
    }
    CU_ASSERT(starved >= 10);
}

/* Moves the stream into memory that a child shares, as the spool does. */
static void share_image(struct stream *stream, size_t size)
{
    struct arena *arena = &stream->arena;
    void *copy = arena_copy(&plain_arena, arena->base, arena->used);
    CU_ASSERT_FATAL(mmap(arena->base, size, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == arena->base);
    memcpy(arena->base, copy, arena->used);
    arena->mapped = size;
}

static void a_killed_recorder_leaves_every_finished_call(void)
{
    volatile uint64_t *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CU_ASSERT_FATAL(progress != MAP_FAILED);
    for (int round = 0; round < trials(150); round++) {
        struct program program = random_program(1, 100000);
        struct stream stream;
        open_stream(&stream, 0);
        share_image(&stream, (size_t)256 << 20);
        *progress = 0;
        long microseconds = (long)random_between(20, 3000);
        pid_t child = fork();
        if (child == 0) {
            /* A timer stops it at an arbitrary instruction, however busy the machine is. */
            timer_t timer;
            timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                         &timer);
            timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = microseconds * 1000}, NULL);
            run_into(&stream, &program, 0, progress);
            _exit(0);
        }
        CU_ASSERT_FATAL(child > 0 && waitpid(child, NULL, 0) == child);
        arena_rollback(&stream.arena);
        uint64_t lost, kept = check_image(&stream, &program, &lost);
        CU_ASSERT(kept == *progress || kept == *progress + 1);
        stream_close(&stream);
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(short_jobs_of_any_width_round_trip),
        TEST(long_jobs_round_trip),
        TEST(regular_jobs_do_not_grow_with_ranks),
        TEST(slow_ranks_keep_their_own_times),
        TEST(a_recorder_without_memory_keeps_what_it_has),
        TEST(a_killed_recorder_leaves_every_finished_call),
        TEST(a_pause_of_an_hour_is_kept),
        TEST(repeated_draws_equal_fresh_ones_and_add_up),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
