/* Writes numbers in decimal, eight digits at a time. Each function returns the end of its number, and may overwrite
 * anything within LONGEST_NUMBER bytes of the start. */
#pragma once

#include "base/bytes.h"

#include <endian.h>

enum { LONGEST_NUMBER = 48, DIGITS_IN_WORD = 8, WORD_LIMIT = 100000000 };

/* Returns the eight digits of a value below WORD_LIMIT, one in each byte, with the first in the lowest. Each step
 * divides all parts of the word at once: 10486 / 2^20 stands for 1 / 100, and 103 / 2^10 for 1 / 10. */
ALWAYS_INLINE uint64_t digits_of(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007fU, pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000fU;
    return tens | (pairs - tens * 10) << 8;
}

/* Stores the last `count` digits, from 1 to 8, of a result of digits_of(). */
ALWAYS_INLINE char *store_last_digits(char *at, uint64_t digits, int count)
{
    uint64_t text = htole64((digits | 0x3030303030303030U) >> 8 * (DIGITS_IN_WORD - count));
    memcpy(at, &text, sizeof text);
    return at + count;
}

/* The slow path of store_unsigned(), for values from WORD_LIMIT on. */
char *store_long_unsigned(char *at, uint64_t value);

ALWAYS_INLINE char *store_unsigned(char *at, uint64_t value)
{
    if (value < 10) {
        *at = (char)('0' + value);
        return at + 1;
    }
    if (value >= WORD_LIMIT)
        return store_long_unsigned(at, value);
    uint64_t digits = digits_of((uint32_t)value);
    return store_last_digits(at, digits, DIGITS_IN_WORD - __builtin_ctzll(digits) / 8);
}

ALWAYS_INLINE char *store_decimal(char *at, int64_t value)
{
    *at = '-';
    return store_unsigned(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Stores value / 10^decimals, as in "0.042" for (42, 3). `decimals` is a constant from 1 to 9. */
ALWAYS_INLINE char *store_fixed_point(char *at, uint64_t value, int decimals)
{
    static const uint32_t POWERS[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
    uint32_t fraction = (uint32_t)(value % POWERS[decimals]);
    at = store_unsigned(at, value / POWERS[decimals]);
    *at++ = '.';
    if (decimals <= DIGITS_IN_WORD)
        return store_last_digits(at, digits_of(fraction), decimals);
    *at++ = (char)('0' + fraction / WORD_LIMIT);
    return store_last_digits(at, digits_of(fraction % WORD_LIMIT), DIGITS_IN_WORD);
}

/* Returns how many digits store_unsigned() writes. */
ALWAYS_INLINE int count_digits(uint64_t value)
{
#define FIVE_POWERS(first) (first), (first)*10, (first)*100, (first)*1000, (first)*10000
    static const uint64_t POWERS[] = {FIVE_POWERS(1ULL), FIVE_POWERS(100000ULL), FIVE_POWERS(10000000000ULL),
                                      FIVE_POWERS(1000000000000000ULL)};
#undef FIVE_POWERS
    /* 1233 / 4096 is log10(2). */
    int guess = (int)bit_length(value | 1) * 1233 >> 12;
    return guess + ((value | 1) >= POWERS[guess]);
}
