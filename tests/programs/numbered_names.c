/* numbered_names FIRST STRIDE STEPS: puts numbers that follow from the first two into every kind of name. Each rank
 * writes a file in each step, and reads its neighbour's. */
#include <fcntl.h>
#include <mpi.h>
#include <rondo/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOM = 128 };

static char *named(char text[ROOM], const char *format, long first, long second)
{
    snprintf(text, ROOM, format, first, second);
    return text;
}

static void use_hints(long first, long stride)
{
    char key[ROOM], value[ROOM], host[MPI_MAX_PROCESSOR_NAME], list[MPI_MAX_PROCESSOR_NAME + 4];
    MPI_Info info;
    MPI_File file;
    MPI_Info_create(&info);
    MPI_Info_set(info, "patient", named(value, "%ld", first, 0));
    MPI_Info_set(info, named(key, "%ld", stride, 0), named(value, "/ward/%ld:%ld", first, stride));
    MPI_Info_set(info, "cb_buffer_size", "65536");
    MPI_Get_processor_name(host, &(int){0});
    snprintf(list, sizeof list, "%s:1", host);
    MPI_Info_set(info, "cb_config_list", list);
    MPI_File_open(MPI_COMM_WORLD, named(value, "out/all-%ld", first, 0), MPI_MODE_CREATE | MPI_MODE_WRONLY, info,
                  &file);
    MPI_File_close(&file);
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    char name[ROOM], other[ROOM], byte = 0;
    int rank, ranks, failed = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long first = strtol(argv[1], NULL, 10), stride = strtol(argv[2], NULL, 10), steps = strtol(argv[3], NULL, 10);
    MPI_Comm_set_name(MPI_COMM_WORLD, named(name, "ward %ld", first, 0));
    use_hints(first, stride);
    rondo_region_begin(named(name, "case %ld", first, 0));
    for (long step = first; step < first + steps * stride; step += stride) {
        int fd = open(named(name, "out/scan_%012ld.r%ld", step, rank), O_CREAT | O_WRONLY, 0600);
        failed |= write(fd, &byte, 1) != 1 || close(fd) != 0;
        MPI_Barrier(MPI_COMM_WORLD);
        fd = open(named(name, "out/scan_%012ld.r%ld", step, (rank + 1) % ranks), O_RDONLY);
        failed |= read(fd, &byte, 1) != 1 || close(fd) != 0;
    }
    rondo_region_end(named(name, "case %ld", first, 0));
    named(other, "out/latest.%ld.%ld", stride, rank);
    failed |= symlink(named(name, "scan_%012ld.r%ld", first, rank), other) != 0 || stat(other, &(struct stat){0}) != 0;
    MPI_Finalize();
    return failed;
}
