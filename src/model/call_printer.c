/* Prints a call as one line, in the style of strace or as JSON. */
#include "model/call_printer.h"

#include "format/constants.h"
#include "model/stored_form.h"

const char *const STATUS_MEMBER_NAMES[STATUS_MEMBERS] = {"source", "tag", "bytes"};

#define AS_STRING(name) #name,
static const char *const REQUEST_NAMES[] = {REQUEST_CONSTANTS(AS_STRING)};
/* A copy of the kind "request", which saves looking that up for every completion in an array. */
static const struct kind REQUEST = {"request", CODING_HANDLE, 1, REQUEST_NAMES, COUNT_OF(REQUEST_NAMES), "req"};

static void put_separator(struct printer *printer, bool *any)
{
    if (*any)
        put_bytes(printer, ", ", printer->json ? 1 : 2);
    *any = true;
}

static void put_key(struct printer *printer, struct slice key, bool *any)
{
    put_separator(printer, any);
    if (printer->json)
        put_char(printer, '"');
    put_bytes(printer, key.data, key.size);
    if (printer->json)
        put_char(printer, '"');
    put_char(printer, printer->json ? ':' : '=');
}

static bool is_as_posted(const int64_t *status)
{
    return status[0] == STATUS_AS_POSTED && status[1] == STATUS_AS_POSTED && status[2] == STATUS_AS_POSTED;
}

static void put_status_members(struct printer *printer, const int64_t *status, bool any)
{
    for (size_t i = 0; i < STATUS_MEMBERS; i++) {
        if (status[i] == STATUS_AS_POSTED)
            continue;
        bool cancelled = i == STATUS_MEMBERS - 1 && status[i] == STATUS_CANCELLED;
        put_key(printer, slice_of_string(cancelled ? "cancelled" : STATUS_MEMBER_NAMES[i]), &any);
        if (cancelled)
            put_text(printer, "true");
        else
            put_signed(printer, status[i]);
    }
}

static void put_completion(struct printer *printer, const int64_t *item)
{
    bool braces = printer->json || !is_as_posted(item + 1);
    if (braces)
        put_text(printer, printer->json ? "{\"request\":" : "{");
    put_value(printer, &REQUEST, item[0]);
    put_status_members(printer, item + 1, true);
    if (braces)
        put_char(printer, '}');
}

static void put_item(struct printer *printer, const struct kind *kind, const int64_t *item)
{
    if (kind->coding == CODING_COMPLETION) {
        put_completion(printer, item);
    } else if (kind->coding == CODING_STATUS) {
        put_char(printer, '{');
        put_status_members(printer, item, false);
        put_char(printer, '}');
    } else {
        put_value(printer, kind, *item);
    }
}

static void put_array(struct printer *printer, const struct kind *kind, const rondo_arg *arg)
{
    bool any = false;
    put_char(printer, '[');
    for (size_t i = 0; i < (size_t)arg->value; i++) {
        put_separator(printer, &any);
        put_item(printer, kind, arg->items + i * kind->columns);
    }
    put_char(printer, ']');
}

static void put_arg(struct printer *printer, const struct kind *kind, bool is_array, const rondo_arg *arg)
{
    if (is_array && arg->value < 0)
        put_text(printer, "null");
    else if (kind->coding == CODING_TEXT || kind->coding == CODING_PATH)
        put_string(printer, arg->text);
    else if (is_array)
        put_array(printer, kind, arg);
    else if (kind->coding == CODING_STATUS || kind->coding == CODING_COMPLETION)
        put_item(printer, kind, arg->items);
    else
        put_value(printer, kind, arg->value);

    if (kind->coding == CODING_OPEN_FILE && !printer->json && arg->text != NULL && arg->text[0] != '\0') {
        put_char(printer, '<');
        put_escaped(printer, slice_of_string(arg->text));
        put_char(printer, '>');
    }
}

static bool is_payload(const struct param_layout *param, const rondo_arg *arg)
{
    return param->kind->coding == CODING_NAMED && arg->value == 0 && strcmp(param->kind->name, "buffer") == 0;
}

void put_args(struct printer *printer, const rondo_call *call)
{
    const struct layout *layout = stored_layout(call->function);
    bool any = false;
    for (size_t i = 0; i < layout->param_count; i++) {
        const struct param_layout *param = &layout->params[i];
        if (!param->is_derived && !is_payload(param, &call->args[i])) {
            put_key(printer, param->name, &any);
            put_arg(printer, param->kind, param->is_array, &call->args[i]);
        } else if (call->args[i].value == 1 && slice_equal(param->name, slice_of_string("ignored"))) {
            put_separator(printer, &any);
            put_text(printer, printer->json ? "\"status_ignored\":true" : "MPI_STATUS_IGNORE");
        }
    }
}

static bool has_errno(const rondo_call *call)
{
    return call->failed && call->function->errno_param >= 0;
}

void put_param(struct printer *printer, const rondo_call *call, int index)
{
    const struct param_layout *param = &stored_layout(call->function)->params[index];
    put_arg(printer, param->kind, param->is_array, &call->args[index]);
}

void put_result(struct printer *printer, const rondo_call *call)
{
    int result = call->function->result_param;
    if (has_errno(call) && (result < 0 || stored_layout(call->function)->params[result].kind->coding != CODING_ITEMS))
        put_text(printer, "-1");
    else if (result < 0)
        put_char(printer, '0');
    else
        put_param(printer, call, result);
}

