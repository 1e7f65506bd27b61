/* Writes the events of a rank's threads to an OTF2 archive. */
#include "convert/export/export.h"

#include "config.h"

#ifdef HAVE_OTF2
#include "convert/export/nested_spans.h"
#include "convert/export/otf2_archive.h"
#include "model/events/regions.h"

struct peer {
    OTF2_CommRef comm;
    uint32_t rank; /* in that */
};

struct ending {
    rondo_message message;
    struct peer peer;
};

/* A file in one layer, for one thread. */
struct usage {
    OTF2_IoHandleRef handle;
    bool is_defined;
    uint64_t opens;
};

/* A call that has been entered, and what is to be written when it is left. */
struct frame {
    size_t level;
    uint64_t end, bytes;
    OTF2_RegionRef region;
    int collective;
    bool receives;
    struct peer root;
    const struct usage *transfer;
    struct usage *closed;
    struct vector endings;
};

struct known_function {
    bool is_known, opens, closes;
    int collective;
    OTF2_RegionRef region;
};

struct scribe {
    struct archive *archive;
    struct events *events;
    struct known_function *functions;
    struct table comms; /* 1 + the number of each, by its address */
    OTF2_EvtWriter *writer;
    struct otf2_location location;
    uint64_t latest;
    struct string_table usages[LAYERS];
    size_t open, shown;
    struct frame frames[EVENT_DEPTHS];
    struct regions regions;
    OTF2_RegionRef shown_regions[MOST_REGIONS];
};

