#include "simulated_process.h"

#include "format/token_traits.h"

#include <stdio.h>
#include <stdlib.h>

#define AS_DESCRIPTOR(name, descriptor, reason) descriptor,
static const char *const DESCRIPTORS[] = {RONDO_FUNCTIONS(AS_DESCRIPTOR)};

enum { RANKS_PER_NODE = 128, FIRST_OFFSET = 0x1200, SITE_BYTES = 53 };

void give_up(const char *reason)
{
    (void)fprintf(stderr, "simulate: %s\n", reason);
    exit(1);
}

void simulated_open(struct simulated_process *process, int64_t rank)
{
    char host[32];
    *process = (struct simulated_process){.rank = rank};
    if (!stream_open(&process->stream))
        give_up("out of memory");
    (void)snprintf(host, sizeof host, "node%05lld", (long long)rank / RANKS_PER_NODE);
    process->stream.state->rank = (uint64_t)rank;
    process->stream.state->timed = true;
    process->stream.state->host = stream_add_name(&process->stream, host);
}

static struct token *new_token(struct stream *stream, enum function_id function, unsigned site, unsigned depth,
                               ref name)
{
    static const char MODULE[] = "/home/user/app";
    struct slice descriptor = slice_of_string(DESCRIPTORS[function]);
    struct site_frame frame = {stream_text(stream, ENTITY_MODULE, MODULE, sizeof MODULE),
                               FIRST_OFFSET + SITE_BYTES * (uint64_t)site};
    struct token_key key = {stream_text(stream, ENTITY_FUNCTION, descriptor.data, descriptor.size),
                            stream_text(stream, ENTITY_SITE, &frame, sizeof frame),
                            {name, 0},
                            depth};
    struct layout layout;
    if (!layout_parse(descriptor, &layout))
        give_up("a descriptor does not parse");
    struct token_traits traits = token_traits_of(&layout);
    return stream_token(stream, &key, &traits);
}

unsigned simulated_site_at(uint64_t offset)
{
    return (unsigned)((offset - FIRST_OFFSET) / SITE_BYTES % SIMULATED_SITES);
}

void simulated_begin(struct simulated_process *process, enum function_id function, unsigned site, unsigned depth,
                     ref name)
{
    if (process->tokens[site] == NULL)
        process->tokens[site] = new_token(&process->stream, function, site, depth, name);
    process->site = site;
    process->token = process->tokens[site];
    if (process->token == NULL)
        give_up("out of memory");
    process->column = process->token->columns;
}

void simulated_put(struct simulated_process *process, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stream_put(&process->stream, process->column++, values[i]);
}

void simulated_put_array(struct simulated_process *process, const int64_t *items, size_t count, size_t width)
{
    PUT(process, (int64_t)count);
    for (size_t i = 0; i < count * width; i++)
        stream_put(&process->stream, process->column + i % width, items[i]);
    process->column += width;
}

/* Nodes differ by up to a tenth and single draws by a half, and one draw in 64 is ten times as long. */
static uint64_t about(struct simulated_process *process, uint64_t nanoseconds)
{
    uint64_t node = hash_pair((uint64_t)process->rank / RANKS_PER_NODE, 1) % 100;
    uint64_t draw = hash_pair((uint64_t)process->rank, process->draws++);
    return nanoseconds * (700 + node + draw % 500) / 1000 * (draw >> 58 == 0 ? 10 : 1);
}

void simulated_end(struct simulated_process *process, uint64_t bytes, uint64_t duration, uint64_t computing)
{
    if (process->column != process->token->columns + process->token->traits.column_count)
        give_up("a call's values do not fit its descriptor");
    stream_push(&process->stream, process->token);
    uint64_t start = process->stream.state->idle + about(process, computing);
    duration = about(process, duration) * (process->is_slow ? 2 : 1);
    process->seconds[process->site] += (double)duration / 1e9;
    stream_time(&process->stream, process->token, start, start + duration, bytes);
}
