/* Sends, writes and exposes heap blocks whose addresses differ on each rank and in each run, through datatypes that are
 * built with MPI_Get_address. Usage: scattered_blocks DIR buffer|bottom|view|target|extent|nested
 *
 * Each rank writes its blocks to DIR/data at offsets that move with the rank. With `buffer` and `bottom` the datatype
 * only describes memory. The other modes also use it in a way that makes its displacements matter. Each rank writes
 * the displacements of its datatypes to DIR/expected.RANK, a line each, as a JSON array. */
#include "check.h"

#include <mpi.h>
#include <string.h>
#include <sys/random.h>

enum { BLOCKS = 12, MOST_RANKS = 64, POOL = 1 << 20 };

static int rank, ranks;
static FILE *expected;

static void report(const MPI_Aint *displacements)
{
    for (int i = 0; i < BLOCKS; i++)
        fprintf(expected, "%c%ld", i == 0 ? '[' : ',', (long)displacements[i]);
    fputs("]\n", expected);
}

static int length_of(int block)
{
    return 3 + block * block * 7 % 40;
}

static MPI_Datatype type_in_file(const int *lengths)
{
    MPI_Aint offsets[BLOCKS], start = 0;
    for (int i = 0; i < BLOCKS; start += (MPI_Aint)8 * lengths[i++] * MOST_RANKS)
        offsets[i] = start + (MPI_Aint)8 * lengths[i] * rank;
    MPI_Datatype type;
    MPI_Type_create_hindexed(BLOCKS, lengths, offsets, MPI_DOUBLE, &type);
    report(offsets);
    return type;
}

/* The blocks lie in rising order, as a file view needs, at random distances. */
static MPI_Datatype type_in_memory(const int *lengths, char *pool, int is_absolute)
{
    MPI_Aint displacements[BLOCKS], base = 0;
    MPI_Datatype types[BLOCKS], type;
    unsigned char noise[BLOCKS];
    CHECK(getrandom(noise, sizeof noise, 0) == sizeof noise);
    if (!is_absolute)
        MPI_Get_address(pool, &base);
    for (int i = 0; i < BLOCKS; i++) {
        pool += 1024 + (size_t)64 * noise[i];
        MPI_Get_address(pool, &displacements[i]);
        displacements[i] -= base;
        types[i] = MPI_DOUBLE;
    }
    MPI_Type_create_struct(BLOCKS, lengths, displacements, types, &type);
    report(displacements);
    return type;
}

static void use_exactly(const char *mode, MPI_Datatype type, MPI_File file, char *pool)
{
    MPI_Aint bound, extent;
    MPI_Datatype outer;
    MPI_Win window;
    if (strcmp(mode, "view") == 0) {
        MPI_File_set_view(file, 0, MPI_DOUBLE, type, "native", MPI_INFO_NULL);
    } else if (strcmp(mode, "extent") == 0) {
        MPI_Type_get_extent(type, &bound, &extent);
    } else if (strcmp(mode, "nested") == 0) {
        MPI_Type_contiguous(1, type, &outer);
        MPI_Type_free(&outer);
    } else if (strcmp(mode, "target") == 0) {
        MPI_Win_create(pool + POOL, POOL, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        MPI_Win_fence(0, window);
        MPI_Put(pool, 1, type, (rank + 1) % ranks, 0, 1, type, window);
        MPI_Win_fence(0, window);
        MPI_Win_free(&window);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char path[4096], *pool = calloc(2, POOL), *text;
    size_t size;
    expected = open_memstream(&text, &size);
    CHECK(pool != NULL && expected != NULL && ranks <= MOST_RANKS);
    int lengths[BLOCKS], is_absolute = strcmp(argv[2], "bottom") == 0;
    for (int i = 0; i < BLOCKS; i++)
        lengths[i] = length_of(i);

    /* The two datatypes get the same slot in turn. */
    MPI_File file;
    snprintf(path, sizeof path, "%s/data", argv[1]);
    CHECK(MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_Datatype type = type_in_file(lengths);
    MPI_Type_commit(&type);
    MPI_File_set_view(file, 0, MPI_DOUBLE, type, "native", MPI_INFO_NULL);
    MPI_Type_free(&type);
    type = type_in_memory(lengths, pool, is_absolute);
    MPI_Type_commit(&type);
    void *buffer = is_absolute ? MPI_BOTTOM : pool;
    MPI_File_write_all(file, buffer, 1, type, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(buffer, 1, type, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    use_exactly(argv[2], type, file, pool);
    MPI_Type_free(&type);
    MPI_File_close(&file);
    MPI_Finalize();

    snprintf(path, sizeof path, "%s/expected.%02d", argv[1], rank);
    FILE *out = fopen(path, "w");
    CHECK(out != NULL && fclose(expected) == 0 && fputs(text, out) >= 0 && fclose(out) == 0);
    free(text);
    free(pool);
    return 0;
}
