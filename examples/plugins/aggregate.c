/* Prints ScalaIOTrace's aggregation table: the I/O and communication calls of one rank, beside the mean of the others.
 * If a job funnels its I/O through that rank, the others show blocking messages and no I/O.
 *
 *   rondo analyze --plugin aggregate [--arg rank=0] job.rondo */
#include <rondo/plugin.h>
#include <stdlib.h>
#include <string.h>

enum row { POSIX, STDIO, MPIIO, COLLECTIVE, BLOCKING, NONBLOCKING, ROWS };

static const char *const KEYS[ROWS] = {"posix", "stdio", "mpiio", "collective", "blocking", "nonblocking"};
static const char *const TITLES[ROWS] = {"POSIX", "stdio", "MPI-IO", "collective", "blocking", "non-blocking"};

static uint64_t current[ROWS];              /* the rank that this process is reading */
static uint64_t chosen[ROWS], others[ROWS]; /* merged */
static long long chosen_rank, other_ranks;

static void count_io(rondo_host *host, const rondo_event *event)
{
    (void)host;
    for (enum row row = POSIX; row <= MPIIO; row++)
        current[row] += strcmp(event->call->function->layer, KEYS[row]) == 0 ? event->count : 0;
}

static void count_communication(rondo_host *host, const rondo_event *event)
{
    (void)host;
    if (event->classes & RONDO_IO)
        return;
    if (event->classes & RONDO_COLLECTIVE)
        current[COLLECTIVE] += event->count;
    else
        current[event->classes & RONDO_BLOCKING ? BLOCKING : NONBLOCKING] += event->count;
}

static void begin(rondo_host *host)
{
    const char *rank = host->option(host, "rank");
    char *end = NULL;
    chosen_rank = rank == NULL ? 0 : strtoll(rank, &end, 10);
    if (rank != NULL && (end == rank || *end != '\0' || chosen_rank < 0 || chosen_rank >= host->info->ranks))
        host->fail(host, "rank= needs one of the trace's ranks");
    host->on_loops(host, "layer:posix,layer:stdio,layer:mpiio", NULL, count_io);
    host->on_loops(host, "class:collective,class:point-to-point", NULL, count_communication);
}

static void rank_end(rondo_host *host, int64_t rank)
{
    (void)rank;
    host->emit(host, current, sizeof current);
    memset(current, 0, sizeof current);
}

static void merge(rondo_host *host, int64_t rank, const void *data, size_t size)
{
    (void)host, (void)size;
    const uint64_t *counts = data;
    for (enum row row = POSIX; row < ROWS; row++)
        (rank == chosen_rank ? chosen : others)[row] += counts[row];
    other_ranks += rank != chosen_rank;
}

static void end(rondo_host *host)
{
    char title[32];
    snprintf(title, sizeof title, "rank %lld", chosen_rank);
    if (host->wants_json)
        printf("{\"rank\":%lld,\"other_ranks\":%lld", chosen_rank, other_ranks);
    else
        printf("%-12s %14s %18s\n", "calls", title, "mean of others");
    for (enum row row = POSIX; row < ROWS; row++) {
        unsigned long long count = chosen[row];
        double mean = other_ranks == 0 ? 0 : (double)others[row] / (double)other_ranks;
        if (host->wants_json)
            printf(",\"%s\":{\"rank\":%llu,\"others\":%.15g}", KEYS[row], count, mean);
        else
            printf("%-12s %14llu %18.1f\n", TITLES[row], count, mean);
    }
    if (host->wants_json)
        puts("}");
}

RONDO_PLUGIN(.args = "rank", .can_split = true, .begin = begin, .rank_end = rank_end, .merge = merge, .end = end);
