/* Opens a trace and checks that its entities fit together, so that views and cursors can trust them. */
#include "format/reader/open_trace.h"

#include "base/raw_syscalls.h"
#include "base/utf8.h"
#include "compress/loop_folding.h"
#include "compress/name_patterns.h"
#include "compress/unfinished_calls.h"
#include "format/load_file.h"
#include "format/lossy_rounding.h"
#include "format/mount_table.h"
#include "format/reader/unseen_io.h"
#include "format/reader_limits.h"
#include "format/spool/spool_search.h"
#include "format/trace_shares.h"

#include <stdlib.h>

static void require(rondo_trace *trace, bool holds)
{
    if (!holds)
        arena_fail_damaged(&trace->arena);
}

static const char *string_of(rondo_trace *trace, struct slice text)
{
    return arena_string(&trace->arena, text.data, text.size);
}

static int derived_param(const struct layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->param_count; i++)
        if (layout->params[i].is_derived && slice_equals_string(layout->params[i].name, name))
            return (int)i;
    return -1;
}

static void add_function(rondo_trace *trace, size_t entity)
{
    struct function *function = &trace->functions[trace->function_count];
    const struct layout *layout = &function->layout;
    if (!layout_parse(trace->calls.entities[entity].bytes, &function->layout))
        arena_fail(&trace->arena, "the trace has a kind of parameter that only a newer Rondo reads; upgrade Rondo");
    for (size_t i = 0; i < layout->param_count; i++) {
        const struct param_layout *param = &layout->params[i];
        enum coding coding = param->kind->coding;
        function->plain |= (uint32_t)(!param->is_array && param->kind->columns == 1 && coding != CODING_PATH) << i;
        function->resolved |= (uint32_t)(coding == CODING_PEER || coding == CODING_SEEK || param->kind->columns == 0)
                              << i;
        function->compound |=
            (uint32_t)(!(function->plain >> i & 1) && param->kind->columns > 0 && coding != CODING_OFFSET) << i;
        require(trace, coding != CODING_OFFSET || layout_find(layout, CODING_OFFSET) == (int)i);
        bool compound = coding == CODING_STATUS || coding == CODING_COMPLETION;
        function->params[i] = (rondo_param){string_of(trace, param->name), param->kind->name,
                                            compound ? param->kind->columns : 1, param->is_array, param->is_derived};
    }
    function->amount = layout_find(layout, CODING_AMOUNT);
    function->unit = layout_find(layout, CODING_UNIT);
    function->shortfall = layout_find(layout, CODING_SHORT);
    function->place = layout_find(layout, CODING_PLACE);
    function->offset = layout_find(layout, CODING_OFFSET);
    function->file = layout_find(layout, CODING_OPEN_FILE);
    require(trace, function->place >= 0 || layout_find(layout, CODING_PEER) < 0);
    require(trace, function->file >= 0 || (function->offset < 0 && layout_find(layout, CODING_SEEK) < 0));
    function->public = (rondo_function){.name = string_of(trace, layout->name),
                                        .layer = string_of(trace, layout->layer),
                                        .role = string_of(trace, layout->role),
                                        .index = trace->function_count,
                                        .param_count = layout->param_count,
                                        .params = function->params,
                                        .result_param = derived_param(layout, "return"),
                                        .errno_param = derived_param(layout, "errno"),
                                        .moves_data = function->amount >= 0,
                                        .is_unfinished = slice_equals_string(layout->role, UNFINISHED_ROLE)};
    int failure = function->public.errno_param >= 0 ? function->public.errno_param : function->public.result_param;
    function->failure = failure >= 0 && (function->plain >> failure & 1) ? failure : -1;
    const int summed[] = {function->amount, function->unit, function->shortfall, function->public.result_param,
                          function->public.errno_param};
    for (size_t i = 0; i < COUNT_OF(summed); i++)
        function->summed |= summed[i] < 0 ? 0 : 1U << summed[i];
    trace->function_index[entity] = (uint32_t)trace->function_count++;
}

