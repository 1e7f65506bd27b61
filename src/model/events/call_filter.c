#include "model/events/call_filter.h"

#include "base/hash_table.h"
#include "format/layers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

static bool take_number(const char **text, int64_t *number)
{
    char *end;
    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool take_sign(const char **text, char sign)
{
    bool found = **text == sign;
    *text += found;
    return found;
}

static bool take_range(const char **text, struct rank_range *range)
{
    if (!take_number(text, &range->first))
        return false;
    range->last = range->first;
    range->stride = 1;
    if (!take_sign(text, '-'))
        return true;
    return take_number(text, &range->last) && (!take_sign(text, ':') || take_number(text, &range->stride)) &&
           range->first <= range->last && range->stride > 0;
}

bool filter_add_ranks(struct filter *filter, const char *list, rondo_error *error)
{
    const char *at = list;
    do {
        struct rank_range range;
        if (!take_range(&at, &range) || (*at != ',' && *at != '\0'))
            return set_error(error, "--rank '%s' is not a list of ranks such as 0,2-5,8-64:8", list);
        struct rank_range *ranges = reallocarray(filter->ranges, filter->range_count + 1, sizeof range);
        if (ranges == NULL)
            return set_error(error, "out of memory");
        ranges[filter->range_count++] = range;
        filter->ranges = ranges;
    } while (take_sign(&at, ','));
    return true;
}

/* Returns 0 for an unknown name. */
static unsigned layer_bit(const char *name, size_t length)
{
    for (enum layer layer = 0; layer < LAYERS; layer++)
        if (strncmp(layer_name(layer), name, length) == 0 && layer_name(layer)[length] == '\0')
            return 1U << layer;
    return 0;
}

bool filter_add_layers(struct filter *filter, const char *list, rondo_error *error)
{
    do {
        size_t length = strcspn(list, ",");
        if (layer_bit(list, length) == 0)
            return set_error(error, "unknown layer '%.*s'; the layers are:" LAYER_WORDS, (int)length, list);
        filter->layers |= layer_bit(list, length);
        list += length;
    } while (take_sign(&list, ','));
    return true;
}

/* Returns whether only `.*` and `[^/]*` can match a digit, since those take a number of any length. */
static bool ignores_numbers(const char *pattern)
{
    for (const char *at = pattern; *at != '\0'; at++) {
        if (strncmp(at, ".*", 2) == 0 || strncmp(at, "[^/]*", 5) == 0)
            at = strchr(at, '*');
        else if (*at == '\\' && at[1] != '\0' && strchr(".[]()|*+?{}^$\\/", at[1]) != NULL)
            at++;
        else if (strchr(".[\\0123456789", *at) != NULL)
            return false;
    }
    return true;
}

/* Returns a bit for each digit that the pattern may tell from the others. `0-9` tells none apart. */
static unsigned named_digits(const char *pattern)
{
    enum { ALL = (1 << 10) - 1 };
    unsigned digits = 0;
    for (const char *at = pattern; *at != '\0'; at++) {
        if (strncmp(at, "[0-9]", 5) == 0)
            at += 4;
        else if (*at >= '0' && *at <= '9')
            digits |= at[1] == '-' || (at > pattern && strchr("-\\", at[-1]) != NULL) ? ALL : 1U << (*at - '0');
        else if (*at == '\\' && at[1] == '[')
            at++;
    }
    return digits;
}

bool filter_set_pattern(struct filter *filter, const char *pattern, rondo_error *error)
{
    if (filter->has_pattern)
        return set_error(error, "--file is given twice; join the patterns with |");
    char cause[USER_REGEX_CAUSE_ROOM];
    filter->has_pattern = user_regex_compile(&filter->pattern, pattern, REG_NOSUB, cause);
    filter->ignores_numbers = ignores_numbers(pattern);
    filter->named_digits = named_digits(pattern);
    return filter->has_pattern || set_error(error, "--file '%s' is not a regular expression: %s", pattern, cause);
}

bool filter_check_ranks(const struct filter *filter, const rondo_trace *trace, rondo_error *error)
{
    int64_t ranks = rondo_trace_info(trace)->ranks;
    for (size_t i = 0; i < filter->range_count; i++)
        if (filter->ranges[i].last >= ranks)
            return set_error(error, "rank %" PRId64 " is out of range: the trace has ranks 0 to %" PRId64,
                             filter->ranges[i].last, ranks - 1);
    return true;
}

void filter_free(struct filter *filter)
{
    if (filter->has_pattern)
        user_regex_free(&filter->pattern);
    free(filter->ranges);
    for (size_t i = 0; i < COUNT_OF(filter->last); i++)
        free(filter->last[i].path);
    *filter = (struct filter){0};
}

bool filter_admits_rank(const struct filter *filter, int64_t rank)
{
    for (size_t i = 0; i < filter->range_count; i++) {
        const struct rank_range *range = &filter->ranges[i];
        if (rank >= range->first && rank <= range->last && (rank - range->first) % range->stride == 0)
            return true;
    }
    return filter->range_count == 0;
}

bool filter_admits_layer(const struct filter *filter, const char *layer)
{
    return filter->layers == 0 || (filter->layers & layer_bit(layer, strlen(layer))) != 0;
}

static bool matches(const struct filter *filter, struct last_match *last, const char *path)
{
    if (!filter->has_pattern || path == NULL)
        return !filter->has_pattern;
    if (last->path == NULL || strcmp(last->path, path) != 0) {
        free(last->path);
        *last = (struct last_match){strdup(path), user_regex_matches(&filter->pattern, path, 0, NULL)};
    }
    return last->matched;
}

/* Paths that differ only in digits that the pattern does not name match alike, so they share a cached result. */
bool filter_admits_path(struct filter *filter, const char *path)
{
    char masked[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof masked)
        return matches(filter, filter->last, path);
    char unnamed = (char)('0' + __builtin_ctz(~filter->named_digits));
    for (size_t i = 0; i <= length; i++) {
        unsigned digit = (unsigned)(path[i] - '0');
        masked[i] = (char)(digit < 10 && !(filter->named_digits >> digit & 1) ? unnamed : path[i]);
    }
    return matches(filter, &filter->last[hash_bytes(masked, length, 0) % COUNT_OF(filter->last)], masked);
}

bool filter_admits_file_of(struct filter *filter, const rondo_call *call)
{
    return matches(filter, &filter->last[call->token % COUNT_OF(filter->last)], call->file);
}

const rondo_call *filter_next(struct filter *filter, rondo_cursor *cursor)
{
    const rondo_call *call;
    while ((call = rondo_cursor_next(cursor)) != NULL)
        if (filter_admits_layer(filter, call->function->layer) && filter_admits_file_of(filter, call))
            break;
    return call;
}

bool cursor_check(const rondo_cursor *cursor, rondo_error *error)
{
    return rondo_cursor_error(cursor) == NULL || set_error(error, "%s", rondo_cursor_error(cursor));
}

static bool loops_admit_rank(int64_t rank, void *filter)
{
    return filter_admits_rank(filter, rank);
}

static bool loops_admit_function(const rondo_function *function, void *filter)
{
    return filter_admits_layer(filter, function->layer);
}

static bool loops_admit_file(const char *path, void *data)
{
    struct filter *filter = data;
    return matches(filter, filter->last, path);
}

rondo_loop_filter filter_for_loops(struct filter *filter)
{
    return (rondo_loop_filter){loops_admit_rank, loops_admit_function, filter->has_pattern ? loops_admit_file : NULL,
                               filter};
}
