/* Makes calls in no regular order, with random sizes and offsets, as a database does. Usage: random_calls CALLS FILE */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_BYTES = 60000, LARGEST = 500 };

static int below(int limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (unsigned)limit);
}

static ssize_t make_call(int fd)
{
    static char data[LARGEST];
    struct stat status;
    size_t size = 1 + (size_t)below(LARGEST);
    switch (below(5)) {
    case 0:
        return pwrite(fd, data, size, below(FILE_BYTES));
    case 1:
        return pread(fd, data, size, below(FILE_BYTES));
    case 2:
        return lseek(fd, below(FILE_BYTES), SEEK_SET);
    case 3:
        return fstat(fd, &status);
    default:
        return pread(fd, data, 8, 0);
    }
}

int main(int argc, char **argv)
{
    int fd = argc == 3 ? open(argv[2], O_RDWR | O_CREAT, 0644) : -1;
    for (long left = fd < 0 ? 0 : strtol(argv[1], NULL, 10); left > 0; left--)
        if (make_call(fd) < 0)
            return EXIT_FAILURE;
    return fd < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
