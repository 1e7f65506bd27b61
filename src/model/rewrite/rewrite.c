#include "format/reader_limits.h"
#include "model/rewrite/rewrite_state.h"

static const char NEEDS_EACH_CALL[] = "this needs a visit to each call";

void rewrite_give_up(struct rewrite *rewrite)
{
    arena_fail(&rewrite->lasting, NEEDS_EACH_CALL);
}

static void release(void *data)
{
    struct rewrite *rewrite = data;
    stream_close(&rewrite->recorder);
    view_close(&rewrite->view);
    arena_close(&rewrite->spare);
    arena_close(&rewrite->lasting);
}

static void draft_class(struct rewrite *rewrite, struct stream_class *class)
{
    const struct timing *timing = &rewrite->trace->timing;
    struct class_symbols symbols = class_select(rewrite, class);
    class_draft_calls(rewrite, &symbols);
    class_code_series(rewrite, &symbols);
    const struct group *group = view_group(&rewrite->view);
    bool is_emptied = class->calls == 0 && !rewrite->is_whole;
    class->group = group == NULL || is_emptied ? timing->group_count : (size_t)(group - timing->groups);
    rewrite->lacks_mpi_calls |= !class->is_admitted && !rewrite->trace->info.is_process_tree;
    /* Exact times are stored for each call, and each depends on the call before. */
    if (rewrite->trace->exact != NULL && !(class->is_admitted && class->keeps_all))
        rewrite_give_up(rewrite);
}

/* A build id would tell which program it is. */
static struct slice renamed_module(struct rewrite *rewrite, struct slice bytes)
{
    const char *path = arena_string(&rewrite->view.arena, bytes.data, bytes.size);
    path = rewrite->renaming->path(rewrite->renaming->context, path);
    return (struct slice){arena_copy(&rewrite->lasting, path, strlen(path) + 1), strlen(path) + 1};
}

static struct calls_section finish_calls(struct rewrite *rewrite)
{
    const struct calls_section *old = &rewrite->trace->calls;
    struct calls_section calls = {rewrite->streams,
                                  0,
                                  old->lost,
                                  old->skipped,
                                  rewrite->drafts.count,
                                  ARENA_NEW(&rewrite->lasting, struct entity, rewrite->drafts.count)};
    for (size_t c = 0; c < rewrite->class_count; c++)
        calls.calls += rewrite->classes[c].calls * rewrite->classes[c].size;
    for (size_t e = 0; e < calls.entity_count; e++) {
        struct draft *draft = draft_at(rewrite, e);
        if (draft->entity.type == ENTITY_NAME) {
            draft_finish_name(rewrite, draft);
            file_means_keep(rewrite, draft);
        } else if (draft->entity.type == ENTITY_MODULE && rewrite->renaming != NULL) {
            draft->entity.bytes = renamed_module(rewrite, draft->entity.bytes);
        } else {
            draft_finish_fields(rewrite, draft);
        }
        calls.entities[e] = draft->entity;
    }
    return calls;
}

static struct slice copy_exact_times(struct rewrite *rewrite)
{
    struct buffer records = {.arena = &rewrite->lasting};
    for (size_t s = 0; rewrite->trace->exact != NULL && s < rewrite->streams; s++) {
        write_slice(&records, rewrite->trace->exact[rewrite->order[s]].gaps);
        write_slice(&records, rewrite->trace->exact[rewrite->order[s]].durations);
    }
    return buffer_slice(&records);
}

static size_t size_of_calls(struct rewrite *rewrite, const struct calls_section *calls)
{
    struct buffer bytes = {.arena = &rewrite->spare};
    calls_section_write(calls, false, &bytes);
    return bytes.size;
}

static bool try_rewrite(struct rewrite *rewrite, struct rewritten *result)
{
    jmp_buf jump;
    rewrite->lasting.escape = rewrite->spare.escape = &jump;
    if (!VIEW_TRY(&rewrite->view, jump))
        return false;
    rewrite->numbers = ARENA_NEW(&rewrite->lasting, uint32_t, rewrite->trace->calls.entity_count);
    rewrite->is_dropped = ARENA_NEW(&rewrite->lasting, bool, rewrite->trace->calls.entity_count);
    classes_find(rewrite);
    for (size_t c = 0; c < rewrite->class_count; c++)
        draft_class(rewrite, &rewrite->classes[c]);
    result->contents.calls = finish_calls(rewrite);
    result->contents.timing = rewrite_timing(rewrite, size_of_calls(rewrite, &result->contents.calls));
    result->contents.exact = copy_exact_times(rewrite);
    result->lacks_mpi_calls = rewrite->lacks_mpi_calls;
    return true;
}

bool rewrite_trace(struct analysis *analysis, const struct renaming *renaming, struct rewritten *result)
{
    const rondo_trace *trace = analysis->trace;
    struct rewrite *rewrite = ARENA_NEW(&analysis->lasting, struct rewrite, 1);
    *rewrite = (struct rewrite){analysis, renaming, trace, .is_whole = filter_admits_all(analysis->filter),
                                .streams = trace->calls.streams};
    analysis_defer(analysis, release, rewrite);
    if (!view_open(&rewrite->view, trace, NULL) || !arena_open(&rewrite->lasting, false) ||
        !arena_open(&rewrite->spare, false))
        analysis_fail(analysis, "%s", ARENA_NO_MEMORY);
    rewrite->lasting.limit = rewrite->spare.limit = memory_limit(MEMORY_FOR_STREAM, trace->info.bytes_total);
    if (try_rewrite(rewrite, result))
        return true;
    const char *cause = rewrite->lasting.error != NULL ? rewrite->lasting.error
                        : rewrite->spare.error != NULL ? rewrite->spare.error
                                                       : view_error(&rewrite->view);
    /* A visit to each call holds only one stream at a time, so it may succeed where this reaches a limit. */
    if (cause != NEEDS_EACH_CALL && cause != ARENA_AT_LIMIT)
        analysis_fail(analysis, "%s", cause);
    release(rewrite);
    return false;
}
