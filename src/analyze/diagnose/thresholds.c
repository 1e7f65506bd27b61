#include "analyze/diagnose/thresholds.h"

#include "base/arena.h"
#include "base/error.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AS_DEFAULT(name, type, value) .name = (value),
const struct thresholds DEFAULT_THRESHOLDS = {THRESHOLD_LIST(AS_DEFAULT)};

enum value_type { SHARE, NUMBER, BYTES };

#define AS_ROW(name, type, value) {#name, offsetof(struct thresholds, name), type},
static const struct threshold {
    const char *name;
    size_t offset;
    enum value_type type;
} THRESHOLDS[] = {THRESHOLD_LIST(AS_ROW)};

/* Whether the `size` bytes of `text` spell the name, in upper or lower case and with '-' or '_'. */
static bool is_spelled(const char *name, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (name[i] != (text[i] == '-' ? '_' : tolower((unsigned char)text[i])))
            return false;
    return name[size] == '\0';
}

static size_t trimmed(const char *text, size_t size)
{
    while (size > 0 && text[size - 1] == ' ')
        size--;
    return size;
}

/* Returns the factor of a unit, or NAN if it is not allowed. Sizes are powers of 1024, as in the tracer's settings. */
static double factor_of(enum value_type type, const char *unit, size_t size)
{
    static const char PREFIXES[] = "kmgt";
    if (size == 0 || (type == BYTES && is_spelled("b", unit, size)))
        return 1;
    if (type == SHARE && is_spelled("%", unit, size))
        return 0.01;
    const char *prefix = strchr(PREFIXES, tolower((unsigned char)*unit));
    bool is_size = size == 1 || is_spelled("b", unit + 1, size - 1) || is_spelled("ib", unit + 1, size - 1);
    return type == BYTES && prefix != NULL && is_size ? ldexp(1, 10 * (int)(prefix - PREFIXES + 1)) : NAN;
}

static bool set_one(struct thresholds *thresholds, const char *text, size_t size, rondo_error *error)
{
    static const char *const WANTED[] = {"a share such as 0.2 or 20%", "a number", "a size such as 4096 or 64KiB"};
    size_t name_size = strcspn(text, "=,");
    const struct threshold *threshold = THRESHOLDS;
    while (threshold < THRESHOLDS + COUNT_OF(THRESHOLDS) &&
           !is_spelled(threshold->name, text, trimmed(text, name_size)))
        threshold++;
    if (threshold == THRESHOLDS + COUNT_OF(THRESHOLDS) || name_size == size)
        return set_error(error, "threshold '%.*s' is not NAME=VALUE with a name that 'rondo diagnose --help' lists",
                         (int)size, text);
    char *unit;
    double value = strtod(text + name_size + 1, &unit);
    bool has_number = unit != text + name_size + 1;
    unit += strspn(unit, " ");
    value *= factor_of(threshold->type, unit, trimmed(unit, (size_t)(text + size - unit)));
    if (!has_number || !isfinite(value) || value < 0 || (threshold->type == SHARE && value > 1))
        return set_error(error, "threshold '%.*s' needs %s", (int)size, text, WANTED[threshold->type]);
    memcpy((char *)thresholds + threshold->offset, &value, sizeof value);
    return true;
}

bool thresholds_set(struct thresholds *thresholds, const char *text, rondo_error *error)
{
    for (;; text += strcspn(text, ",") + 1) {
        text += strspn(text, " ");
        if (!set_one(thresholds, text, strcspn(text, ","), error))
            return false;
        if (text[strcspn(text, ",")] == '\0')
            return true;
    }
}
