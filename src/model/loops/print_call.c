/* Prints the call of an entry from its cells. Leaves out values that only say that nothing unusual happened. */
#include "compress/name_patterns.h"
#include "format/edited_array.h"
#include "model/loops/listing.h"

static const struct notation NUMBER = {.type = AS_NUMBER};

/* Plain numbers share one notation, so that a count and a length can share a letter. */
static struct notation notation_of(const struct kind *kind)
{
    if (kind->coding == CODING_COMPLETION)
        kind = kind_named(slice_of_string("request"));
    if (kind->constant_count == 0 && kind->coding != CODING_OCTAL && kind->coding != CODING_OPEN_FILE)
        return NUMBER;
    return (struct notation){.type = AS_KIND, .kind = kind};
}

static void put_peer(struct listing *listing, const struct param_layout *param, const struct argument *argument)
{
    int form = best_peer_form(listing->loops, listing->group, argument);
    put_cell(listing, &argument->cells[form],
             (struct notation){AS_PEER, param->kind, form, argument->outside_world, true});
}

static void put_offset(struct listing *listing, const struct cell *cells)
{
    if (!cell_is(listing->loops, &cells[OFFSET_FOLLOWS], 0))
        put_text(&listing->printer, cells[OFFSET_VALUE].member_count == 0 ? "next" : "next or ");
    if (cells[OFFSET_VALUE].member_count > 0)
        put_cell(listing, &cells[OFFSET_VALUE], NUMBER);
}

static void put_name_number(struct listing *listing, const struct cell *cells)
{
    struct printer *printer = &listing->printer;
    int64_t padding = cell_padding(listing->loops, &cells[1]), value;
    if (padding <= NAME_DIGITS && cell_is_constant(listing->loops, &cells[0], &value)) {
        put_formatted(printer, "%0*lld", padding < 0 ? 0 : (int)padding, (long long)value);
        return;
    }
    put_char(printer, '{');
    put_cell(listing, &cells[0], (struct notation){.type = AS_NUMBER, .tight = true});
    if (padding > 0)
        put_text(printer, padding == PADDING_MIXED ? ":0?" : ":0");
    if (padding > 0 && padding != PADDING_MIXED)
        put_signed(printer, padding);
    put_char(printer, '}');
}

static void put_name_letters(struct listing *listing, const struct cell *cell)
{
    int64_t value;
    bool constant = cell_is_constant(listing->loops, cell, &value);
    put_text(&listing->printer, constant ? "" : "{");
    put_cell(listing, cell, (struct notation){.type = AS_LETTERS});
    put_text(&listing->printer, constant ? "" : "}");
}

/* Also moves `cells` past those of the directory. A path that ends in a slash is kept. */
static struct slice without_directory(struct slice pattern, const struct cell **cells)
{
    size_t start = 0;
    for (size_t at = 0, skipped = 0; at + 1 < pattern.size; at++) {
        if (pattern.data[at] == NAME_MARK) {
            skipped += pattern.data[++at] == NAME_NUMBER ? 2 : 1;
        } else if (pattern.data[at] == '/') {
            start = at + 1;
            *cells += skipped;
            skipped = 0;
        }
    }
    return (struct slice){pattern.data + start, pattern.size - start};
}

static void put_name(struct listing *listing, struct slice pattern, const struct cell *cells)
{
    put_char(&listing->printer, '"');
    if (is_brief(listing))
        pattern = without_directory(pattern, &cells);
    for (const uint8_t *at = pattern.data, *end = at + pattern.size; at < end;) {
        const uint8_t *mark = memchr(at, NAME_MARK, (size_t)(end - at));
        put_escaped(&listing->printer, (struct slice){at, (size_t)((mark == NULL ? end : mark) - at)});
        if (mark == NULL)
            break;
        (mark[1] == NAME_NUMBER ? put_name_number : put_name_letters)(listing, cells);
        cells += mark[1] == NAME_NUMBER ? 2 : 1;
        at = mark + 2;
    }
    put_char(&listing->printer, '"');
}

