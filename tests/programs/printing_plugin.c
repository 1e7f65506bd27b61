/* A plugin that prints what its handler is given, for comparison with the program's source. --arg on=SELECTOR. */
#include <rondo/plugin.h>

static void show(rondo_host *host, const rondo_event *event)
{
    const rondo_call *call = event->call;
    const rondo_source *source = host->source(host, event);
    const char *datatype = host->constant(host, event, "datatype");
    printf("{\"rank\":%lld,\"call\":\"%s\",\"depth\":%d,\"parent\":\"%s\",\"offset\":%lld,\"bytes\":%llu,\"peer\":%lld,"
           "\"type_size\":%lld,\"datatype\":\"%s\",\"line\":%d,\"estimated\":%d,\"replayed\":%d}\n",
           (long long)call->rank, call->function->name, call->depth,
           event->parent == NULL ? "" : event->parent->call->function->name, (long long)call->offset,
           (unsigned long long)event->bytes, (long long)event->peer, (long long)event->type_size,
           datatype == NULL ? "" : datatype, source->line, event->is_estimate, event->replay_seconds >= 0);
}

static void begin(rondo_host *host)
{
    host->on_calls(host, host->option(host, "on"), show);
}

RONDO_PLUGIN(.args = "on", .begin = begin);
