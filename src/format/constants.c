#include "format/constants.h"

int64_t named_decode(struct constants constants, int64_t code)
{
    if (code >= 0)
        return code;
    return (uint64_t)(-1 - code) < constants.count ? constants.values[-1 - code] : code + NAMED_CODES;
}

int64_t flags_encode(struct constants flags, int value)
{
    uint64_t left = (unsigned)value, code = 0;
    for (size_t i = 0; i < flags.count && left != 0; i++) {
        uint64_t flag = (uint64_t)flags.values[i];
        if (flag != 0 && (left & flag) == flag) {
            code |= (uint64_t)1 << i;
            left &= ~flag;
        }
    }
    return (int64_t)(code | left << UNNAMED_FLAG_SHIFT);
}

int flags_decode(struct constants flags, int64_t code)
{
    uint64_t value = (uint64_t)code >> UNNAMED_FLAG_SHIFT;
    for (size_t i = 0; i < flags.count; i++)
        if ((uint64_t)code >> i & 1)
            value |= (uint64_t)flags.values[i];
    return (int)value;
}
