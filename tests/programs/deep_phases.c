/* Two phases of file accesses in random order, made so deep in a library that no call site reaches their loops.
 * The first phase writes the file "first", and the second reads "second". Both look at "log" now and then.
 * Prints how often each kind of access ran. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The barrier keeps the compiler from turning the call before it into a jump. */
#define LAYER(name, inner)                                       \
    static __attribute__((noinline)) void name(int fd, int kind) \
    {                                                            \
        inner(fd, kind);                                         \
        __asm__ volatile("");                                    \
    }

enum { KINDS = 4, ACCESSES = 1200 };

static long counts[2 * KINDS + 1];

static __attribute__((noinline)) void access_file(int fd, int kind)
{
    static char bytes[512];
    long result = 0;
    if (kind == 0)
        result = pwrite(fd, bytes, 512, 0);
    else if (kind == 1)
        result = lseek(fd, 0, SEEK_SET);
    else if (kind == 2)
        result = ftruncate(fd, 100);
    else if (kind == 3)
        result = fchmod(fd, 0644);
    else if (kind == 4)
        result = pread(fd, bytes, 64, 0);
    else if (kind == 5)
        result = fcntl(fd, F_GETFL);
    else if (kind == 6)
        result = posix_fadvise(fd, 0, 0, POSIX_FADV_NORMAL);
    else if (kind == 7)
        result = flock(fd, LOCK_UN);
    else
        result = fstat(fd, &(struct stat){0});
    if (result < 0)
        abort();
    counts[kind]++;
}

LAYER(layer1, access_file)
LAYER(layer2, layer1)
LAYER(layer3, layer2)
LAYER(layer4, layer3)
LAYER(layer5, layer4)
LAYER(layer6, layer5)

int main(void)
{
    unsigned seed = 1;
    int first = open("first", O_CREAT | O_WRONLY, 0644), second = open("second", O_CREAT | O_RDWR, 0644);
    int log = open("log", O_CREAT | O_WRONLY, 0644);
    if (ftruncate(second, 64) != 0)
        return 1;
    for (int i = 0; i < 2 * ACCESSES; i++) {
        layer6(i < ACCESSES ? first : second, i / ACCESSES * KINDS + rand_r(&seed) % KINDS);
        if (rand_r(&seed) % 8 == 0)
            layer6(log, 2 * KINDS);
        nanosleep(&(struct timespec){0, 20000}, NULL);
    }
    static const char *const NAMES[] = {"pwrite", "lseek", "ftruncate",     "fchmod",
                                        "pread",  "fcntl", "posix_fadvise", "flock"};
    for (int kind = 0; kind < 2 * KINDS; kind++)
        printf("%s %ld\n", NAMES[kind], counts[kind]);
    return 0;
}
