/* A simulated rank. It drives the real recorder with the real descriptors, and draws its times at random. */
#pragma once

#include "compress/stream_recorder.h"
#include "functions.h"

#define AS_FUNCTION_ID(name, descriptor, reason) FUNCTION_##name,
enum function_id { RONDO_FUNCTIONS(AS_FUNCTION_ID) };

enum { PUPPET_SITES = 32 };

struct puppet {
    struct stream stream;
    int64_t rank;
    uint64_t draws;
    bool is_slow; /* its calls take twice as long */
    unsigned site;
    double seconds[PUPPET_SITES]; /* by call site: the time that its calls have taken */
    struct token *tokens[PUPPET_SITES], *token;
    struct column *column;
};

_Noreturn void give_up(const char *reason);

void puppet_open(struct puppet *puppet, int64_t rank);

/* Returns the number of the call site that has this return address. */
unsigned puppet_site_at(uint64_t offset);

/* To record a call, use puppet_begin(), put the values of all its columns in order, and use puppet_end(). A site
 * has one function, depth and name. `name` is 0 for a function without a name. */
void puppet_begin(struct puppet *puppet, enum function_id function, unsigned site, unsigned depth, ref name);
void puppet_put(struct puppet *puppet, const int64_t *values, size_t count);
void puppet_put_array(struct puppet *puppet, const int64_t *items, size_t count, size_t width);
/* The call takes about `duration` nanoseconds, after about `computing` nanoseconds of computation. */
void puppet_end(struct puppet *puppet, uint64_t bytes, uint64_t duration, uint64_t computing);

#define PUT(puppet, ...) puppet_put(puppet, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))
