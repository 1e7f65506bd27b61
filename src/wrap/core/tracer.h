/* The tracer's state in a process, and its clock. These rules hold for all code that runs inside a traced process:
 *
 *  - The program must not notice the tracer. Its errno, results, signal handlers and file descriptors stay unchanged.
 *  - A stub may run before any constructor, in a signal handler, or inside malloc. So the tracer takes memory only from
 *    arenas and blobs, and does its I/O through base/raw_syscalls.h. Only start-up, MPI_Init and MPI_Finalize may use
 *    malloc.
 *  - A stub may have as little as 4 KB of stack. Work that needs more must go through private_stack.h.
 *  - A stub follows a pointer argument only if the real call must have done so too: after success, and if the argument
 *    matters to this call on this rank.
 *  - Whatever fails in the tracer, the stub still makes the real call. A call that cannot be recorded is counted as
 *    lost. */
#pragma once

#include "base/arena.h"
#include "format/layers.h"
#include "wrap/arch/cycle_counter.h"
#include "wrap/core/atomics.h"

#include <time.h>

enum tracer_phase { TRACER_UNSTARTED, TRACER_STARTING, TRACER_RECORDING, TRACER_PAUSED, TRACER_STOPPED };
enum clock_source { CLOCK_OFF, CLOCK_CYCLES, CLOCK_SYSTEM };

struct tracer {
    _Atomic enum tracer_phase phase;
    enum clock_source clock;
    bool is_exact;
    atomic_bool keeps_order; /* there are other threads or processes, so stream_order.h is in use */
    atomic_bool has_threads;
    uint32_t ticks_per_count; /* see clock_counter_ticks() */
    uint64_t origin_ticks, origin_nanoseconds;
    uint64_t unmeasured; /* ticks of a stub that lie outside its readings of the clock */
    uint64_t loading;    /* nanoseconds of CPU time before the origin */
    long pid;
    unsigned layers;    /* a bit for each that is recorded */
    bool mpi_is_shared; /* MPI is a shared library, so its calls can be told from those of callbacks */
    bool has_seen_mpi, is_forked;
    atomic_bool checks_all; /* see descriptor_checks.h */
    bool mpi_has_threads;   /* MPI_THREAD_MULTIPLE */
    _Atomic uint64_t lost;  /* calls that no stream could count */
    /* These increase whenever a file descriptor or FILE, or an MPI handle, may have come to mean something else. */
    _Atomic uint64_t file_changes, handle_changes;
};

extern struct tracer tracer __attribute__((visibility("hidden")));

/* A thread that finds a pause over must also see what was changed during it. */
static inline bool tracer_is_recording(void)
{
    return ACQUIRED(tracer.phase) == TRACER_RECORDING;
}

ALWAYS_INLINE bool tracer_records(enum layer layer)
{
    return tracer.layers >> layer & 1;
}

/* Returns whether the tracer is recording, or is only paused for a moment. */
static inline bool tracer_is_active(void)
{
    enum tracer_phase phase = tracer.phase;
    return phase == TRACER_RECORDING || phase == TRACER_PAUSED;
}

static inline void tracer_end_repeats(void)
{
    tracer.file_changes++;
    tracer.handle_changes++;
}

/* Starts recording, unless it has been started already. This does not use malloc. */
void tracer_start(void);
/* Returns whether this is a child of vfork, which runs in its parent's memory and must not change the tables. */
bool tracer_is_in_child(void);
/* Call this in the child of a fork. */
void tracer_enter_child(void);
/* This replaces strerror(), which may load translations. */
const char *tracer_error_text(int error);

uint64_t clock_nanoseconds(clockid_t clock);
double clock_nanoseconds_per_tick(void);

/* The tracer's thresholds and scales are in ticks, and assume a few ticks for each nanosecond. A slower counter, such
 * as one of 25 MHz, is multiplied up to that rate. */
ALWAYS_INLINE uint64_t clock_counter_ticks(void)
{
    return cycle_counter_read() * (CYCLE_COUNTER_MAY_BE_SLOW ? tracer.ticks_per_count : 1);
}

/* If clock_is_fast(), a timed call may use clock_fast_ticks() for clock_ticks(). It can return just below zero. */
#define clock_is_fast() (!HAS_CYCLE_COUNTER || tracer.clock != CLOCK_SYSTEM)
#define clock_fast_ticks() (HAS_CYCLE_COUNTER ? clock_counter_ticks() - tracer.origin_ticks : clock_ticks())

/* Converts this process's ticks to a clock that all processes on the machine share. */
static inline uint64_t clock_shared(uint64_t ticks)
{
    return ticks + (tracer.clock == CLOCK_CYCLES ? tracer.origin_ticks : tracer.origin_nanoseconds);
}

/* Makes the next reading wait for all earlier instructions. */
ALWAYS_INLINE void clock_order_reading(void)
{
    if (HAS_CYCLE_COUNTER && LIKELY(tracer.clock == CLOCK_CYCLES))
        cycle_counter_fence();
}

/* Returns the ticks since the process started: cycles or nanoseconds, depending on the clock source. */
ALWAYS_INLINE uint64_t clock_ticks(void)
{
    if (HAS_CYCLE_COUNTER && LIKELY(tracer.clock == CLOCK_CYCLES)) {
        uint64_t now = clock_counter_ticks();
        return now > tracer.origin_ticks ? now - tracer.origin_ticks : 0;
    }
    return tracer.clock == CLOCK_OFF ? 0 : clock_nanoseconds(CLOCK_MONOTONIC) - tracer.origin_nanoseconds;
}