static enum entity_type type_of(const rondo_trace *trace, size_t entity)
{
    return trace->calls.entities[entity].type;
}

static void check_token(rondo_trace *trace, size_t index)
{
    const struct entity *token = &trace->calls.entities[index];
    require(trace, token->bytes.size >= 1 && token->ref_count >= TOKEN_NAMES &&
                       type_of(trace, token->refs[TOKEN_FUNCTION]) == ENTITY_FUNCTION &&
                       type_of(trace, token->refs[TOKEN_SITE]) == ENTITY_SITE);
    trace->function_index[index] = trace->function_index[token->refs[TOKEN_FUNCTION]];
    const struct layout *layout = &token_function(trace, index)->layout;
    require(trace, token->field_count == layout->column_count && token->ref_count == TOKEN_NAMES + layout->name_count);
    for (size_t r = TOKEN_NAMES; r < token->ref_count; r++)
        require(trace, type_of(trace, token->refs[r]) == ENTITY_NAME);
}

static void check_loop(rondo_trace *trace, size_t index, uint8_t *heights)
{
    const struct entity *loop = &trace->calls.entities[index];
    require(trace, loop->type == ENTITY_ROOT ? loop->field_count == 1
                                             : loop->ref_count > 0 && loop->field_count == loop->ref_count);
    for (size_t r = 0; r < loop->ref_count; r++) {
        require(trace, type_of(trace, loop->refs[r]) == ENTITY_TOKEN || type_of(trace, loop->refs[r]) == ENTITY_BODY);
        heights[index] = (uint8_t)larger(heights[index], heights[loop->refs[r]] + 1U);
    }
    limit_check(&trace->arena, heights[index] - (loop->type == ENTITY_ROOT && heights[index] > 0), FOLD_DEEPEST,
                "loops within each other");
}

static void check_site(rondo_trace *trace, const struct entity *site)
{
    limit_check(&trace->arena, site->ref_count, MOST_FRAMES, "frames in a call site");
    for (size_t r = 0; r < site->ref_count; r++)
        require(trace, type_of(trace, site->refs[r]) == ENTITY_MODULE);
}

static void check_links(rondo_trace *trace, const struct field *field, enum entity_type type, bool needed)
{
    require(trace, field->variant_count > 0 || !needed);
    for (size_t v = 0; v < field->variant_count; v++)
        require(trace, field->variants[v].link == 0 ? !needed : type_of(trace, field->variants[v].link - 1) == type);
}

static void check_entities(rondo_trace *trace)
{
    const struct calls_section *part = &trace->calls;
    size_t functions = 0;
    for (size_t e = 0; e < part->entity_count; e++)
        functions += type_of(trace, e) == ENTITY_FUNCTION;
    trace->functions = ARENA_NEW(&trace->arena, struct function, functions);
    trace->function_index = ARENA_NEW(&trace->arena, uint32_t, part->entity_count);
    uint8_t *heights = ARENA_NEW(&trace->arena, uint8_t, part->entity_count);
    for (size_t e = 0; e < part->entity_count; e++) {
        const struct entity *entity = &part->entities[e];
        limit_check(&trace->arena, entity->bytes.size, LONGEST_TEXT, "bytes in a name");
        if (entity->type == ENTITY_FUNCTION) {
            add_function(trace, e);
        } else if (entity->type == ENTITY_NAME) {
            require(trace, name_column_count(entity->bytes) == entity->field_count);
        } else if (entity->type == ENTITY_SITE) {
            check_site(trace, entity);
        } else if (entity->type == ENTITY_TOKEN) {
            check_token(trace, e);
        } else if (entity->type == ENTITY_BODY || entity->type == ENTITY_ROOT) {
            check_loop(trace, e, heights);
        } else if (entity->type == ENTITY_STREAMS) {
            require(trace, trace->streams == NULL);
            trace->streams = entity;
        }
    }
    if (trace->streams == NULL)
        arena_fail_damaged(&trace->arena);
    check_links(trace, &trace->streams->fields[STREAM_ROOT], ENTITY_ROOT, true);
    check_links(trace, &trace->streams->fields[STREAM_HOST], ENTITY_NAME, false);
    check_links(trace, &trace->streams->fields[STREAM_STOP], ENTITY_TOKEN, false);
    check_links(trace, &trace->streams->fields[STREAM_STOP_BENEATH], ENTITY_TOKEN, false);
}

