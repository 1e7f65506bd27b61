#include "replay/prepare/path_visitor.h"

#include "format/descriptor.h"
#include "replay/call_actions.h"
#include "replay/posix/file_links.h"

struct stream_position {
    uint64_t clock, position;
};

/* A stream's id is the value of the logical clock when it started. */
static void follow_edges(rondo_cursor *cursor, struct stream_position *at)
{
    const struct stream_info *stream = order_new_stream(cursor);
    if (stream != NULL)
        *at = (struct stream_position){stream->stream_id, 0};
    for (struct edge edge; order_next_edge(cursor, at->position, &edge);)
        at->clock = larger(at->clock, (uint64_t)(edge.stream_id == EDGE_BARRIER ? edge.count
                                                 : edge.stream_id < 0           ? 0
                                                                                : edge.stream_id));
    at->position++;
}

/* Transfers in one direction on one descriptor, each of which begins where the last ended. */
struct sequence {
    bool is_open, reads;
    int64_t slot;
    uint64_t clock;
    rondo_call rest; /* one call that stands for the transfers that have not been visited yet */
    rondo_arg args[DESCRIPTOR_MOST_PARAMS];
    char path[PATH_MAX];
};

enum { SEQUENCES = 8 };

struct walk {
    struct replay *replay;
    void (*visit)(struct replay *, struct named_path, void *);
    void *context;
    struct sequence sequences[SEQUENCES];
};

static void visit_call(struct walk *walk, const rondo_call *call, uint64_t clock)
{
    struct replay *replay = walk->replay;
    replay->call = call;
    arena_reset(&replay->call_arena);
    for (size_t i = 0; i < call->function->param_count; i++) {
        const char *text = call->args[i].text;
        if (text != NULL && text[0] != '\0' && !call->function->params[i].is_array)
            walk->visit(replay, (struct named_path){links_resolve(replay, text, clock), text == call->file, clock},
                        walk->context);
    }
    links_follow_call(replay, clock);
}

static void visit_sequences(struct walk *walk, bool ends_them)
{
    for (struct sequence *sequence = walk->sequences; sequence < walk->sequences + SEQUENCES; sequence++) {
        rondo_call *rest = &sequence->rest;
        if (sequence->is_open && rest->bytes > 0) {
            visit_call(walk, rest, sequence->clock);
            rest->offset += rest->bytes;
            rest->bytes = 0;
        }
        sequence->is_open &= !ends_them;
    }
}

static void begin_sequence(struct sequence *sequence, const rondo_call *call, const struct function_plan *planned,
                           uint64_t clock)
{
    size_t length = strlen(call->file);
    sequence->is_open = length < sizeof sequence->path;
    if (!sequence->is_open)
        return;
    sequence->reads = planned->reads;
    sequence->slot = call->args[planned->transfer_fd].value;
    sequence->clock = clock;
    sequence->rest = *call;
    sequence->rest.file = memcpy(sequence->path, call->file, length + 1);
    sequence->rest.args = memset(sequence->args, 0, call->function->param_count * sizeof *call->args);
    sequence->args[planned->transfer_fd] = (rondo_arg){.value = sequence->slot, .text = sequence->path};
    sequence->rest.offset = call->offset + call->bytes;
    sequence->rest.bytes = 0;
}

/* Joins a transfer to its sequence if it can. Programs make millions of small transfers, and a visit costs several
 * times as much as such a call did. */
static void take_transfer(struct walk *walk, const rondo_call *call, const struct function_plan *planned,
                          uint64_t clock)
{
    int64_t slot = call->args[planned->transfer_fd].value;
    struct sequence *sequence = &walk->sequences[((uint64_t)slot * 2 + planned->reads) % SEQUENCES];
    rondo_call *rest = &sequence->rest;
    if (sequence->is_open && call->offset == rest->offset + rest->bytes && slot == sequence->slot &&
        planned->reads == sequence->reads && clock == sequence->clock && call->stream == rest->stream &&
        call->depth == rest->depth && strcmp(call->file, sequence->path) == 0) {
        rest->bytes += call->bytes;
        return;
    }
    visit_sequences(walk, false);
    visit_call(walk, call, clock);
    begin_sequence(sequence, call, planned, clock);
}

static bool has_extent(const rondo_call *call)
{
    return !call->failed && call->offset >= 0 && call->bytes > 0 && call->bytes <= INT64_MAX - call->offset;
}

void for_each_path(struct replay *replay, void (*visit)(struct replay *, struct named_path, void *), void *context)
{
    bool is_tree = rondo_trace_info(replay->trace)->is_process_tree;
    rondo_cursor *cursor = replay_open_cursor(replay, is_tree ? NULL : layer_name(LAYER_MPI));
    struct stream_position at = {0, 0};
    struct walk walk = {replay, visit, context, {{0}}};
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;) {
        const struct function_plan *planned = plan_of_call(replay, call);
        if (is_tree)
            follow_edges(cursor, &at);
        /* HDF5's and PnetCDF's names are not paths, and their bytes show again in the calls beneath them. */
        if (call->file == NULL || layer_is_library(planned->layer))
            continue;
        if (planned->transfer_fd >= 0 && has_extent(call)) {
            take_transfer(&walk, call, planned, at.clock);
        } else {
            visit_sequences(&walk, true);
            visit_call(&walk, call, at.clock);
        }
    }
    visit_sequences(&walk, true);
    replay->call = NULL;
    replay_close_cursor(replay, cursor);
}
