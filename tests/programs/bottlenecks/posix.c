/* Deliberate bottlenecks for the POSIX and stdio rules of `rondo diagnose`. See bottleneck.h. */
#include "bottleneck.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int create(const char *path, int flags)
{
    int fd = open(path, O_CREAT | O_RDWR | flags, 0600);
    CHECK(fd >= 0);
    return fd;
}

/* A file of so many MiB, at its start. */
static int prepare(const struct job *job, int size)
{
    int fd = create(job->own, 0);
    for (off_t i = 0; i < size; i++)
        CHECK(pwrite(fd, job->data, MIB, i * MIB) == MIB);
    return fd;
}

static void small_writes(const struct job *job)
{
    int fd = create(job->own, 0), size = job->is_faulty ? 64 : 4 * MIB;
    for (int done = 0; done < ROOM; done += size)
        CHECK(write(fd, job->data, size) == size); /* small-writes */
}

static void small_reads(const struct job *job)
{
    int fd = prepare(job, 8), size = job->is_faulty ? 32 : 4 * MIB;
    for (int done = 0; done < ROOM; done += size)
        CHECK(read(fd, job->data, size) == size); /* small-reads */
}

static void metadata_heavy(const struct job *job)
{
    struct stat status;
    close(prepare(job, 1));
    for (int i = 0; i < (job->is_faulty ? 100000 : 1); i++)
        CHECK(stat(job->own, &status) == 0); /* metadata-heavy */
}

static void random_access(const struct job *job)
{
    enum { PIECES = 1 << 17, PIECE = 256 };
    int fd = prepare(job, PIECES * PIECE / MIB), size = job->is_faulty ? PIECE : 4 * MIB;
    unsigned place = 0;
    for (int done = 0; done < PIECES * PIECE; done += size) {
        place = (place * 69069 + 1) % PIECES;
        off_t offset = job->is_faulty ? (off_t)place * PIECE : done;
        CHECK(pread(fd, job->data, size, offset) == size); /* random-access */
    }
}

static void misaligned(const struct job *job)
{
    int fd = create(job->own, 0), size = job->is_faulty ? 24 * KIB : 3 * MIB;
    for (int round = 0; round < 16; round++)
        for (off_t at = job->is_faulty ? 100 : 0; at < 24L * MIB; at += size)
            CHECK(pwrite(fd, job->data, size, at) == size); /* misaligned */
}

static void redundant_reads(const struct job *job)
{
    int fd = prepare(job, 8);
    for (int i = 0; i < (job->is_faulty ? 100 : 1); i++)
        CHECK(pread(fd, job->data, ROOM, 0) == ROOM); /* redundant-reads */
}

static void random_stream(const struct job *job)
{
    enum { PIECES = 1 << 15, PIECE = 512 };
    FILE *file = fdopen(prepare(job, PIECES * PIECE / MIB), "r");
    unsigned place = 0;
    for (int i = 0; job->is_faulty && i < PIECES; i++) {
        place = (place * 69069 + 1) % PIECES;
        CHECK(fseek(file, (long)place * PIECE, SEEK_SET) == 0);
        CHECK(fread(job->data, PIECE, 1, file) == 1); /* random-stream */
    }
    CHECK(job->is_faulty || fread(job->data, ROOM, 1, file) == 1);
}

static void all_read_all(const struct job *job)
{
    enum { PIECES = 24 };
    int fd = create("out/all.dat", 0);
    CHECK(ftruncate(fd, (off_t)PIECES * ROOM) == 0);
    for (int i = 0; i < PIECES; i++) {
        if (job->is_faulty || job->rank == 0)
            CHECK(read(fd, job->data, ROOM) == ROOM); /* all-read-all */
        if (!job->is_faulty)
            MPI_Bcast(job->data, ROOM, MPI_BYTE, 0, MPI_COMM_WORLD);
    }
}

