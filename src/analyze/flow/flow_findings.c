/* The findings about a workflow as a whole. docs/workflows.md says when each is made. */
#include "analyze/diagnose/finding_text.h"
#include "analyze/flow/flow_groups.h"
#include "base/command/json_values.h"
#include "base/process_info.h"
#include "base/sort.h"

#include <math.h>

/* The files that one rule blames on one program. */
struct blamed_files {
    struct vector files, steps; /* pointers */
    double bytes, seconds, start, end;
};

struct flow_judge {
    struct flow *flow;
    const struct flow_options *options;
    struct vector findings;
    bool *feeds_others, *is_fed; /* by step: another step read its data, or it read another's */
    struct table last_fed;       /* by workflow number: the id of the last step that is fed */
    double unseen_until;         /* a step without a trace may have read what was written before this */
};

struct flow_rule {
    const char *name;
    /* Returns the direction of the accesses that a fix would save, DIRECTIONS for both, or -1. */
    int (*blame)(const struct flow_judge *judge, const struct flow_file *file);
    const char *(*summary)(const struct flow *flow, const struct blamed_files *blamed, const char *steps);
    const char *advice;
};

/* A writer that reads back less than it wrote, such as a header or a checksum's worth, has no use for the data. */
static bool is_used(const struct flow *flow, const struct flow_file *file)
{
    return file_is_passed_on(flow, file) ||
           (file->accesses[OP_READ].count > 0 &&
            (accesses_of(flow, file, OP_READ)->bytes >= 0.9 * file->size || !(file->is_removed || file->is_replaced)));
}

/* A file that stays may be the result. That is likely unless the workflow goes on without it. */
static int blame_unread(const struct flow_judge *judge, const struct flow_file *file)
{
    const struct flow_access *write = accesses_of(judge->flow, file, OP_WRITE);
    if (file->accesses[OP_WRITE].count == 0 || is_used(judge->flow, file) || judge->flow->may_lack_reads ||
        write->is_mapped || write->start < judge->unseen_until)
        return -1;
    size_t id = write->step->id;
    size_t last_fed = table_get(judge->flow->arena, &judge->last_fed, write->step->member->info->workflow);
    bool ends_earlier = last_fed != 0 && write->step->end <= judge->flow->steps[last_fed - 1]->start;
    bool is_passed_over = judge->feeds_others[id] || (!judge->is_fed[id] && ends_earlier);
    return file->is_removed || file->is_replaced || is_passed_over ? OP_WRITE : -1;
}

static const char *describe_unread(const struct flow *flow, const struct blamed_files *blamed, const char *steps)
{
    struct arena *arena = flow->arena;
    double gone = 0;
    for (size_t i = 0; i < blamed->files.count; i++) {
        const struct flow_file *file = VECTOR_ITEMS(arena, &blamed->files, struct flow_file *)[i];
        gone += file->is_removed || file->is_replaced;
    }
    return FORMAT("%s wrote %s that no other step reads%s", steps, format_bytes(blamed->bytes).text,
                  gone == 0                             ? ""
                  : gone == (double)blamed->files.count ? ", and that is gone by the end"
                                                        : FORMAT("; %s of the files %s gone by the end",
                                                                 format_count(gone).text, gone == 1 ? "is" : "are"));
}

static bool is_on_shared_storage(const struct flow_judge *judge, const struct flow_file *file)
{
    static const char TYPES[] = "lustre gpfs nfs nfs4 beegfs panfs ceph cifs smb3 wekafs pvfs2 glusterfs dvs afs daos";
    const char *type = file->file_system;
    for (const char *const *directory = judge->options->shared; directory != NULL && *directory != NULL; directory++) {
        size_t length = strlen(*directory) - ((*directory)[strlen(*directory) - 1] == '/');
        if (strncmp(file->path, *directory, length) == 0 && file->path[length] == '/')
            return true;
    }
    type = type != NULL && strncmp(type, "fuse.", strlen("fuse.")) == 0 ? type + strlen("fuse.") : type;
    return type != NULL && is_program_among(type, TYPES);
}

static int blame_temporary(const struct flow_judge *judge, const struct flow_file *file)
{
    bool is_temporary = (file->is_removed || file->is_replaced) && file->accesses[OP_READ].count > 0 &&
                        file->accesses[OP_WRITE].count > 0;
    return is_temporary && file->host != MANY_HOSTS && is_on_shared_storage(judge, file) ? DIRECTIONS : -1;
}

static const char *describe_temporary(const struct flow *flow, const struct blamed_files *blamed, const char *steps)
{
    struct arena *arena = flow->arena;
    return FORMAT("%s moved %s through temporary files on shared storage, each of which only one node used", steps,
                  format_bytes(blamed->bytes).text);
}

