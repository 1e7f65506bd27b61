/* A library that is built for a glibc of 2.34 or later. It uses the functions that glibc 2.28 lacks, on the file
 * ./input: directly, from a constructor and through a table. It closes the file in bulk, and reads a pipe that takes
 * its number. */
#include "check.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int (*table[])(int, struct stat *) = {fstat};
static struct stat status;

__attribute__((constructor)) static void start(void)
{
    CHECK(lstat("input", &status) == 0);
}

static void read_pipe_at(int fd)
{
    int ends[2];
    char byte;
    CHECK(pipe(ends) == 0 && ends[0] == fd && write(ends[1], "x", 1) == 1 && read(fd, &byte, 1) == 1);
    close(ends[0]);
    close(ends[1]);
}

int use_newer_functions(void)
{
    char entries[1024];
    CHECK(stat("input", &status) == 0);
    int fd = open("input", O_RDONLY);
    CHECK(table[0](fd, &status) == 0);
    closefrom(fd);
    read_pipe_at(fd);
    fd = open("input", O_RDONLY);
    if (close_range((unsigned)fd, (unsigned)fd, 0) != 0)
        closefrom(fd);
    read_pipe_at(fd);
    CHECK(getdents64(open(".", O_RDONLY), entries, sizeof entries) > 0);
    return 0;
}
