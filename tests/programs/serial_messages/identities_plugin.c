/* A plugin that prints "RANK THREAD STEP IDENTITY COMMUNICATOR BYTES" for the steps that log.h describes. */
#include <inttypes.h>
#include <rondo/plugin.h>

static void show(const rondo_event *event, const char *step, uint64_t key, int64_t number, uint64_t comm, int64_t bytes)
{
    char identity[48] = "?", name[24] = "?";
    if (number >= 0)
        snprintf(identity, sizeof identity, "%" PRIx64 "/%" PRId64, key, number);
    if (comm != 0)
        snprintf(name, sizeof name, "c%" PRIx64, comm);
    /* One write for each line, since all ranks of a replay print at once. */
    dprintf(1, "%" PRId64 " %d %s %s %s %" PRId64 "\n", event->call->rank, event->call->thread, step, identity, name,
            bytes);
}

static void on_call(rondo_host *host, const rondo_event *event)
{
    static const char *const STEPS[RONDO_PROBED + 1] = {
        [RONDO_SENT] = "sent", [RONDO_RECEIVED] = "received", [RONDO_PROBED] = "probed"};
    (void)host;
    for (const rondo_message *message = event->messages; message != NULL; message = message->next)
        if (STEPS[message->step] != NULL)
            show(event, STEPS[message->step], message->channel, message->number, message->comm, message->bytes);
}

static void on_collective(rondo_host *host, const rondo_event *event)
{
    (void)host;
    show(event, "collective", event->comm, event->collective, event->comm, 0);
}

static void begin(rondo_host *host)
{
    host->match_messages(host);
    host->on_calls(host, "layer:mpi", on_call);
    host->on_calls(host, "MPI_Barrier,MPI_File_sync,MPI_Win_fence", on_collective);
}

RONDO_PLUGIN(.begin = begin);
