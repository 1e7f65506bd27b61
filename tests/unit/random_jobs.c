#include "random_jobs.h"

#include "compress/peer_coding.h"
#include "format/container.h"

#include <stdlib.h>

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

struct program random_program(int ranks, uint64_t most_calls)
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

bool next_call(struct runner *runner, struct made_call *call)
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

struct token *record_untimed(struct stream *stream, const struct runner *runner, const struct made_call *call)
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
                                                              1 << COLUMN_ITEMS, .row_column = 1 + COLUMN_PATH});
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

void open_stream(struct stream *stream, int rank)
{
    CU_ASSERT_FATAL(stream_open(stream));
    stream->state->rank = (uint64_t)rank;
    stream->state->timed = true;
}

void run_into(struct stream *stream, const struct program *program, int rank, volatile uint64_t *progress)
{
    struct runner runner = {.program = program, .rank = rank};
    for (struct made_call call; next_call(&runner, &call); *progress = runner.calls)
        record(stream, &runner, &call);
}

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

rondo_trace *trace_of_bundle(struct blob bundle, int ranks)
{
    struct blob file = container_encode(
        &(struct job){(uint64_t)ranks, true, 0, 1000000000, "test", "", "", "", .is_tree = false}, bundle);
    rondo_error error = {""};
    rondo_trace *trace = rondo_open_memory(file.data, file.size, &error);
    blob_free(file);
    blob_free(bundle);
    CU_ASSERT_STRING_EQUAL_FATAL(error.message, "");
    return trace;
}

rondo_trace *trace_of_job(const struct program *program)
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

int site_of(const rondo_function *function)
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

uint64_t check_rank(rondo_cursor *cursor, const struct program *program, int rank)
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

struct program regular_program(int ranks, uint64_t calls)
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
