/* Follows the file names that rounds use, so that a loop can be skipped though each of its rounds has another file.
 *
 * The files of the skipped rounds form a *set*, a range of one number in their names, and the first stands for all.
 * That is right only if every loop, on every rank, takes either the whole set or none of it. The first loop to come
 * chooses the set. It leaves a margin, so that a loop on another rank can follow even if it needs a few more rounds to
 * settle. */
#pragma once

#include "format/reader/stream_view.h"
#include "model/visit/visitor.h"

/* One name of a token in the selected stream. */
struct token_name {
    struct name_rows *rows; /* those that have the series */
    struct name_numbers *numbers;
    int64_t row; /* of its latest call */
    int64_t *values;
    bool is_file; /* it is the token's first name */
};

struct file_sets {
    struct arena *arena; /* lives as long as the pass */
    const rondo_trace *trace;
    enum file_grouping grouping;
    bool has_seconds;
    struct table names;         /* by entity */
    struct vector uses, values; /* of names, while rounds or ranks are being compared */
    bool is_broken;             /* a file of a set has been used alone */
};

/* The uses of two rounds, from `first` and from `second` to the end. */
struct use_ranges {
    size_t first, second;
};

/* What the names allow after two rounds. */
struct name_forecast {
    uint64_t rounds, multiple; /* as in struct forecast, but counted from the third round */
    bool has_new_files;
    bool follows_set; /* all those rounds must be skipped, or none */
    bool makes_set;
    uint64_t rounds_to_set; /* if not 0, a set starts in that many rounds */
};

void file_sets_begin(struct file_sets *sets, struct arena *arena, const rondo_trace *trace,
                     const struct visit_needs *needs);
/* `rows` are the cursor's for the token. Allocates in the view's arena. Returns NULL if the name never changes. */
struct token_name *token_name_open(struct file_sets *sets, struct view *view, size_t entity, struct name_rows *rows,
                                   bool is_file);
/* Call this for each name of each decoded call. */
void file_sets_note(struct file_sets *sets, struct token_name *name, int64_t row, bool is_held);
/* Call this when held calls are released. */
void file_sets_release(struct file_sets *sets);

struct name_forecast file_sets_forecast(struct file_sets *sets, struct use_ranges ranges, uint64_t most);
void file_sets_skip(struct file_sets *sets, struct use_ranges ranges, uint64_t rounds);
