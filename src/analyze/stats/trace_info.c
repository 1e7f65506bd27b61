#include "analyze/stats/trace_info.h"

#include "analyze/stats/process_list.h"

#include <inttypes.h>
#include <time.h>

double calls_per_byte(const rondo_info *info)
{
    return (double)info->calls / (double)info->bytes_total;
}

const char *time_text(int64_t nanoseconds, char *text, size_t size)
{
    time_t seconds = (time_t)(nanoseconds / 1000000000);
    struct tm parts;
    bool is_known = nanoseconds != 0 && gmtime_r(&seconds, &parts) != NULL;
    return is_known && strftime(text, size, "%Y-%m-%dT%H:%M:%SZ", &parts) > 0 ? text : "";
}

static json_t *slow_calls_json(const rondo_info *info)
{
    json_t *list = json_array();
    for (const rondo_slow_call *call = info->slow_calls; call < info->slow_calls + info->slow_call_count; call++)
        json_array_append_new(list, json_pack("{s:o, s:I, s:f, s:f}", "call", json_text(call->function), "rank",
                                              (json_int_t)call->rank, "start", call->start, "seconds", call->seconds));
    return list;
}

static json_t *rank_time_json(const rondo_info *info, int64_t rank, double seconds)
{
    return info->timed ? json_pack("{s:I, s:f}", "rank", (json_int_t)rank, "seconds", seconds) : json_null();
}

static json_t *job_json(const rondo_info *info)
{
    char start[64];
    json_t *object = json_pack("{s:i, s:I, s:I, s:b, s:{s:I, s:I, s:I}}", "format_version", info->format_version,
                               "ranks", (json_int_t)info->ranks, "calls", (json_int_t)info->calls, "complete",
                               info->complete, "bytes", "total", (json_int_t)info->bytes_total, "calls",
                               (json_int_t)info->bytes_calls, "timing", (json_int_t)info->bytes_timing);
    json_object_set_new(object, "calls_per_byte", json_real(calls_per_byte(info)));
    json_object_set_new(object, "lost_calls", json_integer((json_int_t)info->lost_calls));
    json_object_set_new(object, "skipped_calls", json_integer((json_int_t)info->skipped_calls));
    json_object_set_new(object, "command", json_text(info->command));
    json_object_set_new(object, "user", json_text(info->user));
    json_object_set_new(object, "uid", info->uid < 0 ? json_null() : json_integer(info->uid));
    json_object_set_new(object, "job_id", json_text(info->job_id));
    json_object_set_new(object, "tracer_version", json_text(info->tracer_version));
    json_object_set_new(object, "start", json_text(time_text(info->start_time, start, sizeof start)));
    json_object_set_new(object, "copy_time",
                        info->copy_time == 0 ? json_null()
                                             : json_text(time_text(info->copy_time, start, sizeof start)));
    json_object_set_new(object, "seconds", json_real(info->seconds));
    json_object_set_new(object, "timed", json_boolean(info->timed));
    json_object_set_new(object, "exact", json_boolean(info->has_exact_times));
    json_object_set_new(object, "process_tree", json_boolean(info->is_process_tree));
    json_object_set_new(object, "filtered", json_boolean(info->is_filtered));
    json_object_set_new(object, "lossy_percent", json_real(info->lossy_percent));
    json_object_set_new(object, "ranks_disagree", json_boolean(info->ranks_disagree));
    json_object_set_new(object, "most_io", rank_time_json(info, info->most_io_rank, info->most_io_seconds));
    json_object_set_new(object, "least_io", rank_time_json(info, info->least_io_rank, info->least_io_seconds));
    json_object_set_new(object, "slowest_calls", slow_calls_json(info));
    return object;
}

json_t *info_json(const rondo_trace *trace, rondo_error *error)
{
    json_t *object = job_json(rondo_trace_info(trace));
    uint64_t workflow = rondo_trace_info(trace)->workflow;
    json_object_set_new(object, "workflow", workflow == 0 ? json_null() : json_sprintf("%010" PRIx64, workflow));
    json_object_set_new(object, "processes", processes_json(trace));
    if (add_completeness_to_json(trace, object, error))
        return object;
    json_decref(object);
    return NULL;
}
