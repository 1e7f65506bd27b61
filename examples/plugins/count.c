/* Prints NAME COUNT for each function of a trace.
 *   cc -shared -fPIC $(pkg-config --cflags rondo) count.c -o count.so
 *   rondo analyze --plugin ./count.so job.rondo */
#include <rondo/plugin.h>
#include <stdio.h>

static void count(rondo_host *host, const rondo_event *event)
{
    host->add(host, event->call->function->name, event->count, event->bytes, event->seconds);
}

static void begin(rondo_host *host)
{
    host->on_loops(host, "*", NULL, count); /* on_calls(host, "*", count) would give each call apart */
}

static void end(rondo_host *host)
{
    for (const rondo_sum *sum = host->sums(host); sum != NULL; sum = sum->next)
        printf("%s %llu\n", sum->key, (unsigned long long)sum->count);
}

/* Drop .can_split if your handlers keep results in variables of their own. */
RONDO_PLUGIN(.can_split = true, .begin = begin, .end = end);
