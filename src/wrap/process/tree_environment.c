#include "wrap/process/tree_environment.h"

#include "base/bytes.h"
#include "base/hash_table.h"
#include "base/raw_syscalls.h"
#include "config.h"
#include "wrap/core/environment.h"
#include "wrap/core/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define VARIABLE "RONDO_TREE"

uint64_t machine_boot_id(void)
{
    char text[256] = "";
    if (raw_read_text("/proc/sys/kernel/random/boot_id", text, sizeof text) == 0)
        (void)gethostname(text, sizeof text - 1);
    return hash_bytes(text, strlen(text), 0);
}

/* Processes can share a tree only if this hash is equal: they share memory, a pid namespace and a version of Rondo. */
static uint64_t compatibility_hash(void)
{
    static uint64_t known;
    struct stat pids = {0};
    if (known == 0) {
        raw_stat(AT_FDCWD, "/proc/self/ns/pid", &pids);
        known = hash_bytes(RONDO_VERSION, sizeof RONDO_VERSION, hash_pair(machine_boot_id(), pids.st_ino));
    }
    return known;
}

static uint64_t destination(void)
{
    const char *output = settings.values[SETTING_OUTPUT];
    return output == NULL ? 0 : hash_bytes(output, strlen(output), 0);
}

void tree_environment_write(const struct tree_environment *env, char entry[TREE_ENVIRONMENT_ROOM])
{
    const struct lineage *lineage = &env->lineage;
    int length =
        snprintf(entry, TREE_ENVIRONMENT_ROOM, VARIABLE "=%s@%" PRIx64 "@%" PRIx64 "@%" PRIx64 "@%" PRIx64 "@%" PRIx64,
                 env->is_run ? "run" : "", lineage->workflow, lineage->parent_run, lineage->parent_process,
                 env->parent_calls, env->announces);
    if (env->trace[0] == '\0')
        return;
    (void)snprintf(entry + length, TREE_ENVIRONMENT_ROOM - (size_t)length,
                   ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64
                   ",%zx,%s%s",
                   compatibility_hash(), destination(), env->job, env->parent_mark, env->notice, env->pid, env->process,
                   env->stretch, strlen(env->trace), env->trace, env->spool);
}

/* Reads numbers that each follow the separator. Returns the place after the last, or NULL if some are missing. */
static const char *read_numbers(const char *at, char separator, uint64_t *const *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        if (at == NULL || *at != separator)
            return NULL;
        *numbers[i] = strtoull(at + 1, &end, 16);
        at = end;
    }
    return at;
}

void tree_environment_read(struct tree_environment *env)
{
    const char *value = environment_get(environ, VARIABLE);
    uint64_t where = 0, output = 0, length = 0;
    uint64_t *const lineage[] = {&env->lineage.workflow, &env->lineage.parent_run, &env->lineage.parent_process,
                                 &env->parent_calls, &env->announces};
    uint64_t *const numbers[] = {&where,        &output,       &env->job, &env->parent_mark, &env->notice, &env->pid,
                                 &env->process, &env->stretch, &length};
    value = value != NULL ? value : "";
    env->is_run = strncmp(value, "run", strlen("run")) == 0;
    read_numbers(value + strcspn(value, "@,"), '@', lineage, COUNT_OF(lineage));
    const char *at = read_numbers(strchr(value, ','), ',', numbers, COUNT_OF(numbers));
    if (at == NULL || *at != ',' || (output != destination() && destination() != 0) || length >= PATH_MAX ||
        length > strlen(++at)) {
        env->job = 0;
        return;
    }
    memcpy(env->trace, at, length);
    (void)snprintf(env->spool, sizeof env->spool, "%s", at + length);
    env->job = where == compatibility_hash() ? env->job : 0;
}
