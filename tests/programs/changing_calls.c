/* Makes calls whose file, region, size and outcome keep changing at the same call sites. Prints the columns of the CSV
 * export that it knows: call, file, offset, bytes, result, error and region. Usage: changing_calls ROUNDS DIR */
#include <errno.h>
#include <fcntl.h>
#include <rondo/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILES = 3, LONGEST_WRITE = 200, LONG_NAME = 3000 };

static char region[LONG_NAME + 1];

static void write_to(int fd, const char *path, long offset, long size)
{
    static const char BYTES[LONGEST_WRITE];
    long result = pwrite(fd, BYTES, (size_t)size, offset);
    printf("pwrite,%s,%ld,%ld,%ld,,%s\n", path, offset, size, result, region);
}

static void look_for(const char *path, int mode)
{
    int result = access(path, mode);
    const char *error = result == 0 ? "" : errno == EINVAL ? "EINVAL" : "EACCES";
    printf("access,%s,,,%d,%s,%s\n", path, result, error, region);
}

static void change_region(long round)
{
    if (region[0] != '\0')
        rondo_region_end(region);
    memset(region, 0, sizeof region);
    memset(region, 'a' + (int)(round % 26), round % 5 == 0 ? LONG_NAME : (size_t)(round % 4));
    if (region[0] != '\0')
        rondo_region_begin(region);
}

int main(int argc, char **argv)
{
    char paths[FILES][4096];
    int fds[FILES];
    if (argc != 3)
        return 2;
    for (int i = 0; i < FILES; i++) {
        snprintf(paths[i], sizeof paths[i], "%s/data%d", argv[2], 1 + i * 10);
        fds[i] = open(paths[i], O_CREAT | O_WRONLY, 0600);
    }
    static const int MODES[] = {F_OK, X_OK, X_OK, 0x7000};
    for (long round = 0, rounds = strtol(argv[1], NULL, 10); round < rounds; round++) {
        if (round % 701 == 0)
            change_region(round / 701);
        int file = (int)(round / 7 % FILES);
        write_to(fds[file], paths[file], round * round % 1000003, 1 + round % LONGEST_WRITE);
        if (round % 3 == 0)
            look_for(paths[file], MODES[round / 3 % 4]);
    }
    return 0;
}
