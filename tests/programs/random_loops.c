/* Makes random nests of long, regular loops, which a reader should take whole.
 *
 *     Usage: random_loops SEED DIRECTORY
 *
 * All ranks run the same script. Offsets, sizes and the numbers in file names depend on the rank and on the loop
 * variables, in ways that make accesses overlap, cross each other and come back to earlier files. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEPTHS = 3, MOST_STEPS = 4, MOST_STATEMENTS = 2000, FILES = 3, LARGEST = 20000, MIDDLE = 1 << 22 };

enum action { LOOP, PWRITE, PREAD, WRITE, SEEK, FWRITE, SYNC, REOPEN, NUMBERED, RENAME, EXCHANGE, PAUSE, ACTIONS };

/* constant + by_rank * rank + the sum of by_loop * (variable % period) */
struct number {
    int64_t constant, by_rank, by_loop[DEPTHS], period[DEPTHS];
};

struct statement {
    enum action action;
    int file, variant, trips;
    int every; /* it runs in one of so many iterations of its loop */
    struct number offset, size, name;
    struct statement *body, *next;
};

static struct statement statements[MOST_STATEMENTS];
static int statement_count, rank, ranks, descriptors[FILES];
static int64_t variables[DEPTHS];
static uint64_t state;
static char data[LARGEST];
static FILE *stream;

static int below(int limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (unsigned)limit);
}

#define ONE_OF(...) ((const int[]){__VA_ARGS__}[below((int)(sizeof((const int[]){__VA_ARGS__}) / sizeof(int)))])

static struct statement *make_block(int depth, int budget)
{
    struct statement *first = NULL;
    for (int left = depth == 0 ? 6 : 1 + below(MOST_STEPS); left > 0; left--) {
        CHECK(statement_count < MOST_STATEMENTS);
        struct statement *made = &statements[statement_count++];
        int size = ONE_OF(1, 100, 512, 4096, 4096, 5000, 8192);
        made->action = depth < DEPTHS && budget >= 10 && below(depth + 1) == 0 ? LOOP : 1 + below(ACTIONS - 1);
        made->action = made->action != LOOP && below(3) == 0 ? PWRITE + below(2) : made->action;
        made->file = below(FILES);
        made->variant = below(8);
        made->every = depth == 0 ? 1 : ONE_OF(1, 1, 1, 1, 1, 1, 2, 5);
        made->offset.constant = ONE_OF(0, 0, 1, 4096, 30000, MIDDLE, MIDDLE);
        made->offset.by_rank = ONE_OF(0, 0, 0, 100, size, 1 << 20);
        made->size.constant = size;
        made->name.constant = ONE_OF(0, 1, 1, 40, 1000);
        for (int loop = 0; loop < depth; loop++) {
            made->offset.by_loop[loop] = ONE_OF(0, 0, size, size, 2 * size, 7, 4096, 65536, -size);
            made->offset.period[loop] = ONE_OF(0, 0, 0, 0, 3, 16);
            made->size.by_loop[loop] = ONE_OF(0, 0, 0, 0, 0, 0, 0, 50);
            made->size.period[loop] = ONE_OF(2, 3, 3, 200);
            made->name.by_loop[loop] = loop + 1 == depth ? ONE_OF(0, 1, 1, 1, 10, -1) : ONE_OF(0, 0, 1, 1000);
            made->name.period[loop] = ONE_OF(0, 0, 0, 0, 0, 2);
        }
        if (made->action == LOOP) {
            made->trips = 10 + below(budget < 400 ? budget - 9 : ONE_OF(20, 60, 400));
            made->body = make_block(depth + 1, budget / made->trips);
        }
        made->next = first;
        first = made;
    }
    return first;
}

static int64_t value_of(const struct number *number)
{
    int64_t value = number->constant + number->by_rank * rank;
    for (int loop = 0; loop < DEPTHS; loop++)
        value +=
            number->by_loop[loop] * (number->period[loop] ? variables[loop] % number->period[loop] : variables[loop]);
    return llabs(value);
}

