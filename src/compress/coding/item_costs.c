#include "compress/coding/item_costs.h"

enum { PIECES = 16, PIECE_ITEMS = 512 };

void item_costs_measure(struct item_costs *costs, struct sequence sequence)
{
    uint16_t *counts = costs->by_bucket;
    memset(costs, 0, sizeof *costs);
    size_t sampled = 0, step = larger(PIECE_ITEMS, sequence.count / PIECES);
    for (size_t start = 0; start < sequence.count; start += step)
        for (size_t i = start; i < smaller(start + PIECE_ITEMS, sequence.count); i++, sampled++)
            counts[cost_bucket(sequence.items[i])]++;
    uint32_t rarest = cost_of_choice(sampled + 1), sum = 0;
    for (size_t bucket = 0; bucket < COUNT_OF(costs->by_bucket); bucket++) {
        uint32_t count = counts[bucket], cost = count == 0 ? rarest : rarest - cost_of_choice(count);
        sum += count * cost;
        costs->by_bucket[bucket] = (uint16_t)larger(cost, LEAST_COST);
    }
    costs->mean = sum / (uint32_t)larger(sampled, 1);
}
