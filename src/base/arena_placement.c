#include "base/arena_placement.h"

#include "base/mmap_pages.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/auxv.h>

enum { PLACE_BITS = 16, PLACES = 1 << PLACE_BITS, MOST_OCCUPIED = 32 };

static _Atomic uint64_t taken[PLACES / 64];

/* A unit is 1/128 of the addresses below the main stack. The places lie above AddressSanitizer's shadow memory. They
 * leave half of all addresses free in one piece, which replay needs for a datatype that spans heap and stack. */
enum { UNIT_BITS = 7, FIRST_UNIT = 17, UNITS = 4 };

static uintptr_t unit(void)
{
    return (uintptr_t)1 << (64 - UNIT_BITS - __builtin_clzll(getauxval(AT_RANDOM)));
}

static uintptr_t spacing(void)
{
    return UNITS * unit() / PLACES;
}

/* Reverses the bits. Each next place then halves a widest gap, so the fewer arenas there are, the more room each
 * has. */
static uintptr_t reversed(uintptr_t number)
{
    uintptr_t result = 0;
    for (int bit = 0; bit < PLACE_BITS; bit++)
        result = result << 1 | (number >> bit & 1);
    return result;
}

static uintptr_t take_number(void)
{
    for (uintptr_t word = 0; word < PLACES / 64; word++)
        for (uint64_t bits = taken[word]; bits != UINT64_MAX;)
            if (atomic_compare_exchange_weak(&taken[word], &bits, bits | (bits + 1)))
                return word * 64 + (uintptr_t)__builtin_ctzll(~bits);
    return PLACES;
}

static void free_number(uintptr_t number)
{
    taken[number / 64] &= ~((uint64_t)1 << number % 64);
}

bool placement_map(char *address, size_t size)
{
    void *pages = pages_map(address, size, PROT_READ | PROT_WRITE, MAP_NORESERVE | MAP_FIXED_NOREPLACE);
    /* Before Linux 4.17 the address is only a hint. */
    if (pages != NULL && pages != address) {
        pages_unmap(pages, size);
        errno = EEXIST;
    }
    return pages == address;
}

/* A place that something else occupies keeps its number, so that it is not tried again. */
char *placement_claim(size_t size)
{
    for (uintptr_t number, occupied = 0; occupied < MOST_OCCUPIED && (number = take_number()) < PLACES; occupied++) {
        char *place = (char *)(FIRST_UNIT * unit() + reversed(number) * spacing());
        if (placement_map(place, size))
            return place;
        if (errno != EEXIST) {
            free_number(number);
            break;
        }
    }
    return NULL;
}

void placement_release(char *place, size_t size)
{
    pages_unmap(place, size);
    free_number(reversed(((uintptr_t)place - FIRST_UNIT * unit()) / spacing()));
}