/* The first file is shared, and each rank has the others to itself. */
static void open_file(int file)
{
    char path[64];
    snprintf(path, sizeof path, file == 0 ? "shared" : file == 1 ? "own.%d" : "other.%d", rank);
    CHECK((descriptors[file] = open(path, O_RDWR | O_CREAT, 0644)) >= 0);
}

static void use_numbered_file(const struct statement *statement, size_t size)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, statement->variant % 2 ? "step%c.%ld.%d" : "plot%c.%ld", 'a' + statement->file,
             (long)value_of(&statement->name), rank);
    int fd = open(path, O_RDWR | O_CREAT, 0644);
    CHECK(fd >= 0);
    for (int i = 0; i < (statement->variant & 2 ? 12 : 1); i++)
        CHECK(pwrite(fd, data, 10, (off_t)i * 10) > 0);
    CHECK(statement->variant < 4 || (pread(fd, data, size > 10 ? 10 : size, 0) >= 0 && fstat(fd, &status) == 0));
    close(fd);
}

static void rotate_logs(void)
{
    char from[64], to[64];
    for (int age = 3; age-- > 0;) {
        snprintf(from, sizeof from, "log%c.%d", 'a' + age, rank);
        snprintf(to, sizeof to, "log%c.%d", 'a' + age + 1, rank);
        (void)rename(from, to);
    }
    close(open(from, O_WRONLY | O_CREAT, 0644));
}

static void run_block(const struct statement *statement, int depth);

static void run(const struct statement *statement, int depth)
{
    int fd = descriptors[statement->file];
    size_t size = (size_t)value_of(&statement->size) % LARGEST;
    off_t offset = value_of(&statement->offset);
    switch (statement->action) {
    case LOOP:
        for (variables[depth] = 0; variables[depth] < statement->trips; variables[depth]++)
            run_block(statement->body, depth + 1);
        variables[depth] = 0;
        break;
    case PWRITE:
        CHECK(pwrite(fd, data, size, offset) >= 0);
        break;
    case PREAD:
        CHECK(pread(fd, data, size, offset) >= 0);
        break;
    case WRITE:
        CHECK((statement->variant < 4 ? write(fd, data, size) : read(fd, data, size)) >= 0);
        break;
    case SEEK:
        CHECK(lseek(fd, offset, SEEK_SET) >= 0);
        break;
    case FWRITE:
        CHECK(fwrite(data, 1, size % 200, stream) == size % 200);
        break;
    case SYNC:
        CHECK(statement->variant < 6 ? fdatasync(fd) == 0 : fsync(-1) < 0);
        break;
    case REOPEN:
        close(fd);
        open_file(statement->file);
        break;
    case NUMBERED:
        use_numbered_file(statement, size);
        break;
    case RENAME:
        rotate_logs();
        break;
    case EXCHANGE:
        MPI_Sendrecv_replace(data, (int)(size % 64), MPI_BYTE, (rank + 1 + statement->variant) % ranks, 0,
                             (rank + 8 * ranks - 1 - statement->variant) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        break;
    default:
        if (depth < 2 && variables[0] % 50 == 7)
            usleep(3000);
    }
}

static void run_block(const struct statement *statement, int depth)
{
    for (; statement != NULL; statement = statement->next)
        if (depth == 0 || variables[depth - 1] % statement->every == 0)
            run(statement, depth);
}

int main(int argc, char **argv)
{
    char path[64];
    MPI_Init(&argc, &argv);
    CHECK(argc == 3 && chdir(argv[2]) == 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15U;
    for (int file = 0; file < FILES; file++) {
        open_file(file);
        CHECK(ftruncate(descriptors[file], (off_t)1 << 30) == 0);
    }
    snprintf(path, sizeof path, "text.%d", rank);
    CHECK((stream = fopen(path, "w")) != NULL);
    run_block(make_block(0, 6000 / ranks), 0);
    CHECK(fclose(stream) == 0);
    MPI_Finalize();
    return 0;
}