/* Steps that each take their own part of a file do not repeat each other. */
static int blame_repeated(const struct flow_judge *judge, const struct flow_file *file)
{
    double bytes = 0;
    for (size_t i = 0; i < file->accesses[OP_READ].count; i++)
        bytes += accesses_of(judge->flow, file, OP_READ)[i].bytes;
    bool is_repeated =
        (double)file->accesses[OP_READ].count >= judge->options->thresholds.many_steps && bytes >= 2 * file->size;
    return is_repeated ? OP_READ : -1;
}

static const char *describe_repeated(const struct flow *flow, const struct blamed_files *blamed, const char *steps)
{
    struct arena *arena = flow->arena;
    double size = 0;
    for (size_t i = 0; i < blamed->files.count; i++)
        size += VECTOR_ITEMS(arena, &blamed->files, struct flow_file *)[i]->size;
    return FORMAT("%s read the same %s, which makes %s in all", steps, format_bytes(size).text,
                  format_bytes(blamed->bytes).text);
}

static const struct flow_rule FLOW_RULES[] = {
    {"unread-data", blame_unread, describe_unread,
     "Turn this output off, or write it less often, unless it is a result or a checkpoint that you keep."},
    {"shared-temporary", blame_temporary, describe_temporary,
     "Put these files on the node's own storage, such as $TMPDIR or /dev/shm, or pass the data through a pipe."},
    {"repeated-input", blame_repeated, describe_repeated,
     "Copy the input to the node's own storage once, or have one step do the work of several in one reading."},
};

static void add_file(struct flow *flow, struct blamed_files *blamed, struct flow_file *file, int direction)
{
    blamed->start = blamed->files.count == 0 ? INFINITY : blamed->start;
    *VECTOR_PUSH(flow->arena, &blamed->files, struct flow_file *) = file;
    for (enum io_op op = 0; (int)op < DIRECTIONS; op++) {
        for (size_t i = 0; (direction == DIRECTIONS || direction == (int)op) && i < file->accesses[op].count; i++) {
            const struct flow_access *access = &accesses_of(flow, file, op)[i];
            *VECTOR_PUSH(flow->arena, &blamed->steps, struct flow_step *) = access->step;
            blamed->bytes += access->bytes;
            /* One reading of an input is needed. */
            blamed->seconds += direction == OP_READ && i == 0 ? 0 : access->seconds;
            blamed->start = fmin(blamed->start, access->start);
            blamed->end = fmax(blamed->end, access->end);
        }
    }
}

static int by_id(const void *left, const void *right)
{
    return compare_numbers((*(struct flow_step *const *)left)->id, (*(struct flow_step *const *)right)->id);
}

static int largest_first(const void *left, const void *right)
{
    return compare_descending((*(struct flow_file *const *)left)->size, (*(struct flow_file *const *)right)->size);
}

static json_t *ids_json(struct flow_step *const *steps, size_t count)
{
    json_t *ids = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(ids, json_integer((json_int_t)steps[i]->id));
    return ids;
}

/* Takes over `details`, which has the keys that depend on the rule. */
static void add_finding(struct flow_judge *judge, struct listed_finding finding, const char *advice, json_t *details)
{
    listed_add_fact(&finding, "Fix", advice);
    finding.json =
        json_pack("{s:s, s:f, s:f, s:f, s:o, s:s}", "rule", finding.name, "score", finding.score, "seconds",
                  finding.seconds, "share", finding.share, "summary", json_text(finding.summary), "advice", advice);
    json_object_update_new(finding.json, details);
    analysis_defer(judge->flow->analysis, release_json, finding.json);
    *VECTOR_PUSH(judge->flow->arena, &judge->findings, struct listed_finding) = finding;
}

