/* Estimates what each item of a sequence costs as a literal, from how often it occurs in a sample. */
#pragma once

#include "compress/coding/sequence.h"

enum { COST_OF_BIT = 16, LEAST_COST = 4, COST_BUCKET_BITS = 10 };

struct item_costs {
    uint16_t by_bucket[1 << COST_BUCKET_BITS];
    uint32_t mean;
};

/* Items that are too rare to tell apart cost about COST_BUCKET_BITS bits, which is too little. */
void item_costs_measure(struct item_costs *costs, struct sequence sequence);

static inline size_t cost_bucket(int64_t item)
{
    return (uint64_t)item * HASH_MULTIPLIER >> (64 - COST_BUCKET_BITS);
}

/* Returns the logarithm of a number above 0, in units of cost. It is linear between the powers of two. */
static inline uint32_t cost_of_choice(uint64_t choices)
{
    unsigned bits = 63 - (unsigned)__builtin_clzll(choices);
    return bits * COST_OF_BIT + (uint32_t)(choices << (63 - bits) >> 59) - COST_OF_BIT;
}
