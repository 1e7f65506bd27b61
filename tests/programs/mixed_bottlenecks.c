/* I/O bottlenecks that involve several functions and many files. Prints as JSON how often it called each function.
 * Usage: mixed_bottlenecks seeks|metadata|reopens|writes|syncs, in a directory that has ./out. */
#include "check.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILES = 4000, OTHER_FILES = 300, MANY = 60000, FEWER = 25000, SYNCS = 300 };

static void seeks(void)
{
    FILE *file = fopen("out/part1", "w+");
    int fd = open("out/part2", O_CREAT | O_RDWR, 0600);
    CHECK(file != NULL && fd >= 0 && fputc('x', file) == 'x' && write(fd, "xy", 2) == 2);
    for (int i = 0; i < MANY; i++)
        CHECK(lseek(fd, i, SEEK_SET) == i && (i >= FEWER || fseeko(file, i, SEEK_SET) == 0));
    printf("{\"lseek\": %d, \"fseeko\": %d}\n", MANY, FEWER);
}

static void metadata(void)
{
    struct stat status;
    for (int i = 0; i < FILES + OTHER_FILES; i++) {
        char path[32];
        snprintf(path, sizeof path, i < FILES ? "out/part%d" : "out/index%d", i);
        CHECK(close(open(path, O_CREAT | O_WRONLY, 0600)) == 0 && stat(path, &status) == 0 && stat(path, &status) == 0);
    }
    printf("{\"open\": %d, \"close\": %d, \"stat\": %d}\n", FILES + OTHER_FILES, FILES + OTHER_FILES,
           2 * (FILES + OTHER_FILES));
}

static void touch(const char *path, int looks)
{
    struct stat status;
    CHECK(close(open(path, O_CREAT | O_WRONLY, 0600)) == 0);
    for (int i = 0; i < looks; i++)
        CHECK(stat(path, &status) == 0);
}

/* The file that is opened once is at fault only for its stats. */
static void reopens(void)
{
    for (int i = 0; i <= SYNCS; i++)
        touch(i == 0 ? "once" : "out/often", i == 0 ? SYNCS : 1);
    printf("{\"open\": %d, \"close\": %d, \"stat\": %d}\n", SYNCS + 1, SYNCS + 1, 2 * SYNCS);
}

static void writes(void)
{
    int fd = open("out/part1", O_CREAT | O_WRONLY, 0600);
    for (int i = 0; i < MANY; i++)
        CHECK(write(fd, "x", 1) == 1 && (i >= FEWER || pwrite(fd, "y", 1, i + 1) == 1));
    printf("{\"write\": %d, \"pwrite\": %d}\n", MANY, FEWER);
}

static void syncs(void)
{
    int fd = open("out/part1", O_CREAT | O_WRONLY, 0600);
    for (int i = 0; i < SYNCS; i++)
        CHECK(fsync(fd) == 0 && (i % 3 != 0 || fdatasync(fd) == 0));
    printf("{\"fsync\": %d, \"fdatasync\": %d}\n", SYNCS, SYNCS / 3);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    (strcmp(argv[1], "seeks") == 0      ? seeks
     : strcmp(argv[1], "metadata") == 0 ? metadata
     : strcmp(argv[1], "reopens") == 0  ? reopens
     : strcmp(argv[1], "writes") == 0   ? writes
                                        : syncs)();
    return 0;
}
