#include "read_every_way.h"

#include "format/reader/open_trace.h"
#include "fuzz.h"
#include "model/loops/listing_options.h"
#include "model/stream_order.h"
#include "model/visit/visitor.h"
#include "rondo/model.h"

enum { MOST_CALLS = 300, MOST_CALLS_PACED = 20000, MOST_EDGES = 8, MOST_ITEMS_SHOWN = 2000, MOST_STREAMS_LISTED = 64 };

static ssize_t check_output(void *unused, const char *data, size_t size)
{
    (void)unused;
    for (size_t i = 0; i < size; i++)
        REQUIRE(data[i] == '\n' || ((uint8_t)data[i] >= ' ' && data[i] != 0x7f));
    return (ssize_t)size;
}

static double calls_in_totals;

static void show_total(const rondo_total *total, void *out)
{
    calls_in_totals += (double)total->count;
    fprintf(out, "%s %s %s", total->function->name, total->function->layer, total->function->role);
    REQUIRE(total->seconds >= 0);
}

static void show_batch(const rondo_batch *batch, void *out)
{
    fputs(batch->call->function->name, out);
    rondo_print_string(out, batch->call->file == NULL ? "" : batch->call->file, RONDO_TEXT);
    REQUIRE(batch->seconds >= 0);
}

/* Parameters that never repeat give a batch for each call. */
static void show_batches(const rondo_trace *trace, rondo_cursor *cursor, int64_t rank, FILE *out)
{
    uint32_t *alike = calloc(rondo_function_count(trace) + 1, sizeof *alike);
    REQUIRE(alike != NULL);
    for (size_t i = 0; i < rondo_function_count(trace) && calls_in_totals < MOST_CALLS; i++)
        alike[i] = rank == 0 ? 0x55555 : 0xaaaab;
    if (calls_in_totals < MOST_CALLS_PACED)
        rondo_cursor_batches(cursor, rank, alike, show_batch, out);
    free(alike);
}

static void show_stop(const rondo_stop *stop, void *out)
{
    fprintf(out, "%s %s", stop->call == NULL ? "" : stop->call, stop->beneath == NULL ? "" : stop->beneath);
    rondo_print_string(out, stop->module == NULL ? "" : stop->module, RONDO_TEXT);
}

static void show_stream(const struct stream_info *facts, void *out)
{
    fprintf(out, "%d", facts->thread);
}

static bool is_huge(const rondo_call *call)
{
    for (size_t i = 0; i < call->function->param_count; i++)
        if (call->function->params[i].is_array && call->args[i].value > MOST_ITEMS_SHOWN)
            return true;
    return false;
}

static void show_calls(rondo_cursor *cursor, int64_t rank, int most, FILE *out)
{
    uint64_t position = 0;
    rondo_cursor_seek(cursor, rank);
    const char *host = rondo_cursor_host(cursor);
    rondo_print_string(out, host == NULL ? "" : host, RONDO_JSON);
    for (const rondo_call *call; most-- > 0 && (call = rondo_cursor_next(cursor)) != NULL && !is_huge(call);) {
        struct edge edge;
        position = order_new_stream(cursor) != NULL ? 0 : position + 1;
        for (int edges = 0; edges < MOST_EDGES && order_next_edge(cursor, position, &edge);)
            edges++;
        rondo_print_call(out, call, most % 2 == 0 ? RONDO_TEXT : RONDO_JSON);
        REQUIRE(rondo_cursor_seconds(cursor) >= 0);
        /* The first delay of a stream walks all of it. */
        if (calls_in_totals < MOST_CALLS_PACED)
            REQUIRE((rank == 0 ? rondo_cursor_draw_delay(cursor, 1) : rondo_cursor_start(cursor)) >= 0);
    }
}

static void show_rank(const rondo_trace *trace, int64_t rank, FILE *out)
{
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    REQUIRE(cursor != NULL);
    calls_in_totals = 0;
    if (!rondo_cursor_totals(cursor, rank, show_total, out))
        calls_in_totals = MOST_CALLS_PACED;
    show_batches(trace, cursor, rank, out);
    rondo_cursor_stops(cursor, rank, show_stop, out);
    order_visit_streams(cursor, rank, show_stream, out);
    rondo_cursor_skip_layer(cursor, rank == 0 ? NULL : "posix");
    show_calls(cursor, rank, rank == 0 ? MOST_CALLS : MOST_CALLS / 10, out);
    rondo_cursor_close(cursor);
}

