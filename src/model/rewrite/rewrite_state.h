/* What the steps of a rewrite share. rewrite.c runs them in the order in which they are declared here.
 *
 * Streams form a "class" if they agree in all that the steps must look into: their loops, the rows of their names,
 * their times and so on. The first stream of each class is worked through, and the others take over the result. Every
 * other series is only copied. */
#pragma once

#include "compress/series_walk.h"
#include "compress/stream_field.h"
#include "compress/stream_recorder.h"
#include "format/reader/stream_view.h"
#include "model/rewrite/field_members.h"
#include "model/rewrite/rewrite.h"

/* The rows of a name that some calls use. */
struct row_set {
    size_t count; /* 1 + the highest */
    bool *is_used;
    size_t capacity;
};

/* What a class keeps of a token whose files the filter admits only in part. Times are in nanoseconds. */
struct token_part {
    struct series selector; /* 1 for each call that is kept, else 0; valid while the class is selected */
    struct vector *ranges;  /* by column: the series_range of each run of values that stay */
    uint64_t calls;
    double time, bytes, dropped_time;
    double means[SIZE_CLASS_COUNT]; /* 0 for a size class that is not kept */
};

/* What one class contributes to an entity of the new trace. */
struct share {
    uint32_t class;
    struct member *own; /* by field, or NULL. Where it has no variant, each stream keeps its series */
    const struct row_set *rows;
    const struct token_part *part; /* NULL if the class keeps all of a token's calls */
    uint64_t calls;
};

/* An entity of the new trace, whose fields are made once all classes are known. */
struct draft {
    struct entity entity;
    size_t original; /* not for a loop */
    struct vector shares;
    bool has_depth;
};

struct stream_class {
    uint64_t first, size;       /* its first stream, and the number of its streams */
    bool is_admitted;           /* by the filter's ranks */
    bool keeps_all, keeps_pace; /* it loses no call, or none of depth 0 */
    uint64_t calls;             /* that each stream keeps */
    size_t group;               /* of the original's timing, or the number of groups if it needs none */
    /* From class_time_calls(), in nanoseconds for each stream. */
    double io_time;
    float *io_slices; /* IO_SLICES of them */
    struct pace pace;
};

struct rewrite {
    struct analysis *analysis;
    const struct renaming *renaming;
    const rondo_trace *trace;
    struct view view;
    struct arena lasting, spare; /* any step may reset `spare` */
    bool is_whole;               /* the filter admits everything */
    uint64_t streams;
    uint32_t *order;    /* the original's streams in the order of the new trace, which has no tails */
    uint32_t *ranks;    /* by original stream, as is the next */
    uint32_t *class_of; /* classes are numbered in the order of the new trace */
    size_t class_count;
    struct stream_class *classes;
    uint32_t *numbers; /* by original entity: 1 + its draft, or 0 */
    bool *is_dropped;  /* by original entity: some admitted class loses this token */
    struct vector drafts;
    struct table loops, row_sets;
    bool lacks_mpi_calls;
    struct vector file_means; /* the mean times of files, with their new keys and the original's tokens */
    struct group *new_gaps;   /* by group: the gaps and timeline of the calls that are kept */
    struct stream recorder;   /* for the gaps of one class */
};

/* The symbols of the selected stream, which is the first of its class. All arrays are by original entity. */
struct class_symbols {
    struct stream_class *class;
    uint64_t *counts;          /* of a token's calls, or a body's iterations */
    bool *is_kept;             /* of tokens */
    struct token_part **parts; /* of tokens that are kept in part */
    struct row_set *rows;      /* of names */
    struct use *uses;
    size_t use_count;
};

/* Ends the rewrite, so that rewrite_trace() returns false. */
_Noreturn void rewrite_give_up(struct rewrite *rewrite);

static inline const struct entity *original_entity(const struct rewrite *rewrite, size_t index)
{
    return &rewrite->trace->calls.entities[index];
}

