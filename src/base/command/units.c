#include "base/command/units.h"

#include "base/arena.h"

#include <math.h>
#include <stdio.h>

static struct amount_text with_unit(double value, const char *unit, const char *suffix)
{
    struct amount_text words;
    snprintf(words.text, sizeof words.text, value >= 999.5 && value < 1e15 ? "%.0f %s%s" : "%.3g %s%s", value, unit,
             suffix);
    return words;
}

static struct amount_text scaled_bytes(double bytes, const char *suffix)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1023.5 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1024;
    return with_unit(bytes, UNITS[unit], suffix);
}

struct amount_text format_bytes(double bytes)
{
    return scaled_bytes(bytes, "");
}

struct amount_text format_rate(double per_second)
{
    return scaled_bytes(per_second, "/s");
}

struct amount_text format_seconds(double seconds)
{
    static const char *const UNITS[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 0.9995 && unit + 1 < COUNT_OF(UNITS); unit++)
        seconds *= 1000;
    return with_unit(seconds, UNITS[unit], "");
}

struct amount_text format_count(double count)
{
    struct amount_text words = {{0}};
    char digits[32];
    int length = snprintf(digits, sizeof digits, "%.0f", fmax(0, fmin(count, 1e30)));
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            words.text[to++] = ',';
        words.text[to++] = digits[from];
    }
    return words;
}

struct amount_text format_percent(double share)
{
    struct amount_text words;
    snprintf(words.text, sizeof words.text, share > 0 && share < 0.0995 ? "%.1f%%" : "%.0f%%", 100 * share);
    return words;
}
