/* Writes the events of a rank's threads to an OTF2 archive. */
#include "convert/export/export.h"

#include "config.h"

#ifdef HAVE_OTF2
#include "convert/export/nested_spans.h"
#include "convert/export/otf2_archive.h"
#include "model/call_meaning.h"
#include "model/events/regions.h"

struct peer {
    OTF2_CommRef comm;
    uint32_t rank; /* within that communicator */
};

struct late_message {
    rondo_message message;
    struct peer peer;
};

/* One thread's use of a file through one layer. */
struct usage {
    OTF2_IoHandleRef handle;
    bool is_defined;
    uint64_t opens;
};

/* A call whose Enter event has been written, with what must be written when it returns. */
struct frame {
    size_t level;
    uint64_t end, bytes;
    OTF2_RegionRef region;
    int collective;
    bool receives;
    struct peer root;
    const struct usage *transfer;
    struct usage *closed;
    struct vector late_messages;
};

struct known_function {
    bool is_known, opens, closes, is_from_root;
    int collective;
    OTF2_RegionRef region;
};

struct rank_writer {
    struct archive *archive;
    struct events *events;
    struct known_function *functions;
    struct table comms; /* by a communicator's identity: 1 + its number in the archive */
    OTF2_EvtWriter *writer;
    struct otf2_location location;
    uint64_t latest;
    struct string_table usages[LAYERS];
    size_t open, shown;
    struct frame frames[EVENT_DEPTHS];
    struct regions regions;
    OTF2_RegionRef shown_regions[MOST_REGIONS];
};

