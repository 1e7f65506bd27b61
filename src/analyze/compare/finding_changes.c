#include "analyze/compare/finding_changes.h"

#include "base/sort.h"

/* Two findings of one rule are the same if any of these holds. The later ones are the better evidence. */
enum likeness { UNLIKE, SAME_FUNCTION, SAME_FILES, SAME_LINE, SAME_LINE_AND_FILES };

static const struct file_pair *files_of(const struct file_pairs *pairs, size_t run, const struct finding *finding)
{
    return file_pair_of(pairs, run, finding->file_count > 0 ? finding->files[0] : NULL, 0);
}

/* Returns the program's function that makes the calls, or without debugging information the function called. */
static const char *function_of(const struct finding *finding)
{
    const char *caller = finding_source(finding)->function;
    return caller != NULL
               ? caller
               : VECTOR_ITEMS(&finding->profile->analysis->lasting, &finding->functions, struct function_count)->name;
}

/* An edit of the program moves its lines, so a finding without files is also known by its function. */
static enum likeness likeness_of(const struct file_pairs *pairs, const struct finding *a, const struct finding *b)
{
    if (strcmp(a->name, b->name) != 0)
        return UNLIKE;
    const struct file_pair *files = files_of(pairs, 0, a);
    bool has_same_files = files == files_of(pairs, 1, b);
    if (strcmp(finding_source(a)->text, finding_source(b)->text) == 0)
        return has_same_files ? SAME_LINE_AND_FILES : SAME_LINE;
    if (has_same_files && files != pairs->no_file)
        return SAME_FILES;
    return has_same_files && strcmp(function_of(a), function_of(b)) == 0 ? SAME_FUNCTION : UNLIKE;
}

static int greatest_change_first(const void *left, const void *right)
{
    return compare_descending(fabs(seconds_lost_in(left, 1) - seconds_lost_in(left, 0)),
                              fabs(seconds_lost_in(right, 1) - seconds_lost_in(right, 0)));
}

struct finding_changes findings_compare(const struct file_pairs *pairs, const struct diagnosis *const diagnoses[RUNS])
{
    const struct diagnosis *a = diagnoses[0], *b = diagnoses[1];
    struct finding_changes changes = {a->count, ARENA_NEW(pairs->arena, struct finding_change, a->count + b->count)};
    bool *is_matched = ARENA_NEW(pairs->arena, bool, b->count);
    for (size_t run = 0; run < RUNS; run++)
        file_pairs_begin_rank(pairs, run);
    for (size_t i = 0; i < a->count; i++)
        changes.items[i].of[0] = a->findings[i];
    for (enum likeness wanted = SAME_LINE_AND_FILES; wanted > UNLIKE; wanted--) {
        for (struct finding_change *change = changes.items; change < changes.items + a->count; change++) {
            for (size_t i = 0; i < b->count && change->of[1] == NULL; i++) {
                if (!is_matched[i] && likeness_of(pairs, change->of[0], b->findings[i]) == wanted) {
                    change->of[1] = b->findings[i];
                    is_matched[i] = true;
                }
            }
        }
    }
    for (size_t i = 0; i < b->count; i++)
        if (!is_matched[i])
            changes.items[changes.count++].of[1] = b->findings[i];
    sort_items(pairs->arena, changes.items, changes.count, sizeof *changes.items, greatest_change_first);
    return changes;
}
