/* Formats amounts for people to read, mostly to three significant digits. The text is returned in a struct, so it lasts
 * until the end of the expression, as in printf("%s", format_bytes(size).text). */
#pragma once

struct amount_text {
    char text[48];
};

struct amount_text format_bytes(double bytes);     /* 1.5 MiB */
struct amount_text format_rate(double per_second); /* 1.5 MiB/s */
struct amount_text format_seconds(double seconds); /* 12.5 ms */
struct amount_text format_count(double count);     /* 1,234,567 */
struct amount_text format_percent(double share);   /* 12% */

static inline const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static inline double ratio_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}
