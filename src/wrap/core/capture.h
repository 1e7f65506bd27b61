/* Helpers that the stubs of all layers use to store parameters. src/gen/kinds.def says which kind uses which. */
#pragma once

#include "wrap/core/call.h"

#include <aio.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define DEFINE_NAMED_ENCODER(kind, list)               \
    static inline int64_t encode_##kind(int64_t value) \
    {                                                  \
        return named_encode(CONSTANTS(list), value);   \
    }
#define DEFINE_FLAG_ENCODER(kind, list)              \
    static inline int64_t encode_##kind(int value)   \
    {                                                \
        return flags_encode(CONSTANTS(list), value); \
    }

POSIX_NAMED_KINDS(DEFINE_NAMED_ENCODER)
POSIX_FLAG_KINDS(DEFINE_FLAG_ENCODER)

static inline int64_t encode_int(int64_t value)
{
    return value;
}

static inline int64_t encode_mode(int64_t value)
{
    return value;
}

/* Puts an array of `length` encoded items, or notes that the call did not use it. */
#define PUT_ARRAY(call, array, length, encode) \
    PUT_ARRAY_ANYWAY(call, array, (call)->ok ? (int64_t)(length) : -1, encode)
#define PUT_ARRAY_ANYWAY(call, array, length, encode)                         \
    do {                                                                      \
        int64_t count_ = (length);                                            \
        count_ = count_ < 0 || (count_ > 0 && (array) == NULL) ? -1 : count_; \
        call_expect_items(call, count_);                                      \
        put(call, count_);                                                    \
        for (int64_t i_ = 0; i_ < count_; i_++)                               \
            put_item(call, 0, encode((array)[i_]));                           \
        call_skip_columns(call, 1);                                           \
    } while (0)

/* Puts at most `most` bytes of a string, or no array if the call failed. */
void put_text(struct call *call, const char *text, size_t most);

void capture_file_name(struct call *call, const struct open_file *file, struct cached_name *cached);

/* Sets the file that the call acts on, and adds that file's name to the call. */
static inline void capture_file(struct call *call, struct open_file *file, int64_t slot, bool is_mpi_file)
{
    struct cached_name *cached = &call->thread->names[((size_t)slot * 2 + is_mpi_file) % NAME_CACHE];
    call->file = file;
    call->slot = slot;
    if (UNLIKELY(cached->serial != file->serial))
        capture_file_name(call, file, cached);
    call->names[call->name_count++] = cached->row;
}

/* Caches the name that the call stored for its path as the name of the file that it opened. */
void capture_opened_name(struct call *call, const struct open_file *file, int64_t slot, bool is_mpi_file);

ALWAYS_INLINE void put_file(struct call *call)
{
    put(call, call->slot);
    put(call, call->names[0].row);
}

/* Puts the size of a transfer, and tells the offset predictor if the size has changed. */
ALWAYS_INLINE void put_amount(struct call *call, int64_t amount, bool is_mpi_file)
{
    if (UNLIKELY(amount != call->column->last) && call->file != NULL && !column_is_empty(call->column))
        offset_note_size_change(&call->thread->offsets, offset_predictor(call->slot, is_mpi_file));
    put(call, amount);
}

static inline void put_offset(struct call *call, int64_t offset, bool is_mpi_file)
{
    offset_encode(&call->thread->offsets, offset_predictor(call->slot, is_mpi_file), &call->thread->stream,
                  call->column, offset, call->bytes);
    call_skip_columns(call, OFFSET_COLUMNS);
}