#define WRITE(out, kind, time, ...) \
    archive_check((out)->archive, OTF2_EvtWriter_##kind((out)->writer, (out)->archive->attributes, time, ##__VA_ARGS__))

/* A message on an intercommunicator or an unknown one is shown on MPI_COMM_WORLD, where both sides still agree. */
static struct peer peer_in(struct rank_writer *out, const struct comm *comm, uint64_t key, int64_t rank,
                           int64_t world_rank)
{
    struct arena *arena = &out->archive->analysis->arena;
    if (comm == NULL || comm->own < 0 || comm->is_world)
        return (struct peer){WORLD_COMM, (uint32_t)world_rank};
    /* A key that is missing or not certain may be shared with other members, which OTF2 does not allow. */
    uint64_t identity = hash_pair(key, comm->hash);
    if (table_get(arena, &out->comms, identity) == 0)
        table_put(arena, &out->comms, identity, 1 + (uint64_t)archive_comm(out->archive, comm, identity));
    return (struct peer){(OTF2_CommRef)table_get(arena, &out->comms, identity) - 1, (uint32_t)rank};
}

static void write_message(struct rank_writer *out, uint64_t time, const rondo_message *message, struct peer peer)
{
    uint32_t tag = (uint32_t)message->tag;
    uint64_t bytes = message->bytes > 0 ? (uint64_t)message->bytes : 0, request = (uint64_t)message->request;
    if (message->step == RONDO_RELEASED)
        WRITE(out, MpiIsendComplete, time, request);
    else if (message->step == RONDO_CANCELLED)
        WRITE(out, MpiRequestCancelled, time, request);
    else if (message->step == RONDO_POSTED && message->request >= 0)
        WRITE(out, MpiIrecvRequest, time, request);
    else if (message->step == RONDO_POSTED || message->peer < 0)
        return;
    else if (message->step == RONDO_SENT && message->request < 0)
        WRITE(out, MpiSend, time, peer.rank, peer.comm, tag, bytes);
    else if (message->step == RONDO_SENT)
        WRITE(out, MpiIsend, time, peer.rank, peer.comm, tag, bytes, request);
    else if (message->request < 0)
        WRITE(out, MpiRecv, time, peer.rank, peer.comm, tag, bytes);
    else
        WRITE(out, MpiIrecv, time, peer.rank, peer.comm, tag, bytes, request);
}

static void begin_messages(struct rank_writer *out, struct frame *frame, const rondo_event *event, uint64_t start)
{
    for (const rondo_message *at = event->messages; at != NULL; at = at->next) {
        const struct message *message = (const struct message *)at;
        struct peer peer = peer_in(out, message->comm, message->comm_key, message->rank, at->peer);
        if (at->step == RONDO_SENT || at->step == RONDO_POSTED)
            write_message(out, start, at, peer);
        else
            *VECTOR_PUSH(&out->archive->analysis->arena, &frame->late_messages, struct late_message) =
                (struct late_message){*at, peer};
    }
}

static void begin_collective(struct rank_writer *out, struct frame *frame, const rondo_event *event,
                             struct known_function known)
{
    const struct facts *facts = facts_of(out->archive->analysis, event->call);
    const struct comm *comm = comms_find(&out->events->handles->comms, facts, event->call);
    if (comm == NULL || comm->own < 0)
        return;
    int64_t root = value_or(event->call, facts->root, OTF2_COLLECTIVE_ROOT_NONE);
    frame->collective = known.collective;
    frame->root = peer_in(out, comm, comm->key.hash, root, root);
    frame->receives = root != comm->own && known.is_from_root;
    WRITE(out, MpiCollectiveBegin, out->latest);
}

static void begin_io(struct rank_writer *out, struct frame *frame, const rondo_event *event,
                     struct known_function known)
{
    const rondo_call *call = event->call;
    struct archive *archive = out->archive;
    enum layer layer = facts_of(archive->analysis, call)->layer;
    bool is_transfer = event->classes & (RONDO_READ | RONDO_WRITE);
    if (!is_transfer && !known.opens && !known.closes)
        return;
    struct usage *usage = ITEM_OF(string_table_add_cached(&out->usages[layer], call->file, call->token), struct usage);
    if (known.closes) {
        frame->closed = usage;
        return;
    }
    if (UNLIKELY(!usage->is_defined))
        *usage = (struct usage){archive_handle(archive, call->file, layer), true, 0};
    if (usage->opens == 0)
        WRITE(out, IoCreateHandle, out->latest, usage->handle, OTF2_IO_ACCESS_MODE_READ_WRITE,
              OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
    usage->opens += known.opens || usage->opens == 0;
    if (!is_transfer)
        return;
    frame->transfer = usage;
    if (call->offset >= 0)
        archive_check(archive,
                      OTF2_AttributeList_AddUint64(archive->attributes, OFFSET_ATTRIBUTE, (uint64_t)call->offset));
    WRITE(out, IoOperationBegin, out->latest, usage->handle,
          event->classes & RONDO_READ ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE,
          event->classes & RONDO_COLLECTIVE ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : OTF2_IO_OPERATION_FLAG_NONE,
          event->bytes, frame->level);
}

static struct known_function known_function_of(struct rank_writer *out, const struct facts *facts)
{
    const rondo_function *function = facts->function;
    struct known_function *known = &out->functions[function->index];
    if (UNLIKELY(!known->is_known))
        *known = (struct known_function){true,
                                         has_role(function, "open,dup"),
                                         has_role(function, "close"),
                                         (facts->flags & CALL_FROM_ROOT) != 0,
                                         collective_operation(facts),
                                         archive_region(out->archive, function->name, facts)};
    return *known;
}

static void enter(struct rank_writer *out, const rondo_event *event, struct span span)
{
    const struct facts *facts = facts_of(out->archive->analysis, event->call);
    struct known_function known = known_function_of(out, facts);
    struct frame *frame = &out->frames[out->open++];
    *frame = (struct frame){level_of(out->events),
                            (uint64_t)span.end,
                            event->bytes,
                            known.region,
                            -1,
                            .late_messages = frame->late_messages};
    WRITE(out, Enter, out->latest, known.region);
    begin_messages(out, frame, event, out->latest);
    if (event->call->failed)
        return;
    if (known.collective >= 0)
        begin_collective(out, frame, event, known);
    else if ((event->classes & RONDO_IO) && facts->layer < LAYERS && event->call->file != NULL)
        begin_io(out, frame, event, known);
}

static void leave_calls(struct rank_writer *out, size_t level)
{
    while (out->open > 0 && out->frames[out->open - 1].level >= level) {
        struct frame *frame = &out->frames[--out->open];
        uint64_t end = out->latest = larger(out->latest, frame->end);
        const struct late_message *late_messages =
            VECTOR_ITEMS(&out->archive->analysis->arena, &frame->late_messages, struct late_message);
        for (size_t i = 0; i < frame->late_messages.count; i++)
            write_message(out, end, &late_messages[i].message, late_messages[i].peer);
        frame->late_messages.count = 0;
        if (frame->collective >= 0)
            WRITE(out, MpiCollectiveEnd, end, (OTF2_CollectiveOp)frame->collective, frame->root.comm, frame->root.rank,
                  frame->receives ? 0 : frame->bytes, frame->receives ? frame->bytes : 0);
        if (frame->transfer != NULL)
            WRITE(out, IoOperationComplete, end, frame->transfer->handle, frame->bytes, frame->level);
        if (frame->closed != NULL && frame->closed->opens > 0 && --frame->closed->opens == 0)
            WRITE(out, IoDestroyHandle, end, frame->closed->handle);
        WRITE(out, Leave, end, frame->region);
    }
}

/* Is called only between calls, because regions and calls must nest. */
static void show_regions(struct rank_writer *out, size_t count)
{
    while (out->shown > count)
        WRITE(out, Leave, out->latest, out->shown_regions[--out->shown]);
    for (; out->shown < count; out->shown++) {
        out->shown_regions[out->shown] = archive_region(out->archive, out->regions.names[out->shown], NULL);
        WRITE(out, Enter, out->latest, out->shown_regions[out->shown]);
    }
}

static void begin_thread(struct rank_writer *out, int thread)
{
    out->location.thread = thread;
    out->latest = 0;
    out->writer = OTF2_Archive_GetEvtWriter(out->archive->otf2, location_of(out->location.rank, thread));
    archive_check(out->archive, out->writer != NULL ? OTF2_SUCCESS : OTF2_ERROR_MEM_FAULT);
    for (enum layer layer = 0; layer < LAYERS; layer++)
        out->usages[layer] = STRING_TABLE_OF(&out->archive->analysis->arena, struct usage);
}

static void end_thread(struct rank_writer *out)
{
    struct archive *archive = out->archive;
    leave_calls(out, 0);
    show_regions(out, 0);
    archive->length = larger(archive->length, out->latest);
    archive_check(archive, OTF2_EvtWriter_GetNumberOfEvents(out->writer, &out->location.events));
    archive_check(archive, OTF2_Archive_CloseEvtWriter(archive->otf2, out->writer));
    *VECTOR_PUSH(&archive->analysis->lasting, &archive->locations, struct otf2_location) = out->location;
}

static void write_calls(struct rank_writer *out)
{
    struct analysis *analysis = out->archive->analysis;
    struct spans spans = {0};
    for (const rondo_event *event; (event = events_step(out->events)) != NULL;) {
        const struct facts *facts = facts_of(analysis, event->call);
        if (UNLIKELY(event->call->thread != out->location.thread)) {
            end_thread(out);
            begin_thread(out, event->call->thread);
        }
        struct span span = span_of(&spans, out->events, event);
        leave_calls(out, level_of(out->events));
        out->latest = larger(out->latest, (uint64_t)span.start);
        regions_follow(&out->regions, facts, event->call);
        if (UNLIKELY(out->shown != out->regions.count) && out->open == 0)
            show_regions(out, out->regions.count);
        if (facts->layer != LAYER_REGION && analysis_admits(analysis, event->call))
            enter(out, event, span);
    }
}

/* Thread 0 is written even for a rank that is filtered out, because communicators refer to it. */
void archive_write_events(struct archive *archive, int64_t rank)
{
    struct analysis *analysis = archive->analysis;
    struct rank_writer *out = ARENA_NEW(&analysis->arena, struct rank_writer, 1);
    *out =
        (struct rank_writer){archive, events_open(analysis, rank, NEEDS_ALL | NEEDS_IDENTITIES),
                             ARENA_NEW(&analysis->arena, struct known_function, rondo_function_count(analysis->trace)),
                             .location.rank = rank, .regions.path.arena = &analysis->arena};
    const char *host = rondo_cursor_host(analysis->cursor);
    out->location.host = archive_string(archive, host != NULL ? host : "");
    begin_thread(out, 0);
    if (filter_admits_rank(analysis->filter, rank))
        write_calls(out);
    end_thread(out);
}

#endif
