/* Folds token streams, expands the loops again and compares. Regular streams must also come out small. */
#include "harness.h"

#include "compress/loop_folding.h"
#include "compress/series.h"

enum { MOST_TOKENS = 1 << 21, ALPHABET = 1 << 17, MOST_STATEMENTS = 5 };

static uint32_t stream[MOST_TOKENS];
static size_t length;
static struct symbol *tokens;

static void add(uint64_t token)
{
    if (length < MOST_TOKENS)
        stream[length++] = (uint32_t)token;
}

static void add_random(size_t count, uint64_t alphabet)
{
    while (count-- > 0)
        add(random_between(0, alphabet - 1));
}

static void add_rounds(size_t period, size_t count)
{
    while (count-- > 0)
        add(stream[length - period]);
}

/* A call, or a loop whose trip count is drawn each time it runs. */
struct statement {
    uint64_t token, fewest_trips, most_trips;
    size_t length;
    struct statement *body;
};

struct style {
    uint64_t alphabet; /* zero gives every call its own token */
    uint64_t fewest_trips;
    bool varies;
    uint64_t calls;
};

static struct statement random_statement(int depth, struct style *style)
{
    uint64_t most = random_between(2, 6);
    struct statement made = {.fewest_trips = style->varies ? style->fewest_trips : most, .most_trips = most};
    if (depth == 0) {
        made.token = style->alphabet == 0 ? style->calls : random_between(0, style->alphabet - 1);
        style->calls++;
        if (random_between(0, 3) > 0)
            made.fewest_trips = made.most_trips = 1;
        return made;
    }
    made.length = random_between(2, MOST_STATEMENTS);
    made.body = ARENA_NEW(&plain_arena, struct statement, made.length);
    for (size_t i = 0; i < made.length; i++)
        made.body[i] = random_statement(random_between(0, 1) ? depth - 1 : 0, style);
    return made;
}

static void execute(const struct statement *statement)
{
    for (uint64_t trips = random_between(statement->fewest_trips, statement->most_trips); trips > 0; trips--) {
        if (statement->length == 0)
            add(statement->token);
        for (size_t i = 0; i < statement->length; i++)
            execute(&statement->body[i]);
    }
}

static void add_program(int depth, struct style *style, uint64_t steps)
{
    struct statement program = random_statement(depth, style);
    program.fewest_trips = program.most_trips = steps;
    execute(&program);
}

struct expansion {
    const struct fold *fold;
    struct table readers; /* by body: one for each position */
    size_t at, size;
    bool same;
};

static struct series_reader *readers_of(struct expansion *expansion, uint64_t symbol)
{
    ref known = (ref)table_get(&plain_arena, &expansion->readers, symbol);
    if (known != 0)
        return arena_at(&plain_arena, known);
    const struct body *body = arena_at(&logged_arena, (ref)symbol);
    struct series_reader *readers = ARENA_NEW(&plain_arena, struct series_reader, body->length);
    for (size_t i = 0; i < body->length; i++) {
        uint64_t iterations = fold_iterations(&logged_arena, expansion->fold, body);
        struct series series =
            series_parse(&plain_arena, fold_counts(&logged_arena, &body->positions[i], iterations, &plain_arena));
        series_read(&plain_arena, &series, &readers[i]);
    }
    expansion->size += body->length;
    table_put(&plain_arena, &expansion->readers, symbol, arena_ref(&plain_arena, readers));
    return readers;
}

static void expand(struct expansion *expansion, uint64_t symbol, uint64_t count)
{
    const struct symbol *head = arena_at(&logged_arena, (ref)symbol);
    for (; count > 0 && expansion->same; count--) {
        if (head->height == 0) {
            expansion->same = expansion->at < length && head == &tokens[stream[expansion->at++]];
            continue;
        }
        const struct body *body = (const struct body *)head;
        struct series_reader *readers = readers_of(expansion, symbol);
        for (size_t i = 0; i < body->length; i++)
            expand(expansion, body->positions[i].node.symbol, (uint64_t)series_next(&readers[i]));
    }
}

static void expand_node(void *context, struct node node)
{
    struct expansion *expansion = context;
    expansion->size++;
    expand(expansion, node.symbol, node.count);
}

/* Checks and forgets the stream. Returns the number of nodes and of positions in the bodies that they use. */
static size_t check_fold(const struct fold *fold)
{
    struct expansion expansion = {.fold = fold, .same = true};
    fold_visit(&logged_arena, fold, &plain_arena, expand_node, &expansion);
    CU_ASSERT(expansion.same && expansion.at == length);
    length = 0;
    return expansion.size;
}

static ref token_at(size_t index)
{
    return arena_ref(&logged_arena, &tokens[stream[index]]);
}

static struct fold *fold_stream(size_t count, bool predicted)
{
    renew_arenas();
    tokens = ARENA_NEW(&logged_arena, struct symbol, ALPHABET);
    struct fold *fold = ARENA_NEW(&logged_arena, struct fold, 1);
    fold_forget_cursor(fold);
    for (size_t i = 0; i < count; i++) {
        ref token = token_at(i);
        if (!predicted || !(fold_continue(fold, token) || fold_follow(&logged_arena, fold, token)))
            fold_push(&logged_arena, fold, token);
        arena_commit(&logged_arena);
    }
    return fold;
}

/* Both as the recorder does it and with fold_push() alone. Returns the larger size. */
static size_t round_trip(void)
{
    size_t count = length, size = check_fold(fold_stream(count, true));
    length = count;
    return larger(size, check_fold(fold_stream(count, false)));
}

