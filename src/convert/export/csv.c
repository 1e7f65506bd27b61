/* Exports a trace as CSV, with one row for each call. */
#include "analyze/source/source_lines.h"
#include "convert/export/call_rows.h"
#include "convert/export/export.h"
#include "convert/export/nested_spans.h"
#include "model/events/regions.h"

/* Prints a comma and a cell, which is empty for NULL. A spreadsheet runs a cell as a formula if it starts with a
 * character such as '='. An apostrophe prevents that. */
static void put_cell(struct printer *printer, const char *text)
{
    put_char(printer, ',');
    if (text == NULL || text[0] == '\0')
        return;
    size_t plain = strcspn(text, "\",;\t\r\n");
    bool is_quoted = text[plain] != '\0';
    if (is_quoted)
        put_char(printer, '"');
    if (strchr("=+-@\t\r", text[0]) != NULL)
        put_char(printer, '\'');
    put_bytes(printer, text, plain);
    for (const char *at = text + plain; *at != '\0'; at++)
        put_bytes(printer, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    if (is_quoted)
        put_char(printer, '"');
}

static const char *error_of(const rondo_call *call)
{
    if (!call->failed)
        return "";
    int cause = cause_param(call->function);
    const char *name = cause < 0 ? NULL : rondo_constant_name(&call->function->params[cause], call->args[cause].value);
    return name != NULL ? name : "failed";
}

static void compose_fixed(struct text_output *output, const rondo_call *call, struct slice fixed[2])
{
    struct printer *printer = &output->printer;
    put_char(printer, ',');
    put_signed(printer, call->depth);
    put_cell(printer, call->function->layer);
    put_cell(printer, call->function->name);
    put_char(printer, ',');
    fixed[0] = printer_take_copy(printer, &output->analysis->lasting);
    put_cell(printer, source_lines_locate(output->analysis, call->site)->text);
    fixed[1] = printer_take_copy(printer, &output->analysis->lasting);
}

static void compose(void *context, const rondo_event *event, struct slice fixed[2], struct call_texts *texts)
{
    const rondo_call *call = event->call;
    struct text_output *output = context;
    struct printer *printer = &output->printer;
    if (fixed[0].size == 0)
        compose_fixed(output, call, fixed);
    put_signed(printer, call->rank);
    put_char(printer, ',');
    put_signed(printer, call->thread);
    put_slice(printer, fixed[0]);
    texts->head = output_keep_printed(output);

    put_char(printer, ',');
    if (output->analysis->info->timed)
        put_char(printer, event->is_estimate ? '1' : '0');
    put_cell(printer, call->file);
    put_cell(printer, event->dataset);
    texts->middle = output_keep_printed(output);

    put_char(printer, ',');
    put_text(printer, error_of(call));
    put_cell(printer, texts->key.region);
    put_slice(printer, fixed[1]);
    if (output->analysis->info->is_process_tree)
        put_cell(printer, call->process != NULL ? call->process->program : NULL);
    put_char(printer, '\n');
    texts->tail = output_keep_printed(output);
}

ALWAYS_INLINE char *store_if_known(char *at, int64_t value)
{
    *at++ = ',';
    return value < 0 ? at : store_unsigned(at, (uint64_t)value);
}

ALWAYS_INLINE char *store_row(char *at, const struct call_row *row, bool is_timed)
{
    at = store_kept(at, row->texts->head);
    if (is_timed)
        at = store_fixed_point(at, (uint64_t)row->start, 9);
    *at++ = ',';
    if (is_timed)
        at = store_fixed_point(at, (uint64_t)row->duration, 9);
    at = store_kept(at, row->texts->middle);
    at = store_if_known(at, row->offset);
    at = store_if_known(at, row->bytes);
    at = store_if_known(at, row->peer);
    *at++ = ',';
    if (row->texts->has_result)
        at = store_decimal(at, row->result);
    return store_kept(at, row->texts->tail);
}

static char *format_timed(char *at, const void *row)
{
    return store_row(at, row, true);
}

static char *format_untimed(char *at, const void *row)
{
    return store_row(at, row, false);
}

static void add_rank(struct call_rows *rows, int64_t rank)
{
    struct analysis *analysis = rows->output->analysis;
    struct events *events = events_open(analysis, rank, NEEDS_STARTS | NEEDS_PEERS);
    struct regions regions = {.path.arena = &analysis->arena};
    const char *region = NULL;
    for (const rondo_event *event; (event = events_step(events)) != NULL;) {
        if (regions_follow(&regions, facts_of(analysis, event->call), event->call))
            region = regions.count > 0 || regions.level != 0 ? regions_path(&regions) : NULL;
        if (analysis_admits(analysis, event->call))
            call_rows_add(rows, event, region, whole_nanoseconds(event->start), whole_nanoseconds(event->seconds));
    }
}

static void add_rows(struct text_output *output)
{
    struct call_rows rows = {output, compose, output,
                             .format = output->analysis->info->timed ? format_timed : format_untimed};
    call_rows_open(&rows);
    put_text(&output->printer, "rank,thread,depth,layer,call,start,seconds,estimated,file,dataset,offset,bytes,peer,"
                               "result,error,region,site");
    put_text(&output->printer, output->analysis->info->is_process_tree ? ",program\n" : "\n");
    output_add_printed(output);
    for (int64_t rank = -1; analysis_next_rank(output->analysis, &rank);)
        add_rank(&rows, rank);
}

void export_csv(struct analysis *analysis, FILE *out)
{
    output_write(analysis, out, add_rows, NULL);
}
