/* Runs the random program for a seed, ROUNDS times. Its files go in ./out, and rank R logs its calls to ./log.R.
 * With "serial" it is one process that never starts MPI. Usage: random_calls SEED ROUNDS [serial] */
#include "script.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_STATEMENTS = 40, DEEPEST = 4, LOG_STEP = 1 << 16, LONGEST_LINE = 4096 + 256 };

int sent[MOST_RANKS * MOST_INTS], received[MOST_RANKS * MOST_INTS];

static struct statement script[MOST_STATEMENTS + 1];
static int statement_count;
static bool has_mpi;
static struct {
    long fd;
    volatile char *text;
    size_t used, size;
} account;

static uint64_t mix(uint64_t a, uint64_t b)
{
    a = (a ^ b * 0x9e3779b97f4a7c15U) + 0x632be59bd9b4e019U;
    a = (a ^ a >> 30) * 0xbf58476d1ce4e5b9U;
    a = (a ^ a >> 27) * 0x94d049bb133111ebU;
    return a ^ a >> 31;
}

int fixed(const struct statement *statement, int which, int limit)
{
    return (int)(mix(statement->seed, (uint64_t)which) % (uint64_t)limit);
}

int vary(const struct statement *statement, int which, int limit)
{
    uint64_t seed = mix(statement->seed, 1000 + (uint64_t)which), n = statement->runs;
    const uint64_t shapes[] = {seed >> 8, seed >> 8, (seed >> 40) + n * (1 + seed % 7), mix(seed, n % (2 + seed % 9)),
                               mix(seed, n)};
    return (int)(shapes[seed % 5] % (uint64_t)limit);
}

int some_count(const struct statement *statement)
{
    return vary(statement, 99, fixed(statement, 99, 6) == 0 ? MOST_INTS : 64);
}

/* A mapped file, so that most of a run is spent in the tracer and a kill falls there. A line counts once it ends. */
void log_call(const char *format, ...)
{
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    line[length++] = '\n';
    if (account.used + length > account.size)
        CHECK(syscall(SYS_ftruncate, account.fd, account.size += LOG_STEP) == 0);
    for (size_t i = 0; i < length; i++)
        account.text[account.used++] = line[i];
}

static void open_log(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "log.%d", rank);
    account.fd = syscall(SYS_openat, AT_FDCWD, name, O_RDWR | O_CREAT | O_TRUNC, 0644);
    account.text = (char *)syscall(SYS_mmap, NULL, 1L << 30, PROT_READ | PROT_WRITE, MAP_SHARED, account.fd, 0L);
    CHECK(account.fd >= 0 && account.text != MAP_FAILED);
}

void run_body(struct statement *statement, struct scope scope)
{
    scope.depth++;
    for (struct statement *at = statement + 1; at <= statement + statement->length; at += 1 + at->length) {
        at->run(at, scope);
        at->runs++;
    }
}

static void loop(struct statement *statement, struct scope scope)
{
    for (int trips = vary(statement, 0, 5); trips > 0; trips--)
        run_body(statement, scope);
}

static const struct kind *choose_kind(uint64_t seed, unsigned available, int depth)
{
    static const struct kind LOOP = {loop, NEEDS_NOTHING, true, NEEDS_NOTHING};
    for (;; seed = mix(seed, 0)) {
        const struct kind *kinds = seed % 2 == 0 ? MESSAGE_KINDS : FILE_KINDS;
        size_t count = 1;
        while (kinds[count].run != NULL)
            count++;
        const struct kind *kind = (seed >> 8) % 9 == 0 ? &LOOP : &kinds[(seed >> 16) % count];
        bool uses_mpi = kind != &LOOP && (kinds == MESSAGE_KINDS || kind->gives == NEEDS_FILE);
        if ((available >> kind->needs & 1) && (!kind->has_body || depth < DEEPEST) && (has_mpi || !uses_mpi))
            return kind;
    }
}

static void write_body(struct statement *owner, unsigned available, int depth)
{
    for (int left = depth == 0 ? MOST_STATEMENTS : 1 + fixed(owner, 50, 5);
         left > 0 && statement_count < MOST_STATEMENTS; left--) {
        struct statement *statement = &script[++statement_count];
        *statement =
            (struct statement){.seed = mix(script->seed, (uint64_t)statement_count), .number = statement_count};
        /* The first opens a file, so that no program is empty. */
        const struct kind *kind = statement_count == 1 ? FILE_KINDS : choose_kind(statement->seed, available, depth);
        statement->run = kind->run;
        if (kind->has_body)
            write_body(statement, available | 1U << kind->gives, depth + 1);
    }
    owner->length = statement_count - owner->number;
}

int main(int argc, char **argv)
{
    struct scope scope = {.comm = MPI_COMM_WORLD, .size = 1};
    CHECK(argc >= 3);
    has_mpi = argc == 3;
    if (has_mpi) {
        MPI(Init, &argc, &argv);
        CHECK(PMPI_Comm_rank(scope.comm, &scope.rank) == MPI_SUCCESS);
        CHECK(PMPI_Comm_size(scope.comm, &scope.size) == MPI_SUCCESS && scope.size <= MOST_RANKS);
    }
    scope.world_rank = scope.rank;
    open_log(scope.rank);
    script->seed = strtoull(argv[1], NULL, 10);
    write_body(script, 1U << NEEDS_NOTHING, 0);
    for (long rounds = strtol(argv[2], NULL, 10); rounds > 0; rounds--)
        run_body(script, scope);
    return has_mpi ? MPI_Finalize() : 0;
}