static void describe_times(rondo_trace *trace)
{
    const struct timing *timing = &trace->timing;
    rondo_slow_call *slow = ARENA_NEW(&trace->arena, rondo_slow_call, timing->slow_count);
    for (size_t i = 0; i < timing->slow_count; i++) {
        const struct slow_call *call = &timing->slow[i];
        require(trace, type_of(trace, call->token) == ENTITY_TOKEN);
        slow[i] = (rondo_slow_call){token_function(trace, call->token)->public.name, (int64_t)call->rank,
                                    call->start / 1e9, call->duration / 1e9};
    }
    trace->info.timed = timing->group_count > 0;
    trace->info.slow_call_count = timing->slow_count;
    trace->info.slow_calls = slow;
    trace->info.most_io_rank = (int64_t)timing->io.most.rank;
    trace->info.least_io_rank = (int64_t)timing->io.least.rank;
    trace->info.most_io_seconds = timing->io.most.time / 1e9;
    trace->info.least_io_seconds = timing->io.least.time / 1e9;
}

static bool load(rondo_trace *trace, struct trace_share share, struct arena *spare)
{
    jmp_buf jump;
    spare->escape = &jump;
    if (!ARENA_TRY(&trace->arena, jump))
        return false;
    trace->arena.limit = memory_limit(MEMORY_FOR_TRACE, share.file_size);
    spare->limit = memory_limit(MEMORY_FOR_STREAM, share.file_size);
    struct trace_file file = container_decode_part(&trace->arena, share.common, share.file_size);
    trace_join_tails(trace, &file, spare);
    trace_add_own_part(trace, share.own);
    check_entities(trace);
    trace_describe_sites(trace);
    trace->job = file.job;
    require(trace, file.job.ranks > 0 && file.job.ranks <= trace->first_tail && file.ranks <= trace->calls.streams);
    trace->lacks_tail = file.lacks_tail;
    trace->has_damaged_tail = file.has_damaged_tail;
    bool is_partial = !file.job.finished || file.lacks_tail || trace_has_stops(trace);
    trace->info = (rondo_info){.format_version = file.version,
                               .ranks = (int64_t)file.ranks,
                               .calls = trace->calls.calls,
                               .lost_calls = trace->calls.lost,
                               .skipped_calls = trace->calls.skipped,
                               .bytes_total = share.file_size,
                               .bytes_calls = file.calls_bytes,
                               .bytes_timing = file.timing_bytes,
                               .command = file.job.command,
                               .user = file.job.user,
                               .job_id = file.job.id,
                               .tracer_version = file.job.tracer_version,
                               .start_time = (int64_t)file.job.start,
                               .seconds = (double)file.job.length / 1e9,
                               .has_exact_times = trace->exact != NULL,
                               .is_process_tree = file.job.is_tree,
                               .lossy_percent = (double)file.job.lossy * 100 / LOSSY_WHOLE,
                               .ranks_disagree = file.job.ranks_disagree,
                               .is_partial = is_partial,
                               .is_filtered = file.job.is_filtered,
                               .lacks_mpi_calls = file.job.lacks_mpi_calls,
                               .uid = (int64_t)file.job.uid - 1,
                               .has_late_calls = trace->first_tail < trace->calls.streams,
                               .copy_time = (int64_t)file.job.copy_time,
                               .workflow = file.job.lineage.workflow};
    trace_describe_processes(trace, &file.process_tables, spare);
    trace_describe_unseen(trace);
    trace->info.complete = !is_partial && trace->calls.lost == 0 && trace->info.unseen_count == 0;
    trace->info.mounts = mounts_parse(&trace->arena, file.job.mounts, &trace->info.mount_count);
    describe_times(trace);
    return true;
}

