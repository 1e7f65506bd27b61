/* A recorder that runs out of memory, or is killed at any instruction, must keep every call that it had finished. */
#include "random_jobs.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Returns how many calls a stream's image holds, having checked each. */
static uint64_t check_image(const struct stream *stream, const struct program *program, uint64_t *lost)
{
    rondo_trace *trace = trace_of_bundle(bundle_of_stream(&stream->arena, CLOCK), 1);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    uint64_t calls = check_rank(cursor, program, 0);
    *lost = rondo_trace_info(trace)->lost_calls;
    CU_ASSERT_EQUAL(rondo_trace_info(trace)->complete, *lost == 0);
    rondo_cursor_close(cursor);
    rondo_close(trace);
    return calls;
}

static void a_recorder_without_memory_keeps_what_it_has(void)
{
    int starved = 0;
    for (int round = 0; round < trials(40); round++) {
        struct program program = random_program(1, 5000);
        struct stream stream;
        uint64_t progress = 0, lost;
        open_stream(&stream, 0);
        size_t reserved = stream.arena.reserved;
        stream.arena.reserved = stream.arena.mapped + random_between(0, 100) * 4096;
        run_into(&stream, &program, 0, &progress);
        uint64_t kept = check_image(&stream, &program, &lost);
        CU_ASSERT_EQUAL(kept + lost, progress);
        starved += lost > 0;
        stream.arena.reserved = reserved;
        stream_close(&stream);
    }
    CU_ASSERT(starved >= 10);
}

/* Moves the stream into memory that a child shares, as the spool does. */
static void share_image(struct stream *stream, size_t size)
{
    struct arena *arena = &stream->arena;
    void *copy = arena_copy(&plain_arena, arena->base, arena->used);
    CU_ASSERT_FATAL(mmap(arena->base, size, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == arena->base);
    memcpy(arena->base, copy, arena->used);
    arena->mapped = size;
}

static void a_killed_recorder_leaves_every_finished_call(void)
{
    volatile uint64_t *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CU_ASSERT_FATAL(progress != MAP_FAILED);
    for (int round = 0; round < trials(150); round++) {
        struct program program = random_program(1, 100000);
        struct stream stream;
        open_stream(&stream, 0);
        share_image(&stream, (size_t)256 << 20);
        *progress = 0;
        long microseconds = (long)random_between(20, 3000);
        pid_t child = fork();
        if (child == 0) {
            /* A timer stops it at an arbitrary instruction, however busy the machine is. */
            timer_t timer;
            timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                         &timer);
            timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = microseconds * 1000}, NULL);
            run_into(&stream, &program, 0, progress);
            _exit(0);
        }
        CU_ASSERT_FATAL(child > 0 && waitpid(child, NULL, 0) == child);
        arena_rollback(&stream.arena);
        uint64_t lost, kept = check_image(&stream, &program, &lost);
        CU_ASSERT(kept == *progress || kept == *progress + 1);
        stream_close(&stream);
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(a_recorder_without_memory_keeps_what_it_has),
        TEST(a_killed_recorder_leaves_every_finished_call),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
