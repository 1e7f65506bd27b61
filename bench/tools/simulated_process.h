/* A simulated rank. It drives the real recorder with the real descriptors, and draws its times at random. */
#pragma once

#include "compress/stream_recorder.h"
#include "functions.h"

#define AS_FUNCTION_ID(name, descriptor, reason) FUNCTION_##name,
enum function_id { RONDO_FUNCTIONS(AS_FUNCTION_ID) };

enum { SIMULATED_SITES = 32 };

struct simulated_process {
    struct stream stream;
    int64_t rank;
    uint64_t draws;
    bool is_slow; /* its calls take twice as long */
    unsigned site;
    double seconds[SIMULATED_SITES]; /* by call site: the time that its calls have taken */
    struct token *tokens[SIMULATED_SITES], *token;
    struct column *column;
};

_Noreturn void give_up(const char *reason);

void simulated_open(struct simulated_process *process, int64_t rank);

/* Returns the number of the call site that has this return address. */
unsigned simulated_site_at(uint64_t offset);

/* To record a call, use simulated_begin(), put the values of all its columns in order, and use simulated_end(). A site
 * has one function, depth and name. `name` is 0 for a function without a name. */
void simulated_begin(struct simulated_process *process, enum function_id function, unsigned site, unsigned depth,
                     ref name);
void simulated_put(struct simulated_process *process, const int64_t *values, size_t count);
void simulated_put_array(struct simulated_process *process, const int64_t *items, size_t count, size_t width);
/* The call takes about `duration` nanoseconds, after about `computing` nanoseconds of computation. */
void simulated_end(struct simulated_process *process, uint64_t bytes, uint64_t duration, uint64_t computing);

#define PUT(process, ...) \
    simulated_put(process, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))
