#include "wrap/spool/late_calls.h"

#include "base/raw_syscalls.h"
#include "wrap/core/tracer.h"
#include "wrap/process/shared_state.h"
#include "wrap/spool/trace_append.h"

#include <inttypes.h>
#include <stdio.h>

/* A process without a spool uses a state of its own, as if it were alone on its node. */
static struct live_state *state_of(const struct live_spool *live)
{
    static struct live_state alone;
    static long owner;
    if (live->membership != NULL)
        return live->state;
    if (owner != tracer.pid)
        memset(&alone, 0, sizeof alone);
    owner = tracer.pid;
    return &alone;
}

void late_open(const struct live_spool *live, const struct output *output)
{
    struct live_state *state = state_of(live);
    shared_state_lock(&state->lock);
    if (!state->head.is_written) {
        state->output = *output;
        live_rename_trace(live, output->path);
        state->head.is_written = true;
    }
    shared_state_unlock(&state->lock);
}

const struct output *late_trace(const struct live_spool *live)
{
    struct live_state *state = state_of(live);
    return state->head.is_written ? &state->output : NULL;
}

void late_announce(const struct live_spool *live)
{
    struct live_state *state = state_of(live);
    if (!state->head.is_written)
        return;
    shared_state_lock_patiently(&state->lock);
    if (!state->is_announced) {
        struct blob notice = container_encode_mark(MARK_LATE);
        state->is_announced =
            notice.data != NULL && trace_append(&state->output, (struct appended_sections){.first = notice});
        blob_free(notice);
    }
    shared_state_unlock(&state->lock);
}

/* state->lock must be held. */
static bool add(struct live_state *state, struct appended_sections sections, bool is_last)
{
    sections.last = is_last && state->is_announced ? container_encode_mark(MARK_DONE) : NO_BLOB;
    bool is_added = trace_append(&state->output, sections);
    state->is_announced &= !is_added || sections.last.data == NULL;
    blob_free(sections.last);
    return is_added;
}

bool late_add(const struct live_spool *live, struct blob section, bool is_last)
{
    struct live_state *state = state_of(live);
    shared_state_lock_patiently(&state->lock);
    bool is_added = section.data != NULL && add(state, (struct appended_sections){.first = section}, is_last);
    shared_state_unlock(&state->lock);
    blob_free(section);
    return is_added;
}

static bool write_late_file(const struct live_spool *live, struct blob section)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%016" PRIx64 ".%" PRIu64 ".late", live->path, live->state->head.job.run,
                   live->state->late_files++);
    int fd = live_create_file(path, section.size);
    if (fd >= 0 && !raw_write_all(fd, section.data, section.size)) {
        raw_close_and_unlink(fd, path);
        return false;
    }
    return fd >= 0 && raw_close(fd) == 0;
}

bool late_keep(const struct live_spool *live, struct blob section)
{
    if (section.data == NULL || live->membership == NULL)
        return late_add(live, section, true);
    shared_state_lock_patiently(&live->state->lock);
    bool is_kept = write_late_file(live, section);
    shared_state_unlock(&live->state->lock);
    if (!is_kept)
        return late_add(live, section, false);
    blob_free(section);
    return true;
}

static void remove_late_file(const char *path, enum spool_entry entry, uint64_t parent, void *unused)
{
    (void)parent, (void)unused;
    if (entry == ENTRY_LATE)
        raw_unlink(path, 0);
}

void late_flush(const struct live_spool *live)
{
    struct live_state *state = state_of(live);
    if (live->membership == NULL || state->ranks > 0)
        return;
    shared_state_lock_patiently(&state->lock);
    bool is_last = spool_count(live->path, ENTRY_JOURNAL) == 0;
    if (spool_count(live->path, ENTRY_LATE) > 0 || (is_last && state->is_announced)) {
        if (add(state, (struct appended_sections){.spool = live->path}, is_last))
            spool_walk(live->path, (struct spool_walk){remove_late_file, NULL});
        else
            warn_of_fault("cannot add the calls after MPI_Finalize to %.300s: %s; 'rondo recover %.300s" SPOOL_SUFFIX
                          " -o TRACE' has them",
                          state->output.path,
                          errno == ESTALE ? "another file has replaced the trace" : tracer_error_text(errno),
                          state->output.path);
    }
    shared_state_unlock(&state->lock);
}
