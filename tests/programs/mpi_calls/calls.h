/* A program that calls every MPI function that Rondo replays, on 4 ranks, and prints "RANK FUNCTION" for each call.
 * Built with -DLARGE, it uses the large-count forms where MPI has them. Its files go in ./out. */
#pragma once

#include "../check.h"

/* Open MPI otherwise hides the functions that MPI 3.0 removed. */
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#include <mpi.h>

/* Open MPI 5 has the functions of MPI 4.0 except the large-count forms, and so still claims version 3.1. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4
#endif

enum { RANKS = 4, ROOM = 256 };

extern int rank, partner, sent[ROOM], received[ROOM];

void note(const char *function, int result);

#define CALL(function, ...) note(#function, function(__VA_ARGS__))

/* REMOVED() calls a function that MPI 3.0 removed, or its successor under the standard ABI, which lacks it. */
#ifdef MPI_ABI_VERSION
#define REMOVED(function, successor, ...) CALL(successor, __VA_ARGS__)
#else
#define REMOVED(function, successor, ...) CALL(function, __VA_ARGS__)
#endif

/* SIZED() calls a function that has a large-count form. */
#if defined LARGE && MPI_VERSION >= 4
#define SIZED(function, ...) CALL(function##_c, __VA_ARGS__)
typedef MPI_Count item_count;
typedef MPI_Aint item_place;
typedef MPI_Count byte_count;
#else
#define SIZED CALL
typedef int item_count;
typedef int item_place;
typedef MPI_Aint byte_count;
#endif

void complete(MPI_Request *request);
void run_persistent(MPI_Request *request);

#ifdef HAS_MPI_4
#define PERSISTENT(function, request, ...) \
    (SIZED(function, __VA_ARGS__, MPI_INFO_NULL, request), run_persistent(request))
#else
#define PERSISTENT(function, request, ...) (void)0
#endif

/* Calls a collective in its blocking, non-blocking and persistent forms. */
#define COLLECTIVE(blocking, immediate, ...)                 \
    do {                                                     \
        MPI_Request request_;                                \
        SIZED(blocking, __VA_ARGS__);                        \
        SIZED(immediate, __VA_ARGS__, &request_);            \
        complete(&request_);                                 \
        PERSISTENT(blocking##_init, &request_, __VA_ARGS__); \
    } while (0)

void call_point_to_point(void);
void call_collectives(void);
void call_communicators(void);
void call_datatypes(void);
void call_files(void);
void call_requests(void);
void call_neighbors(void);
void call_windows(void);
void call_attributes(void);
void call_environment(void);
void call_type_queries(void);
void call_since_mpi_4_1(void);