#define WRITE(scribe, kind, time, ...) \
    archive_check((scribe)->archive,   \
                  OTF2_EvtWriter_##kind((scribe)->writer, (scribe)->archive->attributes, time, ##__VA_ARGS__))

/* What is not an ordinary communicator is put on MPI_COMM_WORLD, where both sides still agree. */
static struct peer peer_in(struct scribe *scribe, const struct comm *comm, int64_t rank, int64_t world_rank)
{
    struct arena *arena = &scribe->archive->analysis->arena;
    if (comm == NULL || comm->own < 0 || comm->is_world)
        return (struct peer){WORLD_COMM, (uint32_t)world_rank};
    if (table_get(arena, &scribe->comms, (uintptr_t)comm) == 0)
        table_put(arena, &scribe->comms, (uintptr_t)comm, 1 + (uint64_t)archive_comm(scribe->archive, comm));
    return (struct peer){(OTF2_CommRef)table_get(arena, &scribe->comms, (uintptr_t)comm) - 1, (uint32_t)rank};
}

static void write_message(struct scribe *scribe, uint64_t time, const rondo_message *message, struct peer peer)
{
    uint32_t tag = (uint32_t)message->tag;
    uint64_t bytes = message->bytes > 0 ? (uint64_t)message->bytes : 0, request = (uint64_t)message->request;
    if (message->step == RONDO_RELEASED)
        WRITE(scribe, MpiIsendComplete, time, request);
    else if (message->step == RONDO_CANCELLED)
        WRITE(scribe, MpiRequestCancelled, time, request);
    else if (message->step == RONDO_POSTED && message->request >= 0)
        WRITE(scribe, MpiIrecvRequest, time, request);
    else if (message->step == RONDO_POSTED || message->peer < 0)
        return;
    else if (message->step == RONDO_SENT && message->request < 0)
        WRITE(scribe, MpiSend, time, peer.rank, peer.comm, tag, bytes);
    else if (message->step == RONDO_SENT)
        WRITE(scribe, MpiIsend, time, peer.rank, peer.comm, tag, bytes, request);
    else if (message->request < 0)
        WRITE(scribe, MpiRecv, time, peer.rank, peer.comm, tag, bytes);
    else
        WRITE(scribe, MpiIrecv, time, peer.rank, peer.comm, tag, bytes, request);
}

static void begin_messages(struct scribe *scribe, struct frame *frame, const rondo_event *event, uint64_t start)
{
    for (const rondo_message *at = event->messages; at != NULL; at = at->next) {
        const struct message *message = (const struct message *)at;
        struct peer peer = peer_in(scribe, message->comm, message->rank, at->peer);
        if (at->step == RONDO_SENT || at->step == RONDO_POSTED)
            write_message(scribe, start, at, peer);
        else
            *VECTOR_PUSH(&scribe->archive->analysis->arena, &frame->endings, struct ending) =
                (struct ending){*at, peer};
    }
}

static void begin_collective(struct scribe *scribe, struct frame *frame, const rondo_event *event, int operation)
{
    const struct facts *facts = facts_of(scribe->archive->analysis, event->call);
    const struct comm *comm = comms_find(&scribe->events->handles->comms, facts, event->call);
    if (comm == NULL || comm->own < 0)
        return;
    int64_t root = value_or(event->call, facts->root, OTF2_COLLECTIVE_ROOT_NONE);
    frame->collective = operation;
    frame->root = peer_in(scribe, comm, root, root);
    frame->receives =
        root != comm->own && (operation == OTF2_COLLECTIVE_OP_BCAST || operation == OTF2_COLLECTIVE_OP_SCATTER ||
                              operation == OTF2_COLLECTIVE_OP_SCATTERV);
    WRITE(scribe, MpiCollectiveBegin, scribe->latest);
}

static void begin_io(struct scribe *scribe, struct frame *frame, const rondo_event *event, struct known_function known)
{
    const rondo_call *call = event->call;
    struct archive *archive = scribe->archive;
    enum layer layer = facts_of(archive->analysis, call)->layer;
    bool is_transfer = event->classes & (RONDO_READ | RONDO_WRITE);
    if (!is_transfer && !known.opens && !known.closes)
        return;
    struct usage *usage = ITEM_OF(string_table_recall(&scribe->usages[layer], call->file, call->token), struct usage);
    if (known.closes) {
        frame->closed = usage;
        return;
    }
    if (UNLIKELY(!usage->is_defined))
        *usage = (struct usage){archive_handle(archive, call->file, layer), true, 0};
    if (usage->opens == 0)
        WRITE(scribe, IoCreateHandle, scribe->latest, usage->handle, OTF2_IO_ACCESS_MODE_READ_WRITE,
              OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
    usage->opens += known.opens || usage->opens == 0;
    if (!is_transfer)
        return;
    frame->transfer = usage;
    if (call->offset >= 0)
        archive_check(archive,
                      OTF2_AttributeList_AddUint64(archive->attributes, OFFSET_ATTRIBUTE, (uint64_t)call->offset));
    WRITE(scribe, IoOperationBegin, scribe->latest, usage->handle,
          event->classes & RONDO_READ ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE,
          event->classes & RONDO_COLLECTIVE ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : OTF2_IO_OPERATION_FLAG_NONE,
          event->bytes, frame->level);
}

static struct known_function know(struct scribe *scribe, const struct facts *facts)
{
    const rondo_function *function = facts->function;
    struct known_function *known = &scribe->functions[function->index];
    if (UNLIKELY(!known->is_known))
        *known = (struct known_function){true, has_role(function, "open,dup"), has_role(function, "close"),
                                         collective_operation(facts),
                                         archive_region(scribe->archive, function->name, facts)};
    return *known;
}

static void enter(struct scribe *scribe, const rondo_event *event, struct span span)
{
    const struct facts *facts = facts_of(scribe->archive->analysis, event->call);
    struct known_function known = know(scribe, facts);
    struct frame *frame = &scribe->frames[scribe->open++];
    *frame = (struct frame){level_of(scribe->events), (uint64_t)span.end, event->bytes, known.region, -1,
                            .endings = frame->endings};
    WRITE(scribe, Enter, scribe->latest, known.region);
    begin_messages(scribe, frame, event, scribe->latest);
    if (event->call->failed)
        return;
    if (known.collective >= 0)
        begin_collective(scribe, frame, event, known.collective);
    else if ((event->classes & RONDO_IO) && facts->layer < LAYERS && event->call->file != NULL)
        begin_io(scribe, frame, event, known);
}

static void leave_calls(struct scribe *scribe, size_t level)
{
    while (scribe->open > 0 && scribe->frames[scribe->open - 1].level >= level) {
        struct frame *frame = &scribe->frames[--scribe->open];
        uint64_t end = scribe->latest = larger(scribe->latest, frame->end);
        const struct ending *endings = VECTOR_ITEMS(&scribe->archive->analysis->arena, &frame->endings, struct ending);
        for (size_t i = 0; i < frame->endings.count; i++)
            write_message(scribe, end, &endings[i].message, endings[i].peer);
        frame->endings.count = 0;
        if (frame->collective >= 0)
            WRITE(scribe, MpiCollectiveEnd, end, (OTF2_CollectiveOp)frame->collective, frame->root.comm,
                  frame->root.rank, frame->receives ? 0 : frame->bytes, frame->receives ? frame->bytes : 0);
        if (frame->transfer != NULL)
            WRITE(scribe, IoOperationComplete, end, frame->transfer->handle, frame->bytes, frame->level);
        if (frame->closed != NULL && frame->closed->opens > 0 && --frame->closed->opens == 0)
            WRITE(scribe, IoDestroyHandle, end, frame->closed->handle);
        WRITE(scribe, Leave, end, frame->region);
    }
}

/* Only between calls, since regions and calls must nest. */
static void show_regions(struct scribe *scribe, size_t count)
{
    while (scribe->shown > count)
        WRITE(scribe, Leave, scribe->latest, scribe->shown_regions[--scribe->shown]);
    for (; scribe->shown < count; scribe->shown++) {
        scribe->shown_regions[scribe->shown] =
            archive_region(scribe->archive, scribe->regions.names[scribe->shown], NULL);
        WRITE(scribe, Enter, scribe->latest, scribe->shown_regions[scribe->shown]);
    }
}

static void begin_thread(struct scribe *scribe, int thread)
{
    scribe->location.thread = thread;
    scribe->latest = 0;
    scribe->writer = OTF2_Archive_GetEvtWriter(scribe->archive->otf2, location_of(scribe->location.rank, thread));
    archive_check(scribe->archive, scribe->writer != NULL ? OTF2_SUCCESS : OTF2_ERROR_MEM_FAULT);
    for (enum layer layer = 0; layer < LAYERS; layer++)
        scribe->usages[layer] = STRING_TABLE_OF(&scribe->archive->analysis->arena, struct usage);
}

static void end_thread(struct scribe *scribe)
{
    struct archive *archive = scribe->archive;
    leave_calls(scribe, 0);
    show_regions(scribe, 0);
    archive->length = larger(archive->length, scribe->latest);
    archive_check(archive, OTF2_EvtWriter_GetNumberOfEvents(scribe->writer, &scribe->location.events));
    archive_check(archive, OTF2_Archive_CloseEvtWriter(archive->otf2, scribe->writer));
    *VECTOR_PUSH(&archive->analysis->lasting, &archive->locations, struct otf2_location) = scribe->location;
}

static void write_calls(struct scribe *scribe)
{
    struct analysis *analysis = scribe->archive->analysis;
    struct spans spans = {0};
    for (const rondo_event *event; (event = events_step(scribe->events)) != NULL;) {
        const struct facts *facts = facts_of(analysis, event->call);
        if (UNLIKELY(event->call->thread != scribe->location.thread)) {
            end_thread(scribe);
            begin_thread(scribe, event->call->thread);
        }
        struct span span = span_of(&spans, scribe->events, event);
        leave_calls(scribe, level_of(scribe->events));
        scribe->latest = larger(scribe->latest, (uint64_t)span.start);
        regions_follow(&scribe->regions, facts, event->call);
        if (UNLIKELY(scribe->shown != scribe->regions.count) && scribe->open == 0)
            show_regions(scribe, scribe->regions.count);
        if (facts->layer != LAYER_REGION && analysis_admits(analysis, event->call))
            enter(scribe, event, span);
    }
}

/* Every rank has a first thread, even if it is left out, because communicators refer to those. */
void archive_write_events(struct archive *archive, int64_t rank)
{
    struct analysis *analysis = archive->analysis;
    struct scribe *scribe = ARENA_NEW(&analysis->arena, struct scribe, 1);
    *scribe = (struct scribe){archive, events_open(analysis, rank, NEEDS_ALL),
                              ARENA_NEW(&analysis->arena, struct known_function, rondo_function_count(analysis->trace)),
                              .location.rank = rank, .regions.path.arena = &analysis->arena};
    const char *host = rondo_cursor_host(analysis->cursor);
    scribe->location.host = archive_string(archive, host != NULL ? host : "");
    begin_thread(scribe, 0);
    if (filter_admits_rank(analysis->filter, rank))
        write_calls(scribe);
    end_thread(scribe);
}

#endif
