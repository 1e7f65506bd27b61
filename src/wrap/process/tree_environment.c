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

uint64_t lineage_boot(void)
{
    char text[256] = "";
    if (system_read_text("/proc/sys/kernel/random/boot_id", text, sizeof text) == 0)
        (void)gethostname(text, sizeof text - 1);
    return hash_bytes(text, strlen(text), 0);
}

/* Processes can share a tree only if this hash is equal: they share memory, a pid namespace and a version of Rondo. */
static uint64_t neighbourhood(void)
{
    static uint64_t known;
    struct stat pids = {0};
    if (known == 0) {
        system_stat(AT_FDCWD, "/proc/self/ns/pid", &pids);
        known = hash_bytes(RONDO_VERSION, sizeof RONDO_VERSION, hash_pair(lineage_boot(), pids.st_ino));
    }
    return known;
}

static uint64_t destination(void)
{
    const char *output = settings.values[SETTING_OUTPUT];
    return output == NULL ? 0 : hash_bytes(output, strlen(output), 0);
}

void lineage_write(const struct lineage *lineage, char entry[LINEAGE_ROOM])
{
    if (lineage->trace[0] == '\0') {
        (void)snprintf(entry, LINEAGE_ROOM, VARIABLE "=%s", lineage->is_run ? "run" : "");
        return;
    }
    (void)snprintf(entry, LINEAGE_ROOM,
                   VARIABLE "=%s,%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64 ",%" PRIx64
                            ",%" PRIx64 ",%zx,%s%s",
                   lineage->is_run ? "run" : "", neighbourhood(), destination(), lineage->job, lineage->parent_mark,
                   lineage->notice, lineage->pid, lineage->process, lineage->stretch, strlen(lineage->trace),
                   lineage->trace, lineage->spool);
}

void lineage_read(struct lineage *lineage)
{
    const char *at = environment_get(environ, VARIABLE);
    uint64_t where = 0, output = 0, length = 0;
    uint64_t *numbers[] = {&where,           &output,       &lineage->job,     &lineage->parent_mark,
                           &lineage->notice, &lineage->pid, &lineage->process, &lineage->stretch,
                           &length};
    lineage->is_run = at != NULL && strncmp(at, "run", strlen("run")) == 0;
    for (size_t i = 0; at != NULL && (at = strchr(at, ',')) != NULL && i < COUNT_OF(numbers); i++)
        *numbers[i] = strtoull(++at, NULL, 16);
    if (at == NULL || (output != destination() && destination() != 0) || length >= PATH_MAX || length > strlen(++at)) {
        lineage->job = 0;
        return;
    }
    memcpy(lineage->trace, at, length);
    (void)snprintf(lineage->spool, sizeof lineage->spool, "%s", at + length);
    lineage->job = where == neighbourhood() ? lineage->job : 0;
}