static void every_short_stream(void)
{
    enum { LONGEST = 11 };
    CU_ASSERT_EQUAL(round_trip(), 0);
    for (unsigned code = 2; code < 2U << LONGEST; code++) {
        for (unsigned bits = code; bits > 1; bits >>= 1)
            add(bits & 1);
        round_trip();
    }
}

static void a_nested_loop_keeps_its_shape(void)
{
    for (int step = 0; step < 1000; step++) {
        add(0);
        for (int i = 0; i < 7 * 3; i++)
            add(1 + i % 3);
    }
    add(4);
    CU_ASSERT_EQUAL(round_trip(), 2 + 2 + 3);
}

static void trip_counts_may_vary_down_to_zero(void)
{
    for (int step = 0; step < 5000; step++) {
        add(0);
        for (uint64_t i = 2 * random_between(0, 12); i > 0; i--)
            add(1 + i % 2);
        add(3);
    }
    ASSERT_AT_MOST(round_trip(), 40);
}

static void regular_programs_are_as_small_as_their_source(void)
{
    for (int trial = 0; trial < trials(300); trial++) {
        struct style style = {0};
        add_program(1 + trial % 4, &style, 30);
        ASSERT_AT_MOST(round_trip(), 4 * style.calls);
    }
}

static void varying_programs_stay_near_their_source(void)
{
    for (int trial = 0; trial < trials(100); trial++) {
        struct style style = {.varies = true, .fewest_trips = 2};
        add_program(1 + trial % 3, &style, 500);
        ASSERT_AT_MOST(round_trip(), 10 * style.calls);
    }
}

static void random_programs(void)
{
    for (int trial = 0; trial < trials(600); trial++) {
        struct style style = {.alphabet = random_between(0, 6), .varies = true, .fewest_trips = random_between(0, 2)};
        add_program((int)random_between(1, 5), &style, random_between(1, 40));
        length = random_between(length / 2, length);
        round_trip();
    }
}

static void a_period_of_100000_folds(void)
{
    enum { PERIOD = 100000, ROUNDS = 10 };
    static const uint64_t ALPHABETS[] = {2, 3, 8, 100, ALPHABET};
    for (size_t i = 0; i < COUNT_OF(ALPHABETS); i++) {
        add_random(PERIOD, ALPHABETS[i]);
        add_rounds(PERIOD, (ROUNDS - 1) * PERIOD);
        ASSERT_AT_MOST(round_trip(), 4.2 * PERIOD);
    }
}

static void a_period_within_the_window_folds_at_once(void)
{
    enum { PERIOD = 7500 };
    add_random(PERIOD, ALPHABET);
    add_rounds(PERIOD, 5 * PERIOD);
    ASSERT_AT_MOST(round_trip(), 1 + 2 * PERIOD); /* the loop, its body and its unfinished last round */
}

static void calls_in_random_order_take_a_few_bytes_each(void)
{
    enum { FEWER = 500000, MORE = 2000000 };
    add_random(MORE, 64);
    fold_stream(FEWER, true);
    size_t before = logged_arena.used;
    const struct fold *fold = fold_stream(MORE, true);
    ASSERT_AT_MOST(logged_arena.used - before, 4 * (MORE - FEWER));
    check_fold(fold);
}

/* Full of squares at every scale, and never periodic. */
static void fibonacci_and_thue_morse_words(void)
{
    add(0);
    add(1);
    for (size_t shorter = 1; length < 200000;) {
        size_t longer = length;
        for (size_t i = 0; i < shorter; i++)
            add(stream[i]);
        shorter = longer;
    }
    round_trip();
    while (length < 200000)
        add((uint64_t)__builtin_parityll(length));
    round_trip();
}

static void random_streams(void)
{
    for (int trial = 0; trial < trials(300); trial++) {
        uint64_t alphabet = random_between(2, 6);
        add_random(random_between(1, 2000), alphabet);
        for (uint64_t pieces = random_between(0, 40); pieces > 0; pieces--) {
            size_t period = random_between(1, smaller(length, 1U << random_between(1, 9)));
            add_rounds(period, random_between(1, 4 * period));
            add_random(random_between(0, 2), alphabet);
        }
        round_trip();
    }
}

/* A killed process leaves uncommitted pushes. Rolling them back must give the stream as it was before. */
static void rollback_drops_the_last_push(void)
{
    for (int trial = 0; trial < trials(500); trial++) {
        struct style style = {.alphabet = random_between(0, 5), .varies = true};
        add_random(20, 3);
        add_program(3, &style, 10);
        size_t kept = random_between(0, length - 1);
        struct fold *fold = fold_stream(kept, true);
        for (size_t i = kept; i < smaller(length, kept + 50); i++)
            fold_push(&logged_arena, fold, token_at(i));
        arena_rollback(&logged_arena);
        length = kept;
        check_fold(fold);
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(every_short_stream),
        TEST(a_nested_loop_keeps_its_shape),
        TEST(trip_counts_may_vary_down_to_zero),
        TEST(regular_programs_are_as_small_as_their_source),
        TEST(varying_programs_stay_near_their_source),
        TEST(random_programs),
        TEST(a_period_of_100000_folds),
        TEST(a_period_within_the_window_folds_at_once),
        TEST(calls_in_random_order_take_a_few_bytes_each),
        TEST(fibonacci_and_thue_morse_words),
        TEST(random_streams),
        TEST(rollback_drops_the_last_push),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
