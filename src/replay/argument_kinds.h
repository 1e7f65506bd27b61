/* Helpers for the generated code that reissues calls of any layer. Each kind of argument in src/gen/kinds.def and
 * src/gen/kinds/ has a snippet of replay code, and those snippets call what is here. */
#pragma once

#include "replay/payload_buffers.h"
#include "replay/posix/path_mapping.h"

#define DEFINE_NAMED_DECODER(kind, list)                                     \
    static inline int64_t decode_##kind(struct replay *replay, int64_t code) \
    {                                                                        \
        (void)replay;                                                        \
        return named_decode(CONSTANTS(list), code);                          \
    }
#define DEFINE_FLAG_DECODER(kind, list)                                  \
    static inline int decode_##kind(struct replay *replay, int64_t code) \
    {                                                                    \
        (void)replay;                                                    \
        return flags_decode(CONSTANTS(list), code);                      \
    }

#define decode_int(replay, code) (code)
#define decode_mode(replay, code) (code)

/* Returns zeroed memory for `count` items, which lasts for the current call. */
static inline void *replay_call_memory(struct replay *replay, int64_t count, size_t size)
{
    return arena_array(&replay->call_arena, count < 0 ? 1 : (size_t)count + 1, size);
}

/* Declares `name` and fills it from a recorded array. It is NULL if the call did not use it. */
#define REPLAY_ARRAY(replay, type, name, arg, decode)                                                          \
    __typeof__(type) *(name) = (arg).value < 0 ? NULL : replay_call_memory(replay, (arg).value, sizeof(type)); \
    for (int64_t i_ = 0; i_ < (arg).value; i_++)                                                               \
    (name)[i_] = (type)decode(replay, (arg).items[i_])

static inline void replay_compare(struct replay *replay, int64_t result, int64_t recorded)
{
    replay->differs |= result != recorded;
}

static inline void replay_moved(struct replay *replay, int64_t result, int64_t recorded)
{
    replay->moved = result < 0 ? 0 : result;
    replay_compare(replay, result, recorded);
}
