/* Fuzzes the import of strace logs. Form feeds split an input into several logs, as from `strace -ff`. A successful
 * import must give a valid trace that holds every call that was counted. */
#include "convert/strace/import.h"
#include "fuzz.h"

#include <limits.h>

enum { MOST_LOGS = 4 };

struct trial {
    char names[MOST_LOGS][PATH_MAX], trace[PATH_MAX];
    const char *logs[MOST_LOGS];
    size_t count;
    struct imported result;
};

static void import(struct analysis *analysis, void *data)
{
    struct trial *trial = data;
    trial->result = strace_import(analysis, trial->logs, trial->count, "/job", trial->trace);
}

static void check_trace(const struct trial *trial)
{
    rondo_error error;
    rondo_trace *trace = rondo_open(trial->trace, &error);
    REQUIRE(trace != NULL);
    rondo_cursor *cursor = rondo_cursor_open(trace, &error);
    uint64_t calls = 0;
    for (int64_t rank = 0; rondo_cursor_seek(cursor, rank); rank++) {
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL; calls++)
            REQUIRE(call->file != NULL && call->file[0] == '/' && call->bytes >= 0);
        REQUIRE(rondo_cursor_error(cursor) == NULL);
    }
    REQUIRE(calls == trial->result.calls);
    rondo_cursor_close(cursor);
    rondo_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct trial trial;
    const char *directory = getenv("TMPDIR") != NULL ? getenv("TMPDIR") : "/tmp";
    snprintf(trial.trace, PATH_MAX, "%s/%d.rondo", directory, getpid());
    for (trial.count = 0; trial.count == 0 || (size > 0 && trial.count < MOST_LOGS); trial.count++) {
        const uint8_t *end = memchr(data, '\f', size);
        size_t length = end == NULL ? size : (size_t)(end - data) + 1;
        snprintf(trial.names[trial.count], PATH_MAX, "%s/%d.%zu", directory, getpid(), trial.count + 1);
        FILE *log = fopen(trial.logs[trial.count] = trial.names[trial.count], "w");
        REQUIRE(log != NULL && fwrite(data, 1, length - (end != NULL), log) == length - (end != NULL));
        REQUIRE(fclose(log) == 0);
        data += length;
        size -= length;
    }
    rondo_error error;
    struct analysis analysis = {.error = &error};
    if (analysis_try(&analysis, import, &trial))
        check_trace(&trial);
    else
        REQUIRE(strstr(error.message, "is one that strace writes") != NULL ||
                strstr(error.message, "is empty") != NULL);
    analysis_close(&analysis);
    unlink(trial.trace);
    while (trial.count > 0)
        unlink(trial.logs[--trial.count]);
    return 0;
}
