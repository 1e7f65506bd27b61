/* One row for each call. */
#include "analyze/source/source_lines.h"
#include "convert/export/export.h"
#include "convert/export/nested_spans.h"
#include "convert/export/output_buffer.h"
#include "model/events/regions.h"

/* What the rows of one token have in common. */
struct cells {
    struct slice call, site;
    struct escaped file, dataset;
};

struct sheet {
    struct analysis *analysis;
    struct page *page;
    struct cells *cells; /* by token */
    struct buffer region;
};

/* A spreadsheet takes a cell for a formula by its first character, unless that is an apostrophe. */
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

static __attribute__((noinline)) void fill_cells(struct sheet *sheet, struct cells *cells, const rondo_call *call)
{
    struct buffer names = {.arena = &sheet->analysis->lasting}, site = names;
    write_bytes(&names, ",", 1);
    escape_cell(&names, call->function->layer);
    write_bytes(&names, ",", 1);
    escape_cell(&names, call->function->name);
    write_bytes(&names, ",", 1);
    write_bytes(&site, ",", 1);
    escape_cell(&site, lines_locate(sheet->analysis, call->site)->text);
    write_bytes(&site, "\n", 1);
    cells->call = buffer_slice(&names);
    cells->site = buffer_slice(&site);
}

ALWAYS_INLINE void put_known(struct page *page, bool is_known, int64_t value)
{
    page_say(page, ",");
    if (is_known)
        page_integer(page, value);
}

static void put_times(struct page *page, const rondo_event *event)
{
    if (!page->analysis->info->timed) {
        page_say(page, ",,,");
        return;
    }
    page_number(page, whole_nanoseconds(event->start), 9, 0);
    page_say(page, ",");
    page_number(page, whole_nanoseconds(event->seconds), 9, 0);
    page_say(page, event->is_estimate ? ",1," : ",0,");
}

static void put_outcome(struct page *page, const rondo_call *call)
{
    const rondo_function *function = call->function;
    int cause = function->errno_param >= 0 ? function->errno_param : function->result_param;
    put_known(page, function->result_param >= 0, value_or(call, function->result_param, 0));
    page_say(page, ",");
    if (LIKELY(!call->failed))
        return;
    const char *name = rondo_constant_name(&function->params[cause], call->args[cause].value);
    page_say(page, name != NULL ? name : "failed");
}

static void put_row(struct sheet *sheet, const rondo_event *event)
{
    const rondo_call *call = event->call;
    struct page *page = sheet->page;
    struct cells *cells = &sheet->cells[call->token];
    if (UNLIKELY(cells->call.size == 0))
        fill_cells(sheet, cells, call);
    page_integer(page, call->rank);
    put_known(page, true, call->thread);
    put_known(page, true, call->depth);
    page_put(page, cells->call);
    put_times(page, event);
    if (call->file != NULL)
        page_put_escaped(page, &cells->file, call->file, escape_cell);
    page_say(page, ",");
    if (event->dataset != NULL)
        page_put_escaped(page, &cells->dataset, event->dataset, escape_cell);
    put_known(page, call->offset >= 0, call->offset);
    put_known(page, call->function->moves_data, (int64_t)event->bytes);
    put_known(page, event->peer >= 0, event->peer);
    put_outcome(page, call);
    page_put(page, buffer_slice(&sheet->region));
    page_put(page, cells->site);
}

void export_csv(struct analysis *analysis, FILE *out)
{
    struct sheet sheet = {analysis,
                          page_open(analysis, out),
                          ARENA_NEW(&analysis->lasting, struct cells, rondo_index_count(analysis->trace)),
                          {.arena = &analysis->lasting}};
    write_bytes(&sheet.region, ",", 1);
    page_say(sheet.page, "rank,thread,depth,layer,call,start,seconds,estimated,file,dataset,offset,bytes,peer,result,"
                         "error,region,site\n");
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);) {
        struct events *events = events_open(analysis, rank, NEEDS_ALL);
        struct regions regions = {.path.arena = &analysis->arena};
        for (const rondo_event *event; (event = events_step(events)) != NULL;) {
            if (regions_follow(&regions, facts_of(analysis, event->call), event->call)) {
                sheet.region.size = 0;
                write_bytes(&sheet.region, ",", 1);
                escape_cell(&sheet.region, regions.count > 0 || regions.level != 0 ? regions_path(&regions) : "");
            }
            if (analysis_admits(analysis, event->call))
                put_row(&sheet, event);
        }
    }
    page_flush(sheet.page);
}
