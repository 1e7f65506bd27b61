/* Makes sequences of calls that are hard to fold into loops.
 * Usage: irregular_sequences calls|values|files regular|random|nearly|fibonacci LENGTH DIR
 *
 * The second argument chooses a sequence of numbers. The first says what each number selects: one of eight call
 * sites, the tag of a message, or the name of a file in DIR. Prints the nanoseconds per element, and three sizes in
 * KB: the process's data after the sequence, and its peak resident memory before and after MPI_Finalize. */
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PERIOD = 97, FLAW_EVERY = 1000 };

static uint64_t scramble(uint64_t n)
{
    n = (n + 1) * 0x9e3779b97f4a7c15U;
    n = (n ^ n >> 29) * 0xbf58476d1ce4e5b9U;
    return n ^ n >> 32;
}

static uint64_t regular(uint64_t n)
{
    return n;
}

static uint64_t nearly_periodic(uint64_t n)
{
    return scramble(scramble(n) % FLAW_EVERY == 0 ? n : n % PERIOD);
}

/* Whether a turn by the golden ratio passes zero. */
static uint64_t fibonacci(uint64_t n)
{
    const uint64_t turn = 0x9e3779b97f4a7c15U;
    return (n + 1) * turn < turn;
}

static volatile int last_site;

/* The store keeps the compiler from joining the sites. */
#define SEND_FROM(site)                                                   \
    do {                                                                  \
        if (value % 8 == (site)) {                                        \
            MPI_Send(dir, 1, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD); \
            last_site = (site);                                           \
        }                                                                 \
    } while (0)

static void choose_site(uint64_t value, const char *dir)
{
    SEND_FROM(0);
    SEND_FROM(1);
    SEND_FROM(2);
    SEND_FROM(3);
    SEND_FROM(4);
    SEND_FROM(5);
    SEND_FROM(6);
    SEND_FROM(7);
}

static void choose_tag(uint64_t value, const char *dir)
{
    MPI_Send(dir, 1, MPI_BYTE, MPI_PROC_NULL, (int)(value % 1024), MPI_COMM_WORLD);
}

static void choose_file(uint64_t value, const char *dir)
{
    char path[4096];
    (void)snprintf(path, sizeof path, value >> 32 == 0 ? "%s/f%llu" : "%s/%llx", dir, (unsigned long long)value);
    int fd = open(path, O_CREAT | O_WRONLY, 0644);
    if (fd < 0 || close(fd) != 0 || unlink(path) != 0) {
        perror(path);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static long kilobytes(const char *key)
{
    char status[4096] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    const char *line = fd >= 0 && read(fd, status, sizeof status - 1) > 0 ? strstr(status, key) : NULL;
    close(fd);
    return line == NULL ? -1 : strtol(line + strlen(key), NULL, 10);
}

static int index_of(const char *name, const char *const *names, int count)
{
    while (count-- > 0 && strcmp(name, names[count]) != 0)
        continue;
    return count;
}

int main(int argc, char **argv)
{
    static void (*const USES[])(uint64_t, const char *) = {choose_site, choose_tag, choose_file};
    static uint64_t (*const SEQUENCES[])(uint64_t) = {regular, scramble, nearly_periodic, fibonacci};
    int use = argc != 5 ? -1 : index_of(argv[1], (const char *[]){"calls", "values", "files"}, 3);
    int sequence = use < 0 ? -1 : index_of(argv[2], (const char *[]){"regular", "random", "nearly", "fibonacci"}, 4);
    if (sequence < 0) {
        (void)fprintf(stderr,
                      "usage: irregular_sequences calls|values|files regular|random|nearly|fibonacci LENGTH DIR\n");
        return 2;
    }
    MPI_Init(&argc, &argv);
    uint64_t length = strtoull(argv[3], NULL, 10);
    double start = MPI_Wtime();
    for (uint64_t n = 0; n < length; n++)
        USES[use](SEQUENCES[sequence](n), argv[4]);
    double seconds = MPI_Wtime() - start;
    long data = kilobytes("RssAnon:") + kilobytes("RssShmem:"), running = kilobytes("VmHWM:");
    MPI_Finalize();
    printf("%.1f %ld %ld %ld\n", seconds * 1e9 / (double)length, data, running, kilobytes("VmHWM:"));
    return 0;
}
