/* The state of the tracer inside a process, and the rules for all code in this folder.
 *
 *  - The program must not be able to tell: errno, results, signal handlers and descriptors stay its own.
 *  - A stub may run first thing in the process, in a signal handler or inside malloc. So recording allocates only from
 *    arenas and does its own I/O through raw_syscalls.h. Only start-up and MPI_Init and MPI_Finalize may use malloc.
 *  - It may have only 4 KB of stack. Whatever needs more goes through private_stack.h.
 *  - An argument is looked into only where the real call must have done so: after success, and if it is significant.
 *  - Whatever fails, the real call is made. What could not be recorded is counted. */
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
    atomic_bool keeps_order; /* there are other threads or processes */
    atomic_bool has_threads;
    uint64_t origin_ticks, origin_nanoseconds;
    uint64_t unmeasured; /* ticks of a stub that lie outside its readings of the clock */
    uint64_t loading;    /* nanoseconds on a processor before the origin */
    long pid;
    unsigned layers;    /* a bit for each that is recorded */
    bool mpi_is_shared; /* so its own calls can be told from those of the program's callbacks */
    bool has_seen_mpi, is_forked;
    atomic_bool checks_all; /* see descriptor_checks.h */
    bool mpi_has_threads;   /* MPI_THREAD_MULTIPLE */
    _Atomic uint64_t lost;  /* calls that no stream could count */
    /* These grow when a descriptor or stream, or an MPI handle, may have come to mean something else. */
    _Atomic uint64_t file_changes, handle_changes;
};

extern struct tracer tracer __attribute__((visibility("hidden")));

static inline bool tracer_is_recording(void)
{
    return RELAXED(tracer.phase) == TRACER_RECORDING;
}

ALWAYS_INLINE bool tracer_records(enum layer layer)
{
    return tracer.layers >> layer & 1;
}

/* Recording, or paused for a moment. */
static inline bool tracer_is_active(void)
{
    enum tracer_phase phase = tracer.phase;
    return phase == TRACER_RECORDING || phase == TRACER_PAUSED;
}

static inline void tracer_end_echoes(void)
{
    tracer.file_changes++;
    tracer.handle_changes++;
}

/* Starts recording if nothing has yet. Allocates nothing. */
void tracer_start(void);
/* A child of vfork runs in its parent's memory, and must leave the parent's tables alone. */
bool tracer_is_in_child(void);
/* In the child of a fork. */
void tracer_enter_child(void);
/* strerror() may load translations. */
const char *tracer_error_text(int error);

uint64_t clock_nanoseconds(clockid_t clock);
double clock_nanoseconds_per_tick(void);

/* Whether clock_fast_ticks() can stand in for clock_ticks(), if times are wanted. It may return just below zero. */
#define clock_is_fast() (!HAS_CYCLE_COUNTER || tracer.clock != CLOCK_SYSTEM)
#define clock_fast_ticks() (HAS_CYCLE_COUNTER ? cycle_counter_read() - tracer.origin_ticks : clock_ticks())

/* The process's ticks on a clock that the others share. */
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

/* Ticks since the process started. */
ALWAYS_INLINE uint64_t clock_ticks(void)
{
    if (HAS_CYCLE_COUNTER && LIKELY(tracer.clock == CLOCK_CYCLES)) {
        uint64_t now = cycle_counter_read();
        return now > tracer.origin_ticks ? now - tracer.origin_ticks : 0;
    }
    return tracer.clock == CLOCK_OFF ? 0 : clock_nanoseconds(CLOCK_MONOTONIC) - tracer.origin_nanoseconds;
}
