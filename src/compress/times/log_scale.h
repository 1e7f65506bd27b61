/* Codes positive numbers on a logarithmic scale. A code, or "level", is the exponent of a floating-point number
 * followed by the top `bits` bits of its mantissa. The code 0 stands for zero. */
#pragma once

#include "base/bytes.h"

enum { LOG_SCALE_OCTAVES = 64, DOUBLE_MANTISSA_BITS = 52, DOUBLE_EXPONENT_BIAS = 1023 };

static inline int64_t log_scale_code(double value, unsigned bits)
{
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    if (!(value >= 1))
        return 0;
    uint64_t rounded = ((word >> (DOUBLE_MANTISSA_BITS - bits - 1)) + 1) / 2 - ((uint64_t)DOUBLE_EXPONENT_BIAS << bits);
    return (int64_t)smaller(larger(rounded, 1), ((uint64_t)LOG_SCALE_OCTAVES << bits) - 1);
}

/* A code outside the scale counts as 0. */
static inline double log_scale_value(int64_t code, unsigned bits)
{
    if (code <= 0 || code >= (int64_t)LOG_SCALE_OCTAVES << bits)
        return 0;
    uint64_t word = ((uint64_t)code + ((uint64_t)DOUBLE_EXPONENT_BIAS << bits)) << (DOUBLE_MANTISSA_BITS - bits);
    double value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static inline double magnitude(double value)
{
    return value < 0 ? -value : value;
}