static void report_files(struct flow_judge *judge, const struct flow_rule *rule, struct blamed_files *blamed)
{
    struct flow *flow = judge->flow;
    struct arena *arena = flow->arena;
    struct flow_file **files = VECTOR_ITEMS(arena, &blamed->files, struct flow_file *);
    struct flow_step **steps = VECTOR_ITEMS(arena, &blamed->steps, struct flow_step *);
    size_t step_count = 0;
    sort_items(arena, (void *)files, blamed->files.count, sizeof(void *), largest_first);
    sort_items(arena, (void *)steps, blamed->steps.count, sizeof(void *), by_id);
    for (size_t i = 0; i < blamed->steps.count; i++)
        if (step_count == 0 || steps[step_count - 1] != steps[i])
            steps[step_count++] = steps[i];
    double share = fmin(1, ratio_of(blamed->seconds, flow->set->busy_seconds));
    const char *pattern = files_in_brief(flow, files, blamed->files.count);
    char *names = FORMAT("%s", steps_in_words(flow, steps, step_count));
    names[0] = 'S';
    struct listed_finding finding = {rule->name,
                                     rule->summary(flow, blamed, names),
                                     NULL,
                                     score_of(&judge->options->thresholds, share, 1),
                                     blamed->seconds,
                                     .share = share};
    listed_add_fact(&finding, blamed->files.count == 1 ? "File" : "Files",
                    blamed->files.count == 1
                        ? pattern
                        : FORMAT("%s (%s in all)", pattern, format_count((double)blamed->files.count).text));
    listed_add_fact(&finding, "When",
                    FORMAT("from %s to %s", format_seconds(blamed->start).text, format_seconds(blamed->end).text));
    json_t *paths = json_array();
    for (size_t i = 0; i < smaller(blamed->files.count, NAMED_FILES); i++)
        json_array_append_new(paths, json_text(files[i]->path));
    add_finding(judge, finding, rule->advice,
                json_pack("{s:f, s:f, s:o, s:o, s:I, s:o, s:o}", "start", blamed->start, "end", blamed->end, "steps",
                          ids_json(steps, step_count), "files", paths, "file_count", (json_int_t)blamed->files.count,
                          "pattern", json_text(pattern), "bytes", bytes_json(blamed->bytes)));
}

static void apply_rule(struct flow_judge *judge, const struct flow_rule *rule)
{
    struct flow *flow = judge->flow;
    struct string_table programs = STRING_TABLE_OF(flow->arena, struct blamed_files);
    for (size_t f = 0; f < flow->file_count; f++) {
        int direction = rule->blame(judge, flow->files[f]);
        if (direction < 0)
            continue;
        const char *program =
            accesses_of(flow, flow->files[f], direction == OP_READ ? OP_READ : OP_WRITE)->step->program;
        add_file(flow, ITEM_OF(string_table_add(&programs, program), struct blamed_files), flow->files[f], direction);
    }
    for (size_t i = 0; i < programs.words.count; i++) {
        struct blamed_files *blamed = ITEM_OF(string_table_at(&programs, i), struct blamed_files);
        if (blamed->bytes >= judge->options->thresholds.flow_bytes)
            report_files(judge, rule, blamed);
    }
}

struct program_time {
    const struct flow_step *first;
    size_t count;
    double seconds;
};

static int longest_first(const void *left, const void *right)
{
    return compare_descending(((const struct program_time *)left)->seconds,
                              ((const struct program_time *)right)->seconds);
}

static const char *time_in_words(struct arena *arena, const struct program_time *time)
{
    return time->count == 1 ? FORMAT("step %zu (%s) for %s", time->first->id, time->first->program,
                                     format_seconds(time->seconds).text)
                            : FORMAT("%s steps of %s for %s", format_count((double)time->count).text,
                                     time->first->program, format_seconds(time->seconds).text);
}

/* A short chain is named in its order, and a long one by its programs. */
static const char *chain_in_words(const struct flow *flow, const double *seconds)
{
    enum { NAMED_STEPS = 8, NAMED_PROGRAMS = 5 };
    struct arena *arena = flow->arena;
    struct string_table programs = {.arena = arena};
    struct program_time *times = ARENA_NEW(arena, struct program_time, flow->chain_length);
    bool is_short = flow->chain_length <= NAMED_STEPS;
    for (size_t i = 0; i < flow->chain_length; i++) {
        const struct flow_step *step = flow->chain[i];
        struct program_time *time = &times[is_short ? i : string_table_add(&programs, step->program)->index];
        *time =
            (struct program_time){time->count == 0 ? step : time->first, time->count + 1, time->seconds + seconds[i]};
    }
    size_t count = is_short ? flow->chain_length : programs.words.count;
    if (!is_short)
        sort_items(arena, times, count, sizeof *times, longest_first);
    const char *text = "";
    for (size_t i = 0; i < (is_short ? count : smaller(count, NAMED_PROGRAMS)); i++)
        text = FORMAT("%s%s%s", text, i == 0 ? "" : is_short ? ", then " : ", ", time_in_words(arena, &times[i]));
    return is_short ? text
                    : FORMAT("a chain of %s steps, with %s%s", format_count((double)flow->chain_length).text, text,
                             count > NAMED_PROGRAMS ? " and others" : "");
}

