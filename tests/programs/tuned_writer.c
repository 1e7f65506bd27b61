/* Writes one shared file with the sizes and hints that it is told to use.
 *
 *     Usage: tuned_writer FILE ROUNDS WRITE_BYTES MESSAGE_BYTES [KEY VALUE]...
 *
 * In each round every rank takes part in one MPI_Bcast of MESSAGE_BYTES, and makes one MPI_File_write_at_all. */
#include "check.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    static char data[1 << 16];
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(argc >= 5);
    int rounds = (int)strtol(argv[2], NULL, 10), write_bytes = (int)strtol(argv[3], NULL, 10),
        message_bytes = (int)strtol(argv[4], NULL, 10);
    CHECK(write_bytes <= (int)sizeof data && message_bytes <= (int)sizeof data);

    MPI_Info info;
    MPI_File file;
    MPI_Info_create(&info);
    for (int i = 5; i + 1 < argc; i += 2)
        MPI_Info_set(info, argv[i], argv[i + 1]);
    CHECK(MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_WRONLY | MPI_MODE_CREATE, info, &file) == MPI_SUCCESS);
    for (int round = 0; round < rounds; round++) {
        MPI_Offset offset = ((MPI_Offset)round * ranks + rank) * write_bytes;
        MPI_Bcast(data, message_bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
        CHECK(MPI_File_write_at_all(file, offset, data, write_bytes, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    }
    MPI_File_close(&file);
    MPI_Info_free(&info);
    MPI_Finalize();
    return 0;
}
