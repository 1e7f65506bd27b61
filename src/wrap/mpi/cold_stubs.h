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

OUT_OF_LINE(struct call *, call_enter, (enum function_id id, enum layer layer, const void *caller, const void *frame),
            (id, layer, caller, frame))
OUT_OF_LINE(void, call_start, (struct call * call), (call))
OUT_OF_LINE(bool, call_stop, (struct call * call, const void *frame, bool ok, int error), (call, frame, ok, error))
OUT_OF_LINE(bool, call_select, (struct call * call), (call))
OUT_OF_LINE(void, call_commit, (struct call * call), (call))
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

#define call_enter cold_call_enter
#define call_start cold_call_start
#define call_stop cold_call_stop
#define call_select cold_call_select
#define call_commit cold_call_commit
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
