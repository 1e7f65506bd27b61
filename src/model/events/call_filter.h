/* Selects calls by rank, layer and file, as --rank, --layer and --file do. A zeroed filter admits every call. */
#pragma once

#include "base/command/user_regex.h"
#include "base/error.h"

struct rank_range {
    int64_t first, last, stride;
};

struct filter {
    size_t range_count;
    struct rank_range *ranges;
    unsigned layers; /* a bit for each enum layer; 0 admits all */
    bool has_pattern;
    bool ignores_numbers;  /* the pattern matches a path whatever numbers stand in it, or never */
    unsigned named_digits; /* a bit for each digit that it may tell from the others */
    struct user_regex pattern;
    struct last_match {
        char *path;
        bool matched;
    } last[64]; /* caches regex results by token, since most calls name the same file as the last one of their token */
};

/* Takes a list such as 0,2-5,8-64:8. */
bool filter_add_ranks(struct filter *filter, const char *list, rondo_error *error);
bool filter_add_layers(struct filter *filter, const char *list, rondo_error *error);
bool filter_set_pattern(struct filter *filter, const char *pattern, rondo_error *error);
/* Fails if the filter names a rank that the trace lacks. */
bool filter_check_ranks(const struct filter *filter, const rondo_trace *trace, rondo_error *error);
void filter_free(struct filter *filter);

static inline bool filter_admits_all(const struct filter *filter)
{
    return filter->range_count == 0 && filter->layers == 0 && !filter->has_pattern;
}

bool filter_admits_rank(const struct filter *filter, int64_t rank);
bool filter_admits_layer(const struct filter *filter, const char *layer);
bool filter_admits_path(struct filter *filter, const char *path);
bool filter_admits_file_of(struct filter *filter, const rondo_call *call);
/* Returns the rank's next call that the filter admits, or NULL. */
const rondo_call *filter_next(struct filter *filter, rondo_cursor *cursor);
/* Returns false, with the cause in `error`, if the cursor has failed. */
bool cursor_check(const rondo_cursor *cursor, rondo_error *error);
rondo_loop_filter filter_for_loops(struct filter *filter);
