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
    if (env->trace[0] == '\0') {
        (void)snprintf(entry, TREE_ENVIRONMENT_ROOM, VARIABLE "=%s", env->is_run ? "run" : "");
        return;
    }
    (void)snprintf(entry, TREE_ENVIRONMENT_ROOM,
                   VARIABLE "=%s,%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64
                            ",%" PRIx64 ",%zx,%s%s",
                   env->is_run ? "run" : "", compatibility_hash(), destination(), env->job, env->parent_mark,
                   env->notice, env->pid, env->process, env->stretch, strlen(env->trace), env->trace, env->spool);
}

void tree_environment_read(struct tree_environment *env)
{
    const char *at = environment_get(environ, VARIABLE);
    uint64_t where = 0, output = 0, length = 0;
    uint64_t *numbers[] = {&where,        &output,       &env->job, &env->parent_mark, &env->notice, &env->pid,
                           &env->process, &env->stretch, &length};
    env->is_run = at != NULL && strncmp(at, "run", strlen("run")) == 0;
    for (size_t i = 0; at != NULL && (at = strchr(at, ',')) != NULL && i < COUNT_OF(numbers); i++)
        *numbers[i] = strtoull(++at, NULL, 16);
    if (at == NULL || (output != destination() && destination() != 0) || length >= PATH_MAX || length > strlen(++at)) {
        env->job = 0;
        return;
    }
    memcpy(env->trace, at, length);
    (void)snprintf(env->spool, sizeof env->spool, "%s", at + length);
    env->job = where == compatibility_hash() ? env->job : 0;
}
