/* What a reader should hear before it trusts a trace's file. */
#include "base/utf8.h"
#include "format/reader/open_trace.h"
#include "format/spool/spool_search.h"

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
    text_sanitize(warning->message);
    return warning->message[0] != '\0';
}