static void single_writer(const struct job *job)
{
    int fd = create("out/all.dat", 0);
    for (off_t piece = 0; piece < 32; piece++)
        if (job->rank == (job->is_faulty ? 0 : piece % job->ranks))
            CHECK(pwrite(fd, job->data, ROOM / 2, piece * ROOM / 2) == ROOM / 2); /* single-writer */
}

static void rank_imbalance(const struct job *job)
{
    int fd = create(job->own, 0), pieces = !job->is_faulty ? 8 : job->rank == 2 ? 40 : 4;
    for (int i = 0; i < pieces; i++)
        CHECK(write(fd, job->data, ROOM / 2) == ROOM / 2); /* rank-imbalance */
}

static void file_per_process(const struct job *job)
{
    enum { STEPS = 2000 };
    for (int step = 0; step < (job->is_faulty ? STEPS : 1); step++) {
        char path[64];
        snprintf(path, sizeof path, "out/step%d.%d", step, job->is_faulty ? job->rank : 0);
        int fd = open(path, O_CREAT | O_WRONLY, 0600); /* file-per-process */
        int size = job->is_faulty ? KIB : STEPS * KIB;
        CHECK(pwrite(fd, job->data, size, job->is_faulty ? 0 : (off_t)job->rank * size) == size && close(fd) == 0);
    }
}

static void excess_seeks(const struct job *job)
{
    int fd = create(job->own, 0);
    for (off_t piece = 0; piece < 4; piece++) {
        for (int i = 0; i < (job->is_faulty ? 200000 : 1); i++)
            CHECK(lseek(fd, piece * MIB, SEEK_SET) >= 0); /* excess-seeks */
        CHECK(write(fd, job->data, MIB) == MIB);
    }
}

/* Where a sync costs nothing, as in memory, their number must make up for it. */
static void excess_sync(const struct job *job)
{
    int fd = prepare(job, 1);
    double end = MPI_Wtime() + 0.2;
    for (int i = 0; i < 1 || (job->is_faulty && (i < 20 || MPI_Wtime() < end)); i++)
        CHECK(fsync(fd) == 0); /* excess-sync */
}

static void stdio_bulk(const struct job *job)
{
    FILE *file = fopen(job->own, "w");
    CHECK(file != NULL);
    for (int i = 0; job->is_faulty && i < 400000; i++)
        fprintf(file, "%.12e\n", i / 7.0); /* stdio-bulk */
    CHECK((job->is_faulty || fwrite(job->data, ROOM, 1, file) == 1) && fclose(file) == 0);
}

/* The weather code CM1: all ranks read most of the bytes at the start, and later one writes little by little. */
static void cm1(const struct job *job)
{
    int fd = prepare(job, 1), size = job->is_faulty ? 16 : MIB;
    CHECK(ftruncate(fd, 4L * ROOM) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(read(fd, job->data, ROOM) == ROOM);
    MPI_Barrier(MPI_COMM_WORLD);
    fd = create("out/history.dat", 0);
    for (off_t at = 0; at < 4L * MIB; at += size)
        if (job->rank == (job->is_faulty ? 0 : at / MIB % job->ranks))
            CHECK(pwrite(fd, job->data, size, at) == size); /* cm1 */
}

int main(int argc, char **argv)
{
    static const struct plant PLANTS[] = {{"small-writes", small_writes},
                                          {"small-reads", small_reads},
                                          {"metadata-heavy", metadata_heavy},
                                          {"random-access", random_access},
                                          {"misaligned", misaligned},
                                          {"redundant-reads", redundant_reads},
                                          {"single-writer", single_writer},
                                          {"rank-imbalance", rank_imbalance},
                                          {"file-per-process", file_per_process},
                                          {"excess-seeks", excess_seeks},
                                          {"excess-sync", excess_sync},
                                          {"stdio-bulk", stdio_bulk},
                                          {"random-stream", random_stream},
                                          {"all-read-all", all_read_all},
                                          {"cm1", cm1},
                                          {NULL, NULL}};
    return run_plant(argc, argv, PLANTS, NULL);
}
