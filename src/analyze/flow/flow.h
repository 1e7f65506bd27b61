/* The data flow of a workflow: its steps, and for each file the steps that wrote and read it. docs/workflows.md says
 * what counts as a step and as one file. All times are on the common clock of the traces. */
#pragma once

#include "analyze/diagnose/finding_list.h"
#include "model/events/trace_set.h"

struct flow_totals {
    double bytes[DIRECTIONS], seconds; /* the seconds of the transfers, for the mean rank of an MPI job */
};

struct flow_step {
    size_t id; /* from 1, in order of the starts */
    const struct set_member *member;
    const char *program, *command;
    struct flow_step *parent;
    struct flow_step *piped_from; /* the step of the same parent that wrote to its standard input, or NULL */
    int64_t ranks;                /* 1 without MPI */
    size_t processes;             /* with its workers */
    double start, end;
    double exit_time;        /* of its first process, after any exec; INFINITY if that is not known */
    int exit_status, signal; /* as in rondo_process */
    bool is_mpi, is_untraced;
    bool lacks_job;    /* it launched or joined an MPI job whose trace is not in the set */
    bool is_cut_short; /* its end is not known */
    struct flow_totals totals;
    /* While the steps are being found. */
    bool is_only_a_start; /* it is a step only if it moves data, because its job is to start another program */
    struct flow_step *absorbed_by;
};

/* What one step did to one file in one direction. */
struct flow_access {
    struct flow_step *step;
    double bytes, seconds, start, end;
    bool is_mapped;   /* the bytes are those of a mapping or a running program, and may not all have been touched */
    bool is_inferred; /* no call shows this write, but the file was empty before the step and had data after it */
    double layer_bytes[3], layer_seconds[3]; /* by enum flow_layer */
};

enum flow_layer { FLOW_SYSTEM, FLOW_MPIIO, FLOW_LIBRARY };

/* A file from its creation to its removal. One that another step empties and writes anew counts as another. */
struct flow_file {
    const char *path;                   /* its last name */
    struct vector names;                /* const char *: its other names, through renames and links */
    double size;                        /* as far as the calls show it */
    struct vector accesses[DIRECTIONS]; /* struct flow_access, in order of their first calls */
    bool is_removed, is_replaced;
    const char *file_system; /* its type, or NULL */
    uint64_t host;           /* a hash of the one node that used it, or MANY_HOSTS */
    /* While the files are being followed. */
    size_t links;
    double printed, emptied_at;
    struct flow_step *emptied_by;
    struct flow_file *successor;
};

#define MANY_HOSTS UINT64_MAX

struct flow_options {
    struct thresholds thresholds;
    const char *const *shared; /* directories on shared storage, whatever their file system's type; ends with NULL */
};

struct flow {
    struct analysis *analysis;
    struct arena *arena;
    const struct trace_set *set;
    size_t step_count, file_count;
    struct flow_step **steps;
    struct flow_file **files;    /* those with accesses, in order of the first */
    struct flow_step ***step_of; /* by member and process */
    struct vector caveats;       /* const char *: what the traces may lack */
    bool may_lack_reads;
    size_t chain_length;
    struct flow_step **chain; /* the steps that set the run time */
    size_t finding_count;
    struct listed_finding *findings;
};

/* Allocates in the analysis's lasting arena. Of the analysis's filter only the pattern of files counts. */
struct flow *flow_build(struct analysis *analysis, const struct trace_set *set, const struct flow_options *options);
/* Returns the commands, as const char *, that launched a job whose trace is not in the set. It reads no calls. */
struct vector flow_missing_jobs(struct analysis *analysis, const struct trace_set *set);
/* Returns whether some step reads what a step of another trace wrote. */
bool flow_links_traces(const struct flow *flow);

static inline struct flow_access *accesses_of(const struct flow *flow, const struct flow_file *file, enum io_op op)
{
    return VECTOR_ITEMS(flow->arena, &file->accesses[op], struct flow_access);
}

static inline struct flow_step *step_of_process(const struct flow *flow, const struct set_member *member,
                                                const rondo_process *process)
{
    struct flow_step *step = flow->step_of[member - flow->set->members][process == NULL ? 0 : process->index];
    while (step->absorbed_by != NULL)
        step = step->absorbed_by;
    return step;
}

/* Returns whether a step other than its writers read the file. */
bool file_is_passed_on(const struct flow *flow, const struct flow_file *file);

/* The parts of flow_build(), in its order. */
void steps_find(struct flow *flow);
void files_follow(struct flow *flow);
/* Drops the steps that only started others, and numbers the rest. */
void steps_finish(struct flow *flow);
void chain_find(struct flow *flow);
void flow_findings_add(struct flow *flow, const struct flow_options *options);