static inline size_t streams_entity(const struct rewrite *rewrite)
{
    return (size_t)(rewrite->trace->streams - rewrite->trace->calls.entities);
}

static inline const struct facts *facts_of_token(const struct rewrite *rewrite, size_t token)
{
    return &rewrite->analysis->facts[token_function(rewrite->trace, token)->public.index];
}

static inline const struct stream_class *class_at(const struct rewrite *rewrite, size_t new_stream)
{
    return &rewrite->classes[rewrite->class_of[rewrite->order[new_stream]]];
}

/* stream_classes.c: sets the order of the streams and their classes. */
void classes_find(struct rewrite *rewrite);
/* Returns a membership series as an array in `spare`, by original stream. A value beyond the limit becomes the limit.
 */
const uint32_t *members_of(struct rewrite *rewrite, struct slice membership, size_t limit);
/* Returns the series of a column in `spare`. */
struct slice lasting_series(struct rewrite *rewrite, const struct column *column);

/* kept_tokens.c: selects a class's first stream, and decides which tokens and rows of names it keeps. */
struct class_symbols class_select(struct rewrite *rewrite, struct stream_class *class);
/* The same, but with every token of the admitted layers, whatever its files. */
struct class_symbols class_select_any_file(struct rewrite *rewrite, struct stream_class *class);
/* Returns whether the filter may admit some rows of a name and not others. */
bool name_needs_matching(const struct rewrite *rewrite, size_t name);

/* partial_tokens.c. The rows are those of the token's first name. */
struct admitted_rows {
    size_t count;
    const size_t *is_admitted;
};

struct token_part *token_part_of(struct rewrite *rewrite, struct use token, struct admitted_rows rows);
/* Returns the values that stay of a stream's series in one column. It works in the view's arena. */
struct slice part_series(struct rewrite *rewrite, const struct token_part *part, size_t field, struct slice series);

/* drafts.c: these return the number of a draft. The first also drafts the entities that this one refers to. */
uint32_t draft_of(struct rewrite *rewrite, size_t original);
uint32_t draft_of_loop(struct rewrite *rewrite, enum entity_type type, const uint32_t *symbols, size_t count);
struct draft *draft_at(const struct rewrite *rewrite, size_t number);
/* Returns the draft of an original entity if that is a token with calls, or else NULL. */
const struct draft *kept_token(const struct rewrite *rewrite, size_t entity);
/* Returns the share of a class, which must be the latest to have any. The pointer is valid until another class's. */
struct share *draft_share(struct rewrite *rewrite, size_t number, const struct stream_class *class);
/* Returns the member that a class has of its own in a field. */
struct member *draft_own(struct rewrite *rewrite, size_t number, const struct stream_class *class, size_t field);
/* Returns an array in `spare` with each class's share, or NULL. */
const struct share **draft_shares_by_class(struct rewrite *rewrite, const struct draft *draft);

/* kept_calls.c: drafts the class's loops, tokens, texts and edges. */
void class_draft_calls(struct rewrite *rewrite, const struct class_symbols *symbols);
/* recoded_series.c: codes the class's irregular series anew, since their sources may be gone. */
void class_code_series(struct rewrite *rewrite, const struct class_symbols *symbols);
/* kept_fields.c and kept_names.c: these give a draft its fields. */
void draft_finish_fields(struct rewrite *rewrite, struct draft *draft);
void draft_finish_name(struct rewrite *rewrite, struct draft *draft);
/* file_means.c: adds the mean times of the files that a finished name still has. */
void file_means_keep(struct rewrite *rewrite, const struct draft *name);

/* kept_pace.c: estimates when the calls that a class keeps began. With `needs_pace` it also makes its pace. */
void class_time_calls(struct rewrite *rewrite, const struct class_symbols *symbols, bool needs_pace);
/* kept_mean_times.c */
struct mean_times rewrite_mean_times(struct rewrite *rewrite);
/* kept_timing.c: a new pace may take about as many bytes as the calls do. */
struct timing rewrite_timing(struct rewrite *rewrite, size_t calls_bytes);
