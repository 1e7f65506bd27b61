/* Prints the communication matrix: the point-to-point messages and bytes, as one line for each pair of ranks that has
 * any. The receiver -1 is outside the job, or in a communicator that no traced call created.
 *
 *   rondo analyze --plugin matrix job.rondo */
#include <rondo/plugin.h>
#include <stdlib.h>

struct cell {
    long long to;
    unsigned long long messages, bytes;
};

/* The row of the rank that this process is reading. */
static struct cell *row;
static size_t *used, used_count;
static size_t printed;

static void count(rondo_host *host, const rondo_event *event)
{
    (void)host;
    for (const rondo_message *message = event->messages; message != NULL; message = message->next) {
        if (message->step != RONDO_SENT)
            continue;
        struct cell *cell = &row[message->peer + 1];
        if (cell->messages == 0)
            used[used_count++] = (size_t)(cell - row);
        cell->to = message->peer;
        cell->messages += event->count;
        cell->bytes += (unsigned long long)message->bytes;
    }
}

static void begin(rondo_host *host)
{
    row = calloc((size_t)host->info->ranks + 1, sizeof *row);
    used = calloc((size_t)host->info->ranks + 1, sizeof *used);
    if (row == NULL || used == NULL)
        host->fail(host, "out of memory");
    host->on_loops(host, "role:send,role:exchange,MPI_Start,MPI_Startall", "peer", count);
}

static int in_order(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) - (*(const size_t *)left < *(const size_t *)right);
}

static void rank_end(rondo_host *host, int64_t rank)
{
    (void)rank;
    qsort(used, used_count, sizeof *used, in_order);
    for (size_t i = 0; i < used_count; i++) {
        host->emit(host, &row[used[i]], sizeof *row);
        row[used[i]] = (struct cell){0};
    }
    used_count = 0;
}

static void print_head(const rondo_host *host)
{
    if (host->wants_json)
        printf("{\"ranks\":%lld,\"pairs\":[", (long long)host->info->ranks);
    else
        printf("%8s %8s %14s %18s\n", "from", "to", "messages", "bytes");
}

/* Cells come in order, so they are printed at once and the matrix is never in memory. */
static void merge(rondo_host *host, int64_t rank, const void *data, size_t size)
{
    (void)size;
    const struct cell *cell = data;
    if (printed++ == 0)
        print_head(host);
    if (host->wants_json)
        printf("%s\n{\"from\":%lld,\"to\":%lld,\"messages\":%llu,\"bytes\":%llu}", printed > 1 ? "," : "",
               (long long)rank, cell->to, cell->messages, cell->bytes);
    else
        printf("%8lld %8lld %14llu %18llu\n", (long long)rank, cell->to, cell->messages, cell->bytes);
}

static void end(rondo_host *host)
{
    if (printed == 0)
        print_head(host);
    if (host->wants_json)
        puts("]}");
}

RONDO_PLUGIN(.can_split = true, .begin = begin, .rank_end = rank_end, .merge = merge, .end = end);
