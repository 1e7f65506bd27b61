#include "wrap/process/file_effects.h"

#include "base/raw_syscalls.h"
#include "wrap/core/call.h"

static enum effect effect_of_role(enum function_id function)
{
    static const struct {
        const char *role;
        enum effect effect;
    } ROLES[] = {{"read", EFFECT_READ},        {"write", EFFECT_WRITE},     {"list", EFFECT_QUERY_SIZE},
                 {"lock", EFFECT_LOCK},        {"truncate", EFFECT_CHANGE}, {"unlink", EFFECT_CHANGE},
                 {"rename", EFFECT_CHANGE},    {"mkdir", EFFECT_CHANGE},    {"rmdir", EFFECT_CHANGE},
                 {"link", EFFECT_CHANGE},      {"send", EFFECT_MESSAGE},    {"receive", EFFECT_MESSAGE},
                 {"exchange", EFFECT_MESSAGE}, {"probe", EFFECT_MESSAGE},   {"wait", EFFECT_MESSAGE},
                 {"test", EFFECT_MESSAGE},     {"request", EFFECT_MESSAGE}, {"rma", EFFECT_MESSAGE},
                 {"local", EFFECT_MESSAGE}};
    const char *role = strchr(strchr(function_descriptor(function), ' ') + 1, ' ') + 1;
    for (size_t i = 0; i < COUNT_OF(ROLES); i++)
        if (slice_equal((struct slice){(const uint8_t *)role, strcspn(role, " ")}, slice_of_string(ROLES[i].role)))
            return ROLES[i].effect;
    return EFFECT_USE;
}

enum effect effect_meant(const struct call *call)
{
    static _Atomic enum effect known[FUNCTION_COUNT];
    if (UNLIKELY(known[call->function] == EFFECT_BY_ROLE))
        known[call->function] = effect_of_role(call->function);
    return call->effect != EFFECT_BY_ROLE ? call->effect : known[call->function];
}

enum effect effect_of(const struct call *call)
{
    enum effect effect = effect_meant(call);
    if (layer_is_mpi(call->layer))
        return effect;
    return effect == EFFECT_MESSAGE || (!call->ok && effect != EFFECT_NONE) ? EFFECT_USE : effect;
}

/* Tests an address without touching it. rt_sigprocmask reads its set before it rejects a bad request, so it gives
 * EINVAL if the address is readable and EFAULT if not. */
static bool is_mapped(const char *address)
{
    uintptr_t word = (uintptr_t)address & ~(uintptr_t)7;
    return word != 0 && syscall(SYS_rt_sigprocmask, -1, word, NULL, 8) != 0 && errno == EINVAL;
}

uint64_t path_hash_name(const char *path)
{
    enum { SMALLEST_PAGE = 4096 };
    uint64_t hash = 0;
    for (const char *at = path; at < path + PATH_MAX; at++) {
        if (((at == path || (uintptr_t)at % SMALLEST_PAGE == 0) && !is_mapped(at)) || *at == '\0')
            break;
        if (*at != '/')
            hash = (at > path && at[-1] == '/' ? 0 : hash * 31) + (unsigned char)*at;
    }
    return hash_pair(hash, 0);
}

void path_find_keys(const char *path, struct path_keys *keys)
{
    keys->count = 0;
    for (size_t length; (length = strcspn(path += strspn(path, "/"), "/")) > 0; path += length) {
        if (length == 2 && path[0] == '.' && path[1] == '.') {
            keys->count -= keys->count > 0;
        } else if (length > 1 || path[0] != '.') {
            uint64_t key = hash_bytes(path, length, keys->count == 0 ? 0 : keys->keys[keys->count - 1]);
            if (keys->count == PATH_KEYS) {
                keys->keys[PATH_KEYS - 2] = keys->keys[PATH_KEYS - 1];
                keys->count--;
            }
            keys->keys[keys->count++] = key | (uint64_t)1 << 31;
        }
    }
}
