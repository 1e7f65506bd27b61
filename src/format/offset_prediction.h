/* How a trace stores file offsets. The tracer, the trace writer and the reader all use these functions.
 *
 * Most transfers start where the last transfer on the same file descriptor ended. A stream keeps that position in a
 * predictor, which the descriptor's slot selects. An offset takes two columns: the first says whether the offset equals
 * the prediction, and the second holds the offset only if it does not.
 *
 * A writer does not use the prediction until the transfers of a predictor have varied in size. Up to then the offsets
 * form an arithmetic progression, which is just as small and reads better in a listing. A reader need not know this. */
#pragma once

#include "compress/stream_recorder.h"

enum { OFFSET_PREDICTORS = 64, OFFSET_COLUMNS = 2 };

/* The state of one stream. Set it to all zeros when the stream starts. */
struct offset_predictors {
    int64_t ends[OFFSET_PREDICTORS]; /* where the last transfer or seek ended */
    uint64_t sizes_vary;             /* for writers: a bit for each predictor whose transfers have varied in size */
};

/* Returns the number of the predictor for the slot of a file descriptor or of an MPI file. */
static inline size_t offset_predictor(int64_t slot, bool is_mpi_file)
{
    return (size_t)slot % (OFFSET_PREDICTORS / 2) * 2 + is_mpi_file;
}

/* A writer calls this before offset_encode() if the transfer differs in size from the previous one. */
ALWAYS_INLINE void offset_note_size_change(struct offset_predictors *predictors, size_t predictor)
{
    predictors->sizes_vary |= (uint64_t)1 << predictor;
}

/* A writer calls this when the slot passes to another file, so that the new file starts with plain offsets. */
ALWAYS_INLINE void offset_note_new_file(struct offset_predictors *predictors, size_t predictor)
{
    predictors->sizes_vary &= ~((uint64_t)1 << predictor);
}

/* Writers and readers call this for each parameter of kind `seek`, with the file position after the seek. */
ALWAYS_INLINE void offset_note_seek(struct offset_predictors *predictors, size_t predictor, int64_t position)
{
    predictors->ends[predictor] = position;
}

/* Stores the offset of a transfer of `bytes` bytes in the OFFSET_COLUMNS columns that start at `columns`. */
ALWAYS_INLINE void offset_encode(struct offset_predictors *predictors, size_t predictor, struct stream *stream,
                                 struct column *columns, int64_t offset, int64_t bytes)
{
    bool is_predicted = (predictors->sizes_vary >> predictor & 1) && predictors->ends[predictor] == offset;
    stream_put(stream, &columns[0], is_predicted);
    if (!is_predicted)
        stream_put(stream, &columns[1], offset);
    predictors->ends[predictor] = wrapping_add(offset, bytes);
}

/* Returns the offset of the next transfer, which moved `bytes` bytes, from the readers of its two columns. `end` points
 * to the predictor's entry in `ends`, so that a reader need not look the predictor up for every call. */
ALWAYS_INLINE int64_t offset_decode(int64_t *end, struct series_reader *columns, int64_t bytes)
{
    int64_t offset = series_next(&columns[0]) != 0 ? *end : series_next(&columns[1]);
    *end = wrapping_add(offset, bytes);
    return offset;
}