static bool is_as_posted(const struct listing *listing, const struct cell *status)
{
    for (size_t i = 0; i < STATUS_MEMBERS; i++)
        if (!cell_is(listing->loops, &status[i], STATUS_AS_POSTED))
            return false;
    return true;
}

static void put_status_members(struct listing *listing, const struct cell *status, bool any)
{
    for (size_t i = 0; i < STATUS_MEMBERS; i++) {
        if (cell_is(listing->loops, &status[i], STATUS_AS_POSTED))
            continue;
        put_text(&listing->printer, any ? ", " : "");
        any = true;
        if (i == STATUS_MEMBERS - 1 && cell_is(listing->loops, &status[i], STATUS_CANCELLED)) {
            put_text(&listing->printer, "cancelled=true");
            continue;
        }
        put_text(&listing->printer, STATUS_MEMBER_NAMES[i]);
        put_char(&listing->printer, '=');
        put_cell(listing, &status[i], NUMBER);
    }
}

static void put_item(struct listing *listing, const struct kind *kind, const struct cell *cells)
{
    bool is_at_index = kind->coding == CODING_COMPLETION && cell_is(listing->loops, cells, COMPLETED_AT_INDEX);
    bool hides_slot = kind->coding == CODING_COMPLETION && (is_at_index || !listing->options->shows_requests);
    bool is_status = kind->coding == CODING_STATUS || hides_slot;
    cells += hides_slot;
    bool braces = is_status || (kind->coding == CODING_COMPLETION && !is_as_posted(listing, cells + 1));
    put_text(&listing->printer, braces ? "{" : "");
    if (!is_status)
        put_cell(listing, cells, notation_of(kind));
    if (braces)
        put_status_members(listing, is_status ? cells : cells + 1, !is_status);
    put_text(&listing->printer, braces ? "}" : "");
}

static bool has_neat_formula(struct listing *listing, const struct cell *cell)
{
    struct alternatives alternatives = cell_alternatives(listing->loops, listing->group, cell);
    const struct formula *formula = &alternatives.items[0].formula;
    return alternatives.count == 1 && formula->type != FORMULA_BOUNDED && formula->type != FORMULA_UNKNOWN &&
           formula->table_size == 0;
}

static void put_array(struct listing *listing, const struct kind *kind, const struct cell *cells)
{
    struct printer *printer = &listing->printer;
    const struct cell *all = &cells[ARRAY_ITEMS];
    int64_t length = 0;
    bool fixed = cell_is_constant(listing->loops, &cells[ARRAY_LENGTH], &length);
    if (all->member_count == 0) {
        put_text(printer, fixed && length < 0 ? "null" : "[]");
        return;
    }
    put_char(printer, '[');
    if (fixed && all[kind->columns].member_count == all->member_count &&
        (length <= SHORT_ARRAY / 2 || !has_neat_formula(listing, all))) {
        for (size_t item = 1; item <= (size_t)length; item++) {
            put_text(printer, item > 1 ? ", " : "");
            put_item(listing, kind, all + item * kind->columns);
        }
    } else {
        put_item(listing, kind, all);
        put_text(printer, " for e < ");
        put_cell(listing, &cells[ARRAY_LENGTH], NUMBER);
    }
    put_char(printer, ']');
}

static void put_argument(struct listing *listing, const struct entry *entry, const struct param_layout *param,
                         size_t index)
{
    const struct cell *cells = entry->arguments[index].cells;
    enum coding coding = param->kind->coding;
    struct slice pattern = {NULL, 0};
    if (param_takes_name(param))
        pattern = listing->loops->trace->calls.entities[token_name(listing->loops, entry->entity, index)].bytes;
    if (pattern.size > 0 || coding == CODING_PATH)
        put_name(listing, pattern, &cells[FILE_COLUMNS]);
    else if (coding == CODING_TEXT)
        put_cell(listing, cells, (struct notation){.type = AS_STRING});
    else if (param->is_edited)
        put_text(&listing->printer, "pending");
    else if (param->is_array)
        put_array(listing, param->kind, cells);
    else if (coding == CODING_PEER)
        put_peer(listing, param, &entry->arguments[index]);
    else if (coding == CODING_OFFSET)
        put_offset(listing, cells);
    else
        put_item(listing, param->kind, cells);
}

