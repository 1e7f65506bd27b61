/* Out-of-line copies of the steps of a stub, for MPI functions that are seldom called. Stubs that are generated after
 * this header call these steps instead of inlining them. That costs a few nanoseconds, and makes a stub far smaller. */
#pragma once

#include "wrap/mpi/stub_includes.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): they are types and parameter lists */
#define OUT_OF_LINE(type, name, parameters, arguments)                   \
    static __attribute__((noinline, unused)) type cold_##name parameters \
    {                                                                    \
        return name arguments;                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

OUT_OF_LINE(struct call_stack *, known_find,
            (struct thread * thread, enum function_id id, const void *caller, const void *frame),
            (thread, id, caller, frame))
OUT_OF_LINE(struct call *, known_enter,
            (struct thread * thread, const struct call_stack *stack, enum function_id id, const void *caller,
             const void *frame),
            (thread, stack, id, caller, frame))
OUT_OF_LINE(void, known_start, (struct call * call, bool is_brief), (call, is_brief))
OUT_OF_LINE(bool, known_stop, (struct call * call, const void *frame, bool ok, bool is_brief),
            (call, frame, ok, is_brief))
OUT_OF_LINE(bool, known_select, (struct call * call), (call))
OUT_OF_LINE(void, known_commit, (struct call * call, bool is_brief), (call, is_brief))
OUT_OF_LINE(void, known_leave, (struct call * call), (call))
OUT_OF_LINE(void, put, (struct call * call, int64_t value), (call, value))
OUT_OF_LINE(void, put_item, (struct call * call, size_t column, int64_t value), (call, column, value))
OUT_OF_LINE(void, put_amount, (struct call * call, int64_t amount, bool is_mpi_file), (call, amount, is_mpi_file))
OUT_OF_LINE(void, put_file, (struct call * call), (call))
OUT_OF_LINE(void, put_peer, (struct call * call, int peer), (call, peer))
OUT_OF_LINE(void, put_mpi_result, (struct call * call, int result), (call, result))
OUT_OF_LINE(int64_t, track_place, (struct call * call, MPI_Comm comm), (call, comm))
OUT_OF_LINE(struct sized_type, track_size, (struct call * call, MPI_Datatype type, int64_t count), (call, type, count))
OUT_OF_LINE(int64_t, encode_comm, (MPI_Comm comm), (comm))
OUT_OF_LINE(int64_t, encode_datatype, (MPI_Datatype type), (type))

#define known_find cold_known_find
#define known_enter cold_known_enter
#define known_start cold_known_start
#define known_stop cold_known_stop
#define known_select cold_known_select
#define known_commit cold_known_commit
#define known_leave cold_known_leave
#define put cold_put
#define put_item cold_put_item
#define put_amount cold_put_amount
#define put_file cold_put_file
#define put_peer cold_put_peer
#define put_mpi_result cold_put_mpi_result
#define track_place cold_track_place
#define track_size cold_track_size
#define encode_comm cold_encode_comm
#define encode_datatype cold_encode_datatype
