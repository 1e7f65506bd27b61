/* Completes receives in random order on one rank, and keeps its array of requests in each way that programs do. For
 * each call that completes requests it prints the function, the tags of the requests in the array (-1 for a null one),
 * and the tags of those that completed.
 *
 * Usage: request_arrays STYLE REQUESTS ROUNDS [quiet] */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 4096 };
enum style { NULLED, SWAPPED, SHIFTED, REFILLED, PERSISTENT, COPIED, SHUFFLED, STYLES };
enum function { WAITANY, TESTANY, WAITSOME, TESTSOME, FUNCTIONS };

static const char *const STYLE_NAMES[] = {"nulled",     "swapped", "shifted", "refilled",
                                          "persistent", "copied",  "shuffled"};
static const char *const FUNCTION_NAMES[] = {"MPI_Waitany", "MPI_Testany", "MPI_Waitsome", "MPI_Testsome"};

static enum style style;
static bool is_quiet;
static MPI_Request requests[MOST];
static MPI_Status statuses[MOST];
static int tags[MOST], count, next_tag;
static int unsent[MOST], unsent_count;

static int random_below(int limit)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (int)((state >> 33) % (unsigned)limit);
}

static void post(int at)
{
    static MPI_Request original;
    unsent[unsent_count++] = tags[at] = next_tag++ % 30000;
    if (style == PERSISTENT) {
        MPI_Recv_init(NULL, 0, MPI_CHAR, 0, tags[at], MPI_COMM_WORLD, &requests[at]);
        MPI_Start(&requests[at]);
    } else {
        MPI_Irecv(NULL, 0, MPI_CHAR, 0, tags[at], MPI_COMM_WORLD, style == COPIED ? &original : &requests[at]);
        requests[at] = style == COPIED ? original : requests[at];
    }
}

static void send_one(void)
{
    int pick = random_below(unsent_count);
    MPI_Send(NULL, 0, MPI_CHAR, 0, unsent[pick], MPI_COMM_WORLD);
    unsent[pick] = unsent[--unsent_count];
}

static void print_list(const int *items, const int *indices, int length)
{
    printf(",[");
    for (int i = 0; i < length; i++)
        printf(i == 0 ? "%d" : ",%d", items[indices == NULL ? i : indices[i]]);
    printf("]");
}

/* Returns how many completed. */
static int complete(enum function function, int *indices)
{
    int done = 1;
    if (function == WAITANY)
        MPI_Waitany(count, requests, indices, statuses);
    else if (function == TESTANY)
        MPI_Testany(count, requests, indices, &done, MPI_STATUS_IGNORE);
    else if (function == WAITSOME)
        MPI_Waitsome(count, requests, &done, indices, statuses);
    else
        MPI_Testsome(count, requests, &done, indices, statuses);
    done = done == MPI_UNDEFINED || (function <= TESTANY && *indices == MPI_UNDEFINED) ? 0 : done;
    if (!is_quiet) {
        printf("[\"%s\"", FUNCTION_NAMES[function]);
        print_list(tags, NULL, count);
        print_list(tags, indices, done);
        printf("]\n");
    }
    return done;
}

static void swap(int a, int b)
{
    MPI_Request request = requests[a];
    int tag = tags[a];
    requests[a] = requests[b], tags[a] = tags[b];
    requests[b] = request, tags[b] = tag;
}

static void tidy(const int *indices, int done, int *refills)
{
    for (int i = done - 1; i >= 0 && style != PERSISTENT; i--) {
        int at = indices[i];
        tags[at] = -1;
        if (style == REFILLED && (*refills)-- > 0)
            post(at);
        for (; style == SHIFTED && at + 1 < count; at++)
            swap(at, at + 1);
        if (style == SWAPPED || style == SHIFTED)
            swap(at, --count);
    }
    for (int swaps = style == SHUFFLED ? random_below(count) : 0; swaps > 0; swaps--)
        swap(random_below(count), random_below(count));
}

static void drain(enum function function, int size)
{
    static int indices[MOST];
    int refills = size;
    for (count = 0; count < size; count++)
        post(count);
    while (unsent_count > 0) {
        for (int polls = function == TESTANY || function == TESTSOME ? random_below(12) : 0; polls > 0; polls--)
            complete(function, indices);
        int sent = function <= TESTANY || unsent_count == 1 ? 1 : 1 + random_below(2);
        for (int i = 0; i < sent; i++)
            send_one();
        for (int done; sent > 0; sent -= done)
            tidy(indices, done = complete(function, indices), &refills);
    }
    complete(function, indices);
    for (int i = 0; style == PERSISTENT && i < count; i++)
        MPI_Request_free(&requests[i]);
}

int main(int argc, char **argv)
{
    while (argc > 3 && style < STYLES && strcmp(argv[1], STYLE_NAMES[style]) != 0)
        style++;
    int size = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (style == STYLES || size < 3 || size > MOST)
        return 2;
    is_quiet = argc > 4;
    MPI_Init(&argc, &argv);
    for (int round = 0; round < strtol(argv[3], NULL, 10); round++)
        drain((enum function)(round % FUNCTIONS), size - random_below(3));
    return MPI_Finalize();
}