static bool is_kind(const struct param_layout *param, const char *name)
{
    return strcmp(param->kind->name, name) == 0;
}

/* Whether a parameter says nothing about how much moves, or from where to where. */
static bool is_detail(const struct param_layout *param)
{
    return is_kind(param, "tag") || is_kind(param, "comm") || is_kind(param, "info") || is_kind(param, "mode") ||
           param->kind->coding == CODING_COMPLETION || param->kind->coding == CODING_STATUS;
}

static bool is_worth_showing(const struct listing *listing, const struct param_layout *param, const struct cell *cells)
{
    if (param->is_derived || param->kind->columns == 0 || (is_brief(listing) && is_detail(param)) ||
        (is_kind(param, "request") && !listing->options->shows_requests))
        return false;
    if (param->kind->coding == CODING_COMPLETION) {
        const struct cell *item = param->is_array ? &cells[ARRAY_ITEMS] : cells;
        return item->member_count > 0 && !is_as_posted(listing, item + 1);
    }
    if (param->kind->coding == CODING_STATUS)
        return !is_as_posted(listing, cells);
    return !is_kind(param, "buffer") || !cell_is(listing->loops, cells, 0);
}

static void put_outcome(struct listing *listing, const struct entry *entry, const struct function *function)
{
    const struct loops *loops = listing->loops;
    const struct argument *arguments = entry->arguments;
    int failure = failure_param(function), offset = function->offset;
    if (offset >= 0 && function->params[offset].is_derived &&
        !cell_is(loops, &arguments[offset].cells[OFFSET_VALUE], -1)) {
        put_text(&listing->printer, " at ");
        put_offset(listing, arguments[offset].cells);
    }
    int64_t error = 0;
    bool always_fails = failure >= 0 && cell_is_constant(loops, arguments[failure].cells, &error) && error != 0;
    if (function->shortfall >= 0 && !always_fails && !cell_is(loops, arguments[function->shortfall].cells, 0)) {
        put_text(&listing->printer, " short by ");
        put_cell(listing, arguments[function->shortfall].cells, NUMBER);
    }
    if (failure >= 0 && !cell_is(loops, arguments[failure].cells, 0)) {
        put_text(&listing->printer, " error ");
        put_cell(listing, arguments[failure].cells, notation_of(function->layout.params[failure].kind));
    }
}

/* The count of a derived datatype does not tell how much a call moves. */
static void put_size(struct listing *listing, const struct entry *entry, const struct function *function)
{
    enum { LARGEST_BASIC_TYPE = 16 };
    int64_t amount, unit = entry->type_size;
    if (unit <= LARGEST_BASIC_TYPE || function->amount < 0 || entry->arguments[function->amount].cells == NULL ||
        !cell_is_constant(listing->loops, entry->arguments[function->amount].cells, &amount))
        return;
    put_formatted(&listing->printer, " of %.0f B", (double)amount * (double)unit);
}

void put_call(struct listing *listing, const struct entry *entry)
{
    struct printer *printer = &listing->printer;
    const struct function *function = token_function(listing->loops->trace, entry->entity);
    const char *separator = "";
    put_text(printer, function->public.name);
    put_char(printer, '(');
    for (size_t i = 0; i < function->layout.param_count; i++) {
        const struct param_layout *param = &function->layout.params[i];
        if (!is_worth_showing(listing, param, entry->arguments[i].cells))
            continue;
        put_text(printer, separator);
        separator = ", ";
        if (!param_takes_name(param)) {
            put_bytes(printer, param->name.data, param->name.size);
            put_char(printer, '=');
        }
        put_argument(listing, entry, param, i);
    }
    put_text(printer, function->public.is_unfinished ? "...) unfinished" : ")");
    if (is_brief(listing))
        put_size(listing, entry, function);
    put_outcome(listing, entry, function);
}