static rondo_trace *open_share(struct trace_share share, const char *path, rondo_error *error)
{
    rondo_trace *trace = calloc(1, sizeof *trace);
    struct arena spare = {0};
    bool loaded =
        trace != NULL && arena_open(&trace->arena, false) && arena_open(&spare, false) && load(trace, share, &spare);
    arena_close(&spare);
    if (loaded)
        return trace;
    const char *cause = trace != NULL && trace->arena.error != NULL ? trace->arena.error : spare.error;
    load_set_error(error, path, cause != NULL ? cause : ARENA_NO_MEMORY);
    rondo_close(trace);
    return NULL;
}

rondo_trace *trace_open_share(struct trace_share share, rondo_error *error)
{
    return open_share(share, "", error);
}

static rondo_trace *open_bytes(struct slice bytes, const char *path, rondo_error *error)
{
    return open_share((struct trace_share){bytes, .file_size = bytes.size}, path, error);
}

rondo_trace *rondo_open_memory(const void *data, size_t size, rondo_error *error)
{
    return open_bytes((struct slice){data, size}, "", error);
}

static rondo_trace *open_file(const char *path, rondo_error *error)
{
    struct blob file = load_file(path, error);
    rondo_trace *trace = file.data == NULL ? NULL : open_bytes(blob_slice(file), path, error);
    blob_free(file);
    return trace;
}

/* Helpers such as Python's resource tracker end a moment after the job, and only then add their calls. */
rondo_trace *rondo_open(const char *path, rondo_error *error)
{
    enum { MOST_PAUSES = 100, PAUSE_MICROSECONDS = 10000 };
    rondo_trace *trace = open_file(path, error);
    struct stat status;
    if (trace == NULL || !trace->lacks_tail || trace->has_damaged_tail || raw_stat(AT_FDCWD, path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return trace;
    for (int pause = 0; pause < MOST_PAUSES && spool_has_running_job(path, trace->job.run); pause++)
        raw_usleep(PAUSE_MICROSECONDS);
    rondo_close(trace);
    return open_file(path, error);
}

void rondo_close(rondo_trace *trace)
{
    if (trace != NULL)
        arena_close(&trace->arena);
    free(trace);
}

const rondo_info *rondo_trace_info(const rondo_trace *trace)
{
    return &trace->info;
}

size_t rondo_function_count(const rondo_trace *trace)
{
    return trace->function_count;
}

const rondo_function *rondo_function_at(const rondo_trace *trace, size_t index)
{
    return index < trace->function_count ? &trace->functions[index].public : NULL;
}

bool rondo_warning(const rondo_trace *trace, const char *path, rondo_error *warning)
{
    /* The trace of an earlier run is easily taken for that of the job that just died. */
    bool is_stale = spool_has_newer_job(path, trace->job.run, trace->job.start);
    int length =
        snprintf(warning->message, sizeof warning->message, "%s%s",
                 trace->has_damaged_tail ? "a late section of the trace is damaged, and its calls are left out" : "",
                 trace->has_damaged_tail && is_stale ? "; " : "");
    if (is_stale)
        (void)snprintf(warning->message + length, sizeof warning->message - (size_t)length,
                       "this trace is of an earlier run: a later job has died or is still running; see 'rondo recover "
                       "%.700s" SPOOL_SUFFIX " -o TRACE'",
                       path);
    utf8_sanitize(warning->message);
    return warning->message[0] != '\0';
}
