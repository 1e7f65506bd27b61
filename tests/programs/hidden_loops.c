/* Loops whose calls do not show them plainly.
 * Usage: hidden_loops steps|intervals|recursion|tasks [STEPS]
 *
 * steps      has 4 stages of 3 exchanges in a step, a check after the first stage, and a save after every fifth step
 * intervals  has 200 steps, of which every 20th saves in place of its exchange, and every 25th ends with a check
 * recursion  solves twice, in 20 and in 30 iterations, with a recursion that is deeper than a call site's stack
 * tasks      has 5 iterations of a varying number of tasks, so deep in a library that no call site reaches the loops
 *
 * All but `intervals` start with calls in random order, so that the run as a whole does not fold. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
/* Keeps the compiler from turning the call before it into a jump. */
#define NO_TAIL_CALL() __asm__ volatile("")
#define LAYER(name, inner)                    \
    static NOINLINE void name(enum kind kind) \
    {                                         \
        inner(kind);                          \
        NO_TAIL_CALL();                       \
    }

enum kind { GET, PUT, TRUNCATE, SEEK, STAT, CHANGE_MODE, UNLOCK };

static int fd;
static unsigned seed = 1;
static char bytes[1 << 16];
/* The compiler must not unroll the loops. */
static volatile int stages = 4, directions = 3, levels = 6, iterations = 5;

static void check(long result)
{
    if (result < 0)
        abort();
}

static NOINLINE void access_file(enum kind kind)
{
    check(kind == GET           ? pread(fd, bytes, 64, 0)
          : kind == PUT         ? pwrite(fd, bytes, 512, 0)
          : kind == TRUNCATE    ? ftruncate(fd, 4096)
          : kind == SEEK        ? lseek(fd, 0, SEEK_SET)
          : kind == STAT        ? fstat(fd, &(struct stat){0})
          : kind == CHANGE_MODE ? fchmod(fd, 0644)
                                : flock(fd, LOCK_UN));
}

LAYER(layer1, access_file)
LAYER(layer2, layer1)
LAYER(layer3, layer2)
LAYER(layer4, layer3)
LAYER(layer5, layer4)
LAYER(deep_access, layer5)

static NOINLINE void make_noise(void (*access)(enum kind), int calls)
{
    for (int i = 0; i < calls; i++)
        access(SEEK + rand_r(&seed) % 4);
}

static NOINLINE void exchange(void)
{
    for (int direction = 0; direction < directions; direction++) {
        check(pwrite(fd, bytes, 512, 0));
        check(pread(fd, bytes, 512, 0));
    }
}

static NOINLINE void check_sum(void)
{
    check(ftruncate(fd, 4096));
}

static NOINLINE void save(void)
{
    check(write(fd, bytes, 4));
    check(write(fd, bytes, sizeof bytes));
    check(lseek(fd, 0, SEEK_SET));
}

static NOINLINE void run_steps(int steps)
{
    for (int step = 1; step <= steps; step++) {
        for (int stage = 0; stage < stages; stage++) {
            exchange();
            if (stage == directions / 4)
                check_sum();
        }
        if (step % 5 == 0)
            save();
    }
}

static NOINLINE void run_intervals(void)
{
    for (int step = 1; step <= 40 * iterations; step++) {
        if (step % 20 == 0)
            save();
        else
            exchange();
        access_file(STAT);
        if (step % 25 == 0)
            check_sum();
    }
}

static NOINLINE void descend(int level)
{
    access_file(GET);
    if (level > 1)
        descend(level - 1);
    NO_TAIL_CALL();
}

static NOINLINE void solve(int count)
{
    for (int i = 0; i < count; i++) {
        descend(levels);
        check_sum();
    }
}

static NOINLINE void run_tasks(void)
{
    int tasks = 0;
    for (int iteration = 0; iteration < iterations; iteration++) {
        deep_access(TRUNCATE);
        for (int left = 20 + rand_r(&seed) % 8; left > 0; left--, tasks++) {
            deep_access(GET);
            make_noise(deep_access, 3);
            nanosleep(&(struct timespec){0, 1000000}, NULL);
            deep_access(PUT);
            make_noise(deep_access, 3);
        }
    }
    printf("%d\n", tasks);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    check(fd = open("data", O_CREAT | O_RDWR, 0644));
    check(ftruncate(fd, 4096));
    make_noise(access_file, strcmp(mode, "intervals") == 0 ? 0 : 600);
    if (strcmp(mode, "intervals") == 0) {
        run_intervals();
    } else if (strcmp(mode, "steps") == 0) {
        run_steps(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 40);
    } else if (strcmp(mode, "recursion") == 0) {
        solve(4 * iterations); /* first solve */
        solve(6 * iterations); /* second solve */
    } else {
        run_tasks();
    }
    return 0;
}
