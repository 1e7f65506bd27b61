/* A plugin that takes every call apart and adds it to a sum. It prints the number of calls. */
#include <rondo/plugin.h>
#include <stdio.h>

static void count(rondo_host *host, const rondo_event *event)
{
    host->add(host, event->call->function->name, event->count, event->bytes, event->seconds);
}

static void begin(rondo_host *host)
{
    host->on_calls(host, "*", count);
}

static void end(rondo_host *host)
{
    unsigned long long calls = 0;
    for (const rondo_sum *sum = host->sums(host); sum != NULL; sum = sum->next)
        calls += sum->count;
    printf("%llu\n", calls);
}

RONDO_PLUGIN(.can_split = true, .begin = begin, .end = end);
