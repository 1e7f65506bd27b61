#include "model/rewrite/walked_durations.h"

#include "format/reader/call_grouper.h"
#include "format/reader/durations.h"

/* Telling files apart takes time for each file, and gains little where most calls are in weighted rounds. */
enum { MOST_CALLS_BY_FILE = 1 << 14 };

struct single_durations {
    struct grouper grouper;
    double bytes;
    struct durations durations;
    struct grouper_column rows;
};

static void count_bytes(struct grouper *grouper, uint64_t first, uint64_t calls, uint64_t bytes)
{
    (void)first, (void)calls;
    ((struct single_durations *)grouper)->bytes += (int64_t)bytes > 0 ? (double)bytes : 0;
}

struct walked_durations walked_durations_of(struct view *view, const struct class_symbols *symbols, size_t token)
{
    uint64_t calls = larger(symbols->counts[token], 1);
    const struct token_part *part = symbols->parts[token];
    bool is_kept = symbols->is_kept[token];
    struct single_durations singles;
    singles.bytes = 0;
    singles.durations = durations_of_token(view, view_group(view), token);
    grouper_begin(&singles.grouper, view, token);
    struct walked_durations walked = {0};
    if (part != NULL) {
        walked = (struct walked_durations){{part->dropped_time, part->time},
                                           {(double)(calls - part->calls), (double)part->calls},
                                           .mean_bytes = part->bytes / (double)part->calls};
    } else {
        singles.grouper.take = count_bytes;
        if (is_kept)
            grouper_run(&singles.grouper, calls);
        walked.time[is_kept] = 1e9 * durations_total(view, &singles.durations, calls);
        walked.calls[is_kept] = (double)calls;
        walked.mean_bytes = singles.bytes / (double)calls;
    }
    if (calls <= MOST_CALLS_BY_FILE && durations_have_files(view, &singles.durations)) {
        durations_tell_files_apart(view, &singles.durations, calls);
        singles.rows = grouper_column_of(
            view_series(view, token, row_column_of(&token_function(view->trace, token)->layout, 0)), 1);
    } else if (part != NULL || singles.durations.class_count < 2) {
        return walked;
    }
    walked.singles = arena_copy(&view->arena, &singles, sizeof singles);
    return walked;
}

static double duration_of_call(struct single_durations *singles, uint64_t call)
{
    int64_t row = singles->durations.files == NULL ? 0 : grouper_column_at(&singles->rows, call);
    return 1e9 * durations_of_call(&singles->durations, grouper_bytes_of(&singles->grouper, call), row)->mean;
}

void durations_weigh(struct walked_durations *durations, bool is_kept, uint64_t calls)
{
    if (calls == 1 && durations->singles != NULL) {
        durations->time[is_kept] -= duration_of_call(durations->singles, durations->next[0]);
        durations->calls[is_kept]--;
    }
    durations->next[0] += calls;
}

double durations_take(struct walked_durations *durations, bool is_kept, uint64_t calls)
{
    durations->next[1] += calls;
    if (calls == 1 && durations->singles != NULL)
        return duration_of_call(durations->singles, durations->next[1] - 1);
    bool has_time = durations->time[is_kept] > 0 && durations->calls[is_kept] > 0;
    return has_time ? durations->time[is_kept] / durations->calls[is_kept] * (double)calls : 0;
}
