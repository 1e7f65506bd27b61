/* Opens files in ./out with each flag whose value differs between processors. The last open passes on what F_GETFL
 * returned, which includes the kernel's O_LARGEFILE. */
#include "check.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void)
{
    CHECK(mkdir("out", 0700) == 0);
    int fd = open("out/data", O_WRONLY | O_CREAT | O_NOFOLLOW, 0600);
    CHECK(write(fd, "12345", 5) == 5 && symlink("data", "out/link") == 0);
    CHECK(open("out", O_RDONLY | O_DIRECTORY) >= 0);
    /* These two fail whatever the file system supports. */
    CHECK(open("out/absent", O_RDONLY | O_DIRECT) < 0);
    CHECK(open("out/absent", O_RDWR | O_TMPFILE, 0600) < 0);
    CHECK(open("out/link", fcntl(fd, F_GETFL) & ~O_NOFOLLOW) >= 0);
    return 0;
}