static bool is_within_step(const struct flow_step *step, const struct flow_step *ancestor)
{
    while (step != NULL && step != ancestor)
        step = step->parent;
    return step != NULL;
}

/* A trace does not show which end of a pipe waited for the other. */
static const char *advice_on_chain(const struct flow *flow, size_t longest)
{
    struct arena *arena = flow->arena;
    struct flow_step **readers = (struct flow_step **)arena_array(arena, flow->chain_length, sizeof(void *));
    const struct flow_step *writer = flow->chain[longest];
    size_t count = 0;
    for (size_t i = longest + 1; i < flow->chain_length; i++)
        for (struct flow_step *step = flow->chain[i]; step != NULL; step = step->parent)
            if (step->piped_from != NULL && step->start < writer->end && is_within_step(writer, step->piped_from))
                writer = readers[count++] = step;
    return FORMAT("Begin with step %zu, the longest%s. A faster step outside the chain would not end the run sooner.",
                  flow->chain[longest]->id,
                  count == 0 ? ""
                             : FORMAT(", unless it waits at its pipe for %s", steps_in_words(flow, readers, count)));
}

/* A step counts from the end of the one before it, if they overlap. */
static void report_chain(struct flow_judge *judge)
{
    struct flow *flow = judge->flow;
    struct arena *arena = flow->arena;
    const struct flow_step *last = flow->chain[flow->chain_length - 1];
    double seconds = 0, start = flow->chain[0]->start, covered = start;
    double *own = ARENA_NEW(arena, double, flow->chain_length);
    size_t longest = 0;
    for (size_t i = 0; i < flow->chain_length; i++) {
        const struct flow_step *step = flow->chain[i];
        double end = fmax(covered, step == last ? step->end : fmin(step->end, step->exit_time));
        seconds += own[i] = fmax(0, end - fmax(covered, step->start));
        covered = end;
        longest = own[i] > own[longest] ? i : longest;
    }
    double between = last->end - start - seconds;
    struct listed_finding finding = {"critical-chain", FORMAT("The run time is set by %s", chain_in_words(flow, own)),
                                     .seconds = seconds, .share = fmin(1, ratio_of(seconds, flow_seconds(flow))),
                                     .is_no_loss = true};
    if (between > 0.1 * seconds)
        finding.remark =
            FORMAT("Another %s passed between them, in a script or a queue.", format_seconds(between).text);
    add_finding(judge, finding, advice_on_chain(flow, longest),
                json_pack("{s:f, s:f, s:o, s:[]}", "start", start, "end", last->end, "steps",
                          ids_json(flow->chain, flow->chain_length), "files"));
}

static void find_dependencies(struct flow_judge *judge)
{
    const struct flow *flow = judge->flow;
    judge->feeds_others = ARENA_NEW(flow->arena, bool, flow->step_count + 1);
    judge->is_fed = ARENA_NEW(flow->arena, bool, flow->step_count + 1);
    for (size_t f = 0; f < flow->file_count; f++)
        for (enum io_op op = 0; (int)op < DIRECTIONS && file_is_passed_on(flow, flow->files[f]); op++)
            for (size_t i = 0; i < flow->files[f]->accesses[op].count; i++)
                (op == OP_READ ? judge->is_fed
                               : judge->feeds_others)[accesses_of(flow, flow->files[f], op)[i].step->id] = true;
    for (size_t i = 0; i < flow->step_count; i++) {
        const struct flow_step *step = flow->steps[i];
        if (judge->is_fed[step->id] && step->member->info->workflow != 0)
            table_put(flow->arena, &judge->last_fed, step->member->info->workflow, step->id);
        if (step->is_untraced)
            judge->unseen_until = step->is_cut_short ? INFINITY : fmax(judge->unseen_until, step->end);
    }
}

static int greatest_loss_first(const void *left, const void *right)
{
    return compare_descending(((const struct listed_finding *)left)->seconds,
                              ((const struct listed_finding *)right)->seconds);
}

void flow_findings_add(struct flow *flow, const struct flow_options *options)
{
    struct flow_judge judge = {flow, .options = options};
    find_dependencies(&judge);
    for (size_t i = 0; i < COUNT_OF(FLOW_RULES); i++)
        apply_rule(&judge, &FLOW_RULES[i]);
    sort_items(flow->arena, VECTOR_ITEMS(flow->arena, &judge.findings, struct listed_finding), judge.findings.count,
               sizeof(struct listed_finding), greatest_loss_first);
    if (flow->step_count > 1)
        report_chain(&judge);
    flow->finding_count = judge.findings.count;
    flow->findings = VECTOR_ITEMS(flow->arena, &judge.findings, struct listed_finding);
}
