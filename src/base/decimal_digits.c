#include "base/decimal_digits.h"

char *store_long_unsigned(char *at, uint64_t value)
{
    at = store_unsigned(at, value / WORD_LIMIT);
    return store_last_digits(at, digits_of((uint32_t)(value % WORD_LIMIT)), DIGITS_IN_WORD);
}
