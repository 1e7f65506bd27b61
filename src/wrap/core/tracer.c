#include "wrap/core/tracer.h"

#include "base/raw_syscalls.h"
#include "wrap/core/collect_streams.h"
#include "wrap/core/settings.h"
#include "wrap/core/thread.h"
#include "wrap/core/warnings.h"
#include "wrap/interpose/dlopen_hooks.h"
#include "wrap/interpose/tracer_detection.h"
#include "wrap/process/fork_exec.h"
#include "wrap/process/process_events.h"
#include "wrap/process/process_tree.h"

#include <errno.h>
#include <locale.h>

struct tracer tracer;

uint64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Reads both clocks at one moment. It takes the best of four tries, since an interruption would skew every time. */
static void read_clocks(uint64_t *ticks, uint64_t *nanoseconds)
{
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = clock_ticks(), now = clock_nanoseconds(CLOCK_MONOTONIC), width = clock_ticks() - before;
        if (width < narrowest || attempt == 0) {
            narrowest = width;
            *ticks = before + width / 2;
            *nanoseconds = now;
        }
    }
}

/* A slow counter needs some time before its rate can be measured. Until then the stated rate is the better one. */
double clock_nanoseconds_per_tick(void)
{
    enum { LEAST_MEASURED_COUNTS = 10000 };
    uint64_t ticks, nanoseconds;
    read_clocks(&ticks, &nanoseconds);
    if (CYCLE_COUNTER_MAY_BE_SLOW && tracer.clock == CLOCK_CYCLES &&
        ticks < (uint64_t)LEAST_MEASURED_COUNTS * tracer.ticks_per_count)
        return 1e9 / ((double)cycle_counter_hertz() * tracer.ticks_per_count);
    return tracer.clock != CLOCK_CYCLES || ticks == 0
               ? 1
               : (double)(nanoseconds - tracer.origin_nanoseconds) / (double)ticks;
}

static uint32_t ticks_per_count(void)
{
    static const uint64_t TICKS_PER_SECOND = 2500000000;
    uint64_t hertz = cycle_counter_hertz();
    return hertz == 0 ? 1 : (uint32_t)larger(TICKS_PER_SECOND / hertz, 1);
}

static void reset_clock(void)
{
    uint64_t ticks, nanoseconds;
    read_clocks(&ticks, &nanoseconds);
    tracer.origin_ticks += ticks;
    tracer.origin_nanoseconds = nanoseconds;
}

/* Estimates the part of a stub that its own clock readings miss. That takes about as long as two readings. */
static uint64_t time_two_readings(void)
{
    enum { ROUNDS = 4, PAIRS = CYCLE_COUNTER_MAY_BE_SLOW ? 128 : 8 };
    uint64_t least = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_ticks(), end = start;
        for (int i = 0; i < 2 * PAIRS; i++)
            end = clock_ticks();
        least = smaller(least, (end - start) / PAIRS);
    }
    return least;
}

void tracer_start(void)
{
    enum tracer_phase unstarted = TRACER_UNSTARTED;
    if (!atomic_compare_exchange_strong(&tracer.phase, &unstarted, TRACER_STARTING))
        return;
    uint64_t began = clock_nanoseconds(CLOCK_MONOTONIC);
    tracer.pid = syscall(SYS_getpid);
    warn_start();
    settings_load();
    if (settings.disabled || tracer_is_duplicate() ||
        (tracer_preload_path() != NULL && is_launcher_or_rondo(program_invocation_short_name))) {
        tracer.phase = TRACER_STOPPED;
        return;
    }
    exclusions_compile();
    tracer.layers = settings.layers;
    tracer.is_exact = settings.timing == TIMING_EXACT;
    tracer.clock = settings.timing == TIMING_NONE ? CLOCK_OFF
                   : cycle_counter_is_invariant() ? CLOCK_CYCLES
                                                  : CLOCK_SYSTEM;
    tracer.ticks_per_count = ticks_per_count();
    reset_clock();
    tracer.unmeasured = time_two_readings();
    struct causes causes = waits_read(tree_start());
    double spent = (double)(clock_nanoseconds(CLOCK_MONOTONIC) - began) / clock_nanoseconds_per_tick();
    causes.time = clock_shared(clock_ticks()) - (uint64_t)spent;
    waits_begin(causes);
    tracer.phase = TRACER_RECORDING;
}

bool tracer_is_in_child(void)
{
    return syscall(SYS_getpid) != tracer.pid;
}

void tracer_enter_child(void)
{
    tracer.pid = syscall(SYS_getpid);
    tracer.lost = tracer.loading = 0;
    tracer.is_forked = true;
    tracer.phase = TRACER_RECORDING;
    reset_clock();
}

/* Stops recording calls. Under `rondo run`, the process stays the root of any children that are traced. */
static void leave_program_alone(void)
{
    tracer.layers = 0;
    if (threads_pause()) {
        struct collected_streams collected = collect_streams();
        collected_remove_journals(&collected);
        collected_free(&collected);
        threads_resume();
    }
    if (!tree_is_run())
        tracer.phase = TRACER_STOPPED;
}

__attribute__((constructor(101))) static void prepare(void)
{
    int error = errno;
    tracer_start();
    if (tracer_is_recording()) {
        fork_handlers_init();
        process_exit_init();
        threads_init();
        uint64_t began = tracer.origin_nanoseconds;
        bool is_excluded = exclusions_program_is_excluded();
        events_note_program(began, is_excluded);
        if (is_excluded)
            leave_program_alone();
        else
            dlopen_hooks_init();
        if (tree_is_first())
            settings_warn();
        /* Shared libraries have been starting up so far. That time is kept apart from the program's computation. */
        if (!threads_have_recorded())
            reset_clock();
        tracer.loading = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
        tracer.loading -= smaller(tracer.loading, clock_nanoseconds(CLOCK_MONOTONIC) - tracer.origin_nanoseconds);
    }
    errno = error;
}

/* This is new in glibc 2.32. */
__attribute__((weak, visibility("default"))) const char *strerrordesc_np(int error); /* NOLINT: may be redundant */

const char *tracer_error_text(int error)
{
    /* The "C" locale is a constant, so this neither allocates nor loads translations. */
    const char *text =
        strerrordesc_np != NULL ? strerrordesc_np(error) : strerror_l(error, newlocale(LC_ALL_MASK, "C", (locale_t)0));
    return text != NULL ? text : "unknown error";
}
