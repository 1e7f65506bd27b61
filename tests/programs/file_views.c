/* Writes through MPI-IO views with each kind of file pointer, and prints [rank, call, offset, bytes] for each write.
 * The offset is where the data is then found in the file. Usage: file_views FILE */
#include "check.h"

#include <mpi.h>

enum { ITEMS = 3, MOST_WRITES = 32 };

static int rank, size, writes, items[MOST_WRITES][ITEMS];
static const char *calls[MOST_WRITES];

/* Data that occurs nowhere else in the file. */
static int *data_for(const char *call)
{
    CHECK(writes < MOST_WRITES);
    calls[writes] = call;
    for (int i = 0; i < ITEMS; i++)
        items[writes][i] = (1 + rank) << 16 | writes << 8 | i;
    return items[writes++];
}

#define WRITE(call, ...) CHECK(call(__VA_ARGS__, data_for(#call), ITEMS, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS)

/* Each rank sees two integers in every 2 * size, from a displacement on. */
static void write_interleaved(MPI_File file)
{
    MPI_Datatype pair, tile;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, 8L * size, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, 1000 + 8L * rank, MPI_INT, tile, "native", MPI_INFO_NULL);
    WRITE(MPI_File_write, file);
    WRITE(MPI_File_write, file);
    WRITE(MPI_File_write_at, file, 21);
    WRITE(MPI_File_write_all, file);
    WRITE(MPI_File_write_at_all, file, 30);
    MPI_File_seek(file, 41, MPI_SEEK_CUR);
    WRITE(MPI_File_write, file);
    MPI_Type_free(&tile);
    MPI_Type_free(&pair);
}

static void write_by_shared_pointer(MPI_File file)
{
    MPI_File_set_view(file, 20000, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    WRITE(MPI_File_write_ordered, file);
    WRITE(MPI_File_write_ordered, file);
    MPI_File_seek_shared(file, 100, MPI_SEEK_SET);
    for (int turn = 0; turn < size; turn++) {
        if (turn == rank)
            WRITE(MPI_File_write_shared, file);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void print_account(const char *path)
{
    static int contents[10000];
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    size_t count = fread(contents, sizeof *contents, sizeof contents / sizeof *contents, file);
    fclose(file);
    for (int i = 0; i < writes; i++) {
        size_t at = 0;
        while (contents[at] != items[i][0])
            CHECK(++at < count);
        printf("[%d,\"%s\",%zu,%zu]\n", rank, calls[i], at * sizeof *contents, sizeof items[i]);
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    MPI_File file;
    CHECK(argc == 2);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    WRITE(MPI_File_write_at, file, 100L * rank);
    write_interleaved(file);
    write_by_shared_pointer(file);
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
    print_account(argv[1]);
    MPI_Finalize();
    return 0;
}
