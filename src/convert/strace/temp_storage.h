/* Where an import keeps what it cannot use yet: blocks in a temporary file, and memory that can be given back. */
#pragma once

#include "base/bytes.h"
#include "model/events/analysis.h"

struct store {
    struct analysis *analysis;
    int fd;
    _Atomic uint64_t size;
    void *spare[64]; /* lists, by the power of two of their size */
};

struct block {
    uint64_t offset, size;
};

/* Grows by doubling. Zeroed at first, and again when it has been given back. */
struct loan {
    uint8_t *data;
    size_t size, capacity;
};

enum { MOST_WORKERS = 16 };

/* How many threads to use for so many more pieces of work than one. */
size_t worker_count(uint64_t pieces);

void store_open(struct store *store, struct analysis *analysis);
/* Any thread may call this. False with errno set. */
bool store_put(struct store *store, struct slice bytes, struct block *block);
_Noreturn void store_fail(struct store *store, int error);
/* Replaces what the loan holds. */
struct input store_get(struct store *store, struct block block, struct loan *into);

/* Room for so many more bytes, which the caller adds to the size. */
uint8_t *loan_room(struct store *store, struct loan *loan, size_t size);
void loan_append(struct store *store, struct loan *loan, const void *data, size_t size);
void loan_give_back(struct store *store, struct loan *loan);