/* Returns whether a derived parameter belongs under "notes", because no other JSON key shows it. */
static bool is_note(const rondo_param *param)
{
    static const char *const NOTES[] = {"alignment",    "filesystem", "block_size", "stripe_size",
                                        "stripe_count", "hints",      "position"};
    for (size_t i = 0; param->is_derived && i < COUNT_OF(NOTES); i++)
        if (param->name[0] == NOTES[i][0] && strcmp(param->name, NOTES[i]) == 0)
            return true;
    return false;
}

bool may_be_shown(const rondo_param *param)
{
    return is_note(param) || strcmp(param->name, "ignored") == 0;
}

static bool is_shown_note(const rondo_call *call, size_t index)
{
    const rondo_param *param = &call->function->params[index];
    int64_t value = call->args[index].value;
    return is_note(param) && (param->is_array ? value > 0 : value != 0 || strcmp(param->kind, "seek") == 0);
}

void put_json_notes(struct printer *printer, const rondo_call *call, const char *opening)
{
    bool any = false;
    for (size_t i = 0; i < call->function->param_count; i++) {
        if (!is_shown_note(call, i))
            continue;
        put_text(printer, any ? "" : opening);
        put_key(printer, stored_layout(call->function)->params[i].name, &any);
        put_param(printer, call, (int)i);
    }
    put_text(printer, any ? "}" : "");
}

static void put_json_transfer(struct printer *printer, const rondo_call *call)
{
    if (call->file != NULL) {
        put_text(printer, ",\"offset\":");
        if (call->offset < 0)
            put_text(printer, "null");
        else
            put_signed(printer, call->offset);
    }
    put_text(printer, ",\"bytes\":");
    put_signed(printer, call->bytes);
}

static void put_json_call(struct printer *printer, const rondo_call *call)
{
    put_text(printer, "{\"rank\":");
    put_signed(printer, call->rank);
    put_text(printer, ",\"thread\":");
    put_signed(printer, call->thread);
    put_text(printer, ",\"depth\":");
    put_signed(printer, call->depth);
    put_text(printer, ",\"layer\":\"");
    put_text(printer, call->function->layer);
    put_text(printer, "\",\"call\":\"");
    put_text(printer, call->function->name);
    put_text(printer, "\",\"args\":{");
    put_args(printer, call);
    put_text(printer, "},\"result\":");
    if (call->function->is_unfinished)
        put_text(printer, "null,\"unfinished\":true");
    else
        put_result(printer, call);
    if (has_errno(call)) {
        put_text(printer, ",\"errno\":");
        put_param(printer, call, call->function->errno_param);
    }
    if (call->file != NULL) {
        put_text(printer, ",\"file\":");
        put_string(printer, call->file);
    }
    if (call->function->moves_data)
        put_json_transfer(printer, call);
    put_json_notes(printer, call, ",\"notes\":{");
    if (call->is_timed)
        put_formatted(printer, ",\"start\":%.9f,\"seconds\":%.9f", call->start, call->seconds);
    if (call->process != NULL && !call->process->stands_for_ranks) {
        put_text(printer, ",\"program\":");
        put_string(printer, call->process->program);
    }
    put_char(printer, '}');
}

/* Returns whether a receive got fewer bytes than it had room for. Neither its result nor its status shows that. */
static bool is_short_receive(const rondo_call *call)
{
    if (call->failed || strcmp(call->function->role, "receive") != 0 ||
        layout_find(stored_layout(call->function), CODING_STATUS) < 0)
        return false;
    int shortfall = layout_find(stored_layout(call->function), CODING_SHORT);
    return shortfall >= 0 && call->args[shortfall].value != 0;
}

static void put_text_call(struct printer *printer, const rondo_call *call)
{
    put_char(printer, '[');
    put_signed(printer, call->rank);
    if (call->thread != 0) {
        put_char(printer, '.');
        put_signed(printer, call->thread);
    }
    put_text(printer, "] ");
    for (int i = 0; i < call->depth; i++)
        put_text(printer, "  ");
    put_text(printer, call->function->name);
    put_char(printer, '(');
    put_args(printer, call);
    put_text(printer, call->function->is_unfinished ? "...) unfinished" : ") = ");
    if (!call->function->is_unfinished)
        put_result(printer, call);
    if (has_errno(call)) {
        put_char(printer, ' ');
        put_param(printer, call, call->function->errno_param);
    }
    if (is_short_receive(call)) {
        put_text(printer, " <received ");
        put_signed(printer, call->bytes);
        put_text(printer, " bytes>");
    }
    if (call->is_timed)
        put_formatted(printer, " <at %.7f for %.7f>", call->start, call->seconds);
}

void rondo_print_call(FILE *out, const rondo_call *call, rondo_style style)
{
    struct printer printer;
    printer_start(&printer, out, style == RONDO_JSON);
    if (printer.json)
        put_json_call(&printer, call);
    else
        put_text_call(&printer, call);
    printer_flush(&printer);
}

void rondo_print_arg(FILE *out, const rondo_param *param, const rondo_arg *arg, rondo_style style)
{
    struct printer printer;
    printer_start(&printer, out, style == RONDO_JSON);
    const struct kind *kind = kind_named(slice_of_string(param->kind));
    if (kind == NULL)
        put_signed(&printer, arg->value);
    else
        put_arg(&printer, kind, param->is_array, arg);
    printer_flush(&printer);
}

void rondo_print_string(FILE *out, const char *text, rondo_style style)
{
    struct printer printer;
    printer_start(&printer, out, style == RONDO_JSON);
    put_string(&printer, text);
    printer_flush(&printer);
}