static void show_nodes(rondo_model *model, const rondo_node *node, int *budget, FILE *out)
{
    static const uint64_t ITERATIONS[RONDO_LEVELS];
    for (; node != NULL && --*budget > 0; node = node->next) {
        rondo_point point = {rondo_rank_set_next(node->ranks, -1), ITERATIONS, 0, 0};
        REQUIRE(rondo_rank_set_has(node->ranks, point.rank));
        for (size_t i = 0; node->function != NULL && i < node->function->param_count; i++) {
            const rondo_value *values[] = {rondo_node_trips(model, node), rondo_node_param(model, node, i),
                                           rondo_node_item(model, node, i, 0),
                                           rondo_node_path_number(model, node, i, 0)};
            int64_t result;
            for (size_t v = 0; v < COUNT_OF(values); v++)
                if (values[v] != NULL && rondo_value_at(values[v], &point, &result))
                    fprintf(out, "%lld", (long long)result);
            const char *text = rondo_node_text_at(model, node, i, &point);
            if (text != NULL || (text = rondo_node_pattern(model, node, i)) != NULL)
                rondo_print_string(out, text, RONDO_TEXT);
        }
        show_nodes(model, node->children, budget, out);
    }
}

static void show_model(const rondo_trace *trace, FILE *out)
{
    rondo_model *model = rondo_model_open(trace, NULL);
    int budget = MOST_CALLS;
    for (const rondo_group *group; model != NULL && budget > 0 && (group = rondo_model_next_group(model)) != NULL;)
        show_nodes(model, group->nodes, &budget, out);
    rondo_model_close(model);
}

static void show_processes(const rondo_trace *trace, FILE *out)
{
    for (size_t i = 0; i < smaller(rondo_process_count(trace), (size_t)MOST_CALLS); i++) {
        const rondo_process *process = rondo_process_at(trace, i);
        size_t depth = 0;
        for (const rondo_process *above = process->parent; above != NULL; above = above->parent)
            REQUIRE(depth++ < rondo_process_count(trace));
        REQUIRE(process->rank >= -1 && process->rank < trace->info.ranks && process->seconds >= 0);
        REQUIRE(process->next == NULL || process->next->previous == process);
        rondo_print_string(out, process->program, RONDO_TEXT);
        rondo_print_string(out, process->command, RONDO_JSON);
    }
}

struct last_offset {
    uint64_t logged;
    int64_t offset;
};

static bool follow_offset(struct visit *visit, struct like_calls *calls, void *data)
{
    struct last_offset *last = data;
    visit_watch(visit, &last->logged, &last->offset, 1);
    calls->notes[0] = visit_compare(visit, calls->call->offset, last->offset);
    last->offset = calls->call->offset;
    return true;
}

static void check_span(struct time_span span, void *unused)
{
    (void)unused;
    REQUIRE(!(span.share < 0 || span.share > 1));
}

static void use_closed_forms(const struct like_calls *calls, void *unused)
{
    int64_t least, greatest;
    like_calls_offsets(calls, &least, &greatest);
    like_calls_visit_spans(calls, like_calls_end(calls) / 16, check_span, unused);
    REQUIRE(like_calls_aligned(calls, 6) <= like_calls_total(calls) || calls->ranks.count > 1);
}

static void run_pass(const rondo_trace *trace)
{
    uint32_t *params = calloc(trace->function_count + 1, sizeof *params);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    struct visit *visit = visit_open(cursor, (struct visit_options){.most_walked = MOST_CALLS_PACED});
    REQUIRE(params != NULL && cursor != NULL && visit != NULL);
    for (size_t i = 0; i < trace->function_count; i++)
        params[i] = i % 4 == 3 ? RONDO_LEAVE_OUT : param_bit(trace->functions[i].offset) | 1;
    struct pass pass = {{params, .has_starts = true, FILES_OF_ROUNDS},
                        .follow = follow_offset,
                        .add = use_closed_forms,
                        .context = &(struct last_offset){0}};
    REQUIRE(visit_ranks(visit, &pass, NULL, NULL) || rondo_cursor_error(cursor) != NULL);
    visit_close(visit);
    rondo_cursor_close(cursor);
    free(params);
}

void read_every_way(struct slice file)
{
    rondo_error error = {""};
    FILE *out = fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_output});
    rondo_trace *trace = rondo_open_memory(file.data, file.size, &error);
    REQUIRE(out != NULL && (trace != NULL || error.message[0] != '\0'));
    if (trace != NULL && trace->calls.streams - (uint64_t)trace->info.ranks < MOST_STREAMS_LISTED) {
        show_processes(trace, out);
        show_rank(trace, 0, out);
        show_rank(trace, trace->info.ranks - 1, out);
    }
    if (trace != NULL && trace->calls.streams <= MOST_STREAMS_LISTED) {
        rondo_print_loops(out, trace, NULL, &error);
        show_model(trace, out);
        run_pass(trace);
        print_outline(out, trace, &(struct listing_options){0}, &error);
    }
    fputs(error.message, out);
    rondo_close(trace);
    fclose(out);
}
