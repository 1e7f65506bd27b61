#include "puppet.h"

#include "format/column_traits.h"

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

void puppet_open(struct puppet *puppet, int64_t rank)
{
    char host[32];
    *puppet = (struct puppet){.rank = rank};
    if (!stream_open(&puppet->stream))
        give_up("out of memory");
    (void)snprintf(host, sizeof host, "node%05lld", (long long)rank / RANKS_PER_NODE);
    puppet->stream.state->rank = (uint64_t)rank;
    puppet->stream.state->timed = true;
    puppet->stream.state->host = stream_add_name(&puppet->stream, host);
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
    struct token_traits traits = traits_of(&layout);
    return stream_token(stream, &key, &traits);
}

unsigned puppet_site_at(uint64_t offset)
{
    return (unsigned)((offset - FIRST_OFFSET) / SITE_BYTES % PUPPET_SITES);
}

void puppet_begin(struct puppet *puppet, enum function_id function, unsigned site, unsigned depth, ref name)
{
    if (puppet->tokens[site] == NULL)
        puppet->tokens[site] = new_token(&puppet->stream, function, site, depth, name);
    puppet->site = site;
    puppet->token = puppet->tokens[site];
    if (puppet->token == NULL)
        give_up("out of memory");
    puppet->column = puppet->token->columns;
}

void puppet_put(struct puppet *puppet, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stream_put(&puppet->stream, puppet->column++, values[i]);
}

void puppet_put_array(struct puppet *puppet, const int64_t *items, size_t count, size_t width)
{
    PUT(puppet, (int64_t)count);
    for (size_t i = 0; i < count * width; i++)
        stream_put(&puppet->stream, puppet->column + i % width, items[i]);
    puppet->column += width;
}

/* Nodes differ by up to a tenth and single draws by a half, and one draw in 64 is ten times as long. */
static uint64_t about(struct puppet *puppet, uint64_t nanoseconds)
{
    uint64_t node = hash_pair((uint64_t)puppet->rank / RANKS_PER_NODE, 1) % 100;
    uint64_t draw = hash_pair((uint64_t)puppet->rank, puppet->draws++);
    return nanoseconds * (700 + node + draw % 500) / 1000 * (draw >> 58 == 0 ? 10 : 1);
}

void puppet_end(struct puppet *puppet, uint64_t bytes, uint64_t duration, uint64_t computing)
{
    if (puppet->column != puppet->token->columns + puppet->token->traits.column_count)
        give_up("a call's values do not fit its descriptor");
    stream_push(&puppet->stream, puppet->token);
    uint64_t start = puppet->stream.state->idle + about(puppet, computing);
    duration = about(puppet, duration) * (puppet->is_slow ? 2 : 1);
    puppet->seconds[puppet->site] += (double)duration / 1e9;
    stream_time(&puppet->stream, puppet->token, start, start + duration, bytes);
}
