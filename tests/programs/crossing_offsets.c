/* Writes two records in each round of a nest of loops. One moves through the file and overtakes the other, which first
 * happens in the last rounds of the inner loop. */
#include "check.h"

#include <fcntl.h>
#include <unistd.h>

int main(void)
{
    int fd = open("data", O_WRONLY | O_CREAT, 0644);
    for (off_t outer = 0; outer < 1000; outer++) {
        for (off_t inner = 0; inner < 50; inner++) {
            CHECK(pwrite(fd, "moving", 6, 1000 * outer + 100 * inner) == 6);
            CHECK(pwrite(fd, "fixed", 5, 599995) == 5);
        }
        CHECK(lseek(fd, 0, SEEK_SET) == 0);
    }
    return 0;
}
