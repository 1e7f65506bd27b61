/* Exports a trace as CSV, with one row for each call. */
#include "analyze/source/source_lines.h"
#include "convert/export/export.h"
#include "convert/export/nested_spans.h"
#include "convert/export/text_output.h"
#include "model/events/regions.h"

/* What the rows of one token have in common. */
struct cells {
    struct slice call, site;
    struct escaped file, dataset;
};

struct csv {
    struct analysis *analysis;
    struct printer *printer;
    struct cells *cells; /* by token */
    struct buffer region;
};

/* A spreadsheet runs a cell as a formula if it starts with a character such as '='. An apostrophe prevents that. */
static void escape_cell(struct buffer *out, const char *text)
{
    bool is_formula = text[0] != '\0' && strchr("=+-@\t\r", text[0]) != NULL;
    bool is_quoted = strpbrk(text, "\",;\t\r\n") != NULL;
    write_bytes(out, "\"", is_quoted);
    write_bytes(out, "'", is_formula);
    for (const char *at = text; *at != '\0'; at++)
        write_bytes(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    write_bytes(out, "\"", is_quoted);
}

static __attribute__((noinline)) void fill_cells(struct csv *csv, struct cells *cells, const rondo_call *call)
{
    struct buffer names = {.arena = &csv->analysis->lasting}, site = names;
    write_bytes(&names, ",", 1);
    escape_cell(&names, call->function->layer);
    write_bytes(&names, ",", 1);
    escape_cell(&names, call->function->name);
    write_bytes(&names, ",", 1);
    write_bytes(&site, ",", 1);
    escape_cell(&site, source_lines_locate(csv->analysis, call->site)->text);
    write_bytes(&site, "\n", 1);
    cells->call = buffer_slice(&names);
    cells->site = buffer_slice(&site);
}

ALWAYS_INLINE void put_known(struct printer *printer, bool is_known, int64_t value)
{
    put_text(printer, ",");
    if (is_known)
        put_signed(printer, value);
}

static void put_times(struct printer *printer, bool is_timed, const rondo_event *event)
{
    if (!is_timed) {
        put_text(printer, ",,,");
        return;
    }
    put_decimal(printer, whole_nanoseconds(event->start), 9, 0);
    put_text(printer, ",");
    put_decimal(printer, whole_nanoseconds(event->seconds), 9, 0);
    put_text(printer, event->is_estimate ? ",1," : ",0,");
}

static void put_outcome(struct printer *printer, const rondo_call *call)
{
    const rondo_function *function = call->function;
    int cause = function->errno_param >= 0 ? function->errno_param : function->result_param;
    put_known(printer, function->result_param >= 0, value_or(call, function->result_param, 0));
    put_text(printer, ",");
    if (LIKELY(!call->failed))
        return;
    const char *name = rondo_constant_name(&function->params[cause], call->args[cause].value);
    put_text(printer, name != NULL ? name : "failed");
}

static void put_row(struct csv *csv, const rondo_event *event)
{
    const rondo_call *call = event->call;
    struct printer *printer = csv->printer;
    struct cells *cells = &csv->cells[call->token];
    if (UNLIKELY(cells->call.size == 0))
        fill_cells(csv, cells, call);
    put_signed(printer, call->rank);
    put_known(printer, true, call->thread);
    put_known(printer, true, call->depth);
    put_slice(printer, cells->call);
    put_times(printer, csv->analysis->info->timed, event);
    if (call->file != NULL)
        put_slice(printer, escape_cached(csv->analysis, &cells->file, call->file, escape_cell));
    put_text(printer, ",");
    if (event->dataset != NULL)
        put_slice(printer, escape_cached(csv->analysis, &cells->dataset, event->dataset, escape_cell));
    put_known(printer, call->offset >= 0, call->offset);
    put_known(printer, call->function->moves_data, (int64_t)event->bytes);
    put_known(printer, event->peer >= 0, event->peer);
    put_outcome(printer, call);
    put_slice(printer, buffer_slice(&csv->region));
    put_slice(printer, cells->site);
}

void export_csv(struct analysis *analysis, FILE *out)
{
    struct csv csv = {analysis,
                      export_printer(analysis, out),
                      ARENA_NEW(&analysis->lasting, struct cells, rondo_index_count(analysis->trace)),
                      {.arena = &analysis->lasting}};
    write_bytes(&csv.region, ",", 1);
    put_text(csv.printer, "rank,thread,depth,layer,call,start,seconds,estimated,file,dataset,offset,bytes,peer,result,"
                          "error,region,site\n");
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);) {
        struct events *events = events_open(analysis, rank, NEEDS_ALL);
        struct regions regions = {.path.arena = &analysis->arena};
        for (const rondo_event *event; (event = events_step(events)) != NULL;) {
            if (regions_follow(&regions, facts_of(analysis, event->call), event->call)) {
                csv.region.size = 0;
                write_bytes(&csv.region, ",", 1);
                escape_cell(&csv.region, regions.count > 0 || regions.level != 0 ? regions_path(&regions) : "");
            }
            if (analysis_admits(analysis, event->call))
                put_row(&csv, event);
        }
    }
    printer_flush(csv.printer);
}
