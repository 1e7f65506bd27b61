#include "analyze/flow/flow_groups.h"

#include "analyze/diagnose/finding_text.h"
#include "base/command/plain_text.h"
#include "base/sort.h"

#include <math.h>

enum likeness { LIKE_NOTHING, LIKE_BUT_FOR_NUMBERS, LIKE_IN_KIND, LIKE_IN_USE };

static const char *masked(struct buffer *out, const char *text)
{
    out->size = 0;
    write_masking_numbers(out, text, strlen(text), '#');
    write_bytes(out, "", 1);
    return (const char *)out->data;
}

static uint64_t hash_of_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, strlen(text), seed);
}

/* Numbers the keys from 0 in the order of their first use. Returns how many differ. */
static size_t number_keys(struct arena *arena, const uint64_t *keys, size_t count, size_t *numbers)
{
    struct table known = {0};
    for (size_t i = 0; i < count; i++) {
        if (table_get(arena, &known, keys[i]) == 0)
            table_put(arena, &known, keys[i], known.count + 1);
        numbers[i] = table_get(arena, &known, keys[i]) - 1;
    }
    return known.count;
}

static void add_step(struct step_group *group, const struct flow_step *step)
{
    if (group->count++ == 0) {
        group->first = step;
        group->start = step->start;
        for (const struct flow_step *above = step->parent; above != NULL; above = above->parent)
            group->depth++;
    }
    group->last = step;
    group->end = fmax(group->end, step->end);
    group->seconds += step->end - step->start;
    group->failures += step->exit_status > 0 || step->signal != 0;
    group->totals.seconds += step->totals.seconds;
    for (size_t op = 0; op < DIRECTIONS; op++)
        group->totals.bytes[op] += step->totals.bytes[op];
}

/* By id: whether a step is at the top, writes a file, or reads one that was written. Wrapper scripts do none of that.
 */
static const bool *find_main_steps(const struct flow *flow)
{
    bool *is_main = ARENA_NEW(flow->arena, bool, flow->step_count + 1);
    for (size_t i = 0; i < flow->step_count; i++)
        is_main[i + 1] = flow->steps[i]->parent == NULL || flow->steps[i]->is_mpi;
    for (size_t f = 0; f < flow->file_count; f++)
        for (enum io_op op = 0; (int)op < DIRECTIONS && flow->files[f]->accesses[OP_WRITE].count > 0; op++)
            for (size_t i = 0; i < flow->files[f]->accesses[op].count; i++)
                is_main[accesses_of(flow, flow->files[f], op)[i].step->id] = true;
    return is_main;
}

static void group_steps(const struct flow *flow, struct flow_groups *groups, size_t most)
{
    struct arena *arena = flow->arena;
    struct buffer text = {.arena = arena};
    uint64_t *keys = ARENA_NEW(arena, uint64_t, flow->step_count);
    groups->of_step = ARENA_NEW(arena, size_t, flow->step_count + 1);
    groups->step_count = SIZE_MAX;
    const bool *is_main = find_main_steps(flow);
    for (enum likeness like = 0; like == 0 || (like <= LIKE_IN_USE && groups->step_count > most); like++) {
        for (size_t i = 0; i < flow->step_count; i++) {
            const struct flow_step *step = flow->steps[i];
            bool is_by_program = like == LIKE_IN_USE || (like == LIKE_IN_KIND && !is_main[i + 1]);
            keys[i] = like == LIKE_NOTHING ? i
                                           : hash_of_text(is_by_program ? step->program : masked(&text, step->command),
                                                          step->is_untraced);
        }
        groups->step_count = number_keys(arena, keys, flow->step_count, groups->of_step + 1);
    }
    groups->steps = ARENA_NEW(arena, struct step_group, groups->step_count);
    for (size_t i = 0; i < flow->step_count; i++)
        add_step(&groups->steps[groups->of_step[i + 1]], flow->steps[i]);
    for (size_t i = 0; i < flow->chain_length; i++)
        groups->steps[groups->of_step[flow->chain[i]->id]].is_on_chain = true;
    for (struct step_group *group = groups->steps; group < groups->steps + groups->step_count; group++)
        group->label = group->count == 1 ? FORMAT("%zu %s", group->first->id, group->first->program)
                                         : FORMAT("%zu%s%zu %s", group->first->id, group->count == 2 ? "," : "..",
                                                  group->last->id, group->first->program);
}

/* The hash does not depend on the order of the accesses, nor on how many fall in one group. */
static uint64_t hash_of_users(const struct flow *flow, const struct flow_groups *groups, size_t file, size_t *seen)
{
    uint64_t hash = 0;
    for (enum io_op op = 0; (int)op < DIRECTIONS; op++) {
        for (size_t i = 0; i < flow->files[file]->accesses[op].count; i++) {
            size_t user = groups->of_step[accesses_of(flow, flow->files[file], op)[i].step->id] * DIRECTIONS + op;
            hash += seen[user] == file + 1 ? 0 : hash_pair(user + 1, 0);
            seen[user] = file + 1;
        }
    }
    return hash;
}

static void add_access(const struct flow *flow, struct file_group *group, enum io_op op, size_t user,
                       const struct flow_access *access)
{
    size_t count = group->users[op].count, place = count;
    for (size_t i = count; i-- > 0 && place == count;)
        place = VECTOR_ITEMS(flow->arena, &group->users[op], size_t)[i] == user ? i : count;
    if (place == count) {
        *VECTOR_PUSH(flow->arena, &group->users[op], size_t) = user;
        *VECTOR_PUSH(flow->arena, &group->amounts[op], double) = 0;
    }
    VECTOR_ITEMS(flow->arena, &group->amounts[op], double)[place] += access->bytes;
    group->start[op] = count == 0 ? access->start : fmin(group->start[op], access->start);
    group->end[op] = fmax(group->end[op], access->end);
}

static int most_telling_first(const void *left, const void *right)
{
    const struct file_group *a = left, *b = right;
    return file_group_kind(a) != file_group_kind(b) ? file_group_kind(a) - file_group_kind(b)
                                                    : compare_descending(a->size, b->size);
}

/* Returns the directory with most of the files that were written. */
static const char *main_directory(const struct flow *flow)
{
    struct string_table counts = STRING_TABLE_OF(flow->arena, size_t);
    struct buffer path = {.arena = flow->arena};
    const char *best = "";
    for (size_t f = 0, most = 0; f < flow->file_count; f++) {
        const char *file = flow->files[f]->path;
        if (flow->files[f]->accesses[OP_WRITE].count == 0)
            continue;
        path.size = 0;
        write_bytes(&path, file, strlen(file) + 1);
        /* Each directory above the file counts too, and the deepest that has two thirds of the best count wins. */
        for (char *slash; (slash = strrchr((char *)path.data, '/')) != NULL && slash != (char *)path.data;) {
            *slash = '\0';
            most = larger(most, ++*ITEM_OF(string_table_add(&counts, (const char *)path.data), size_t));
        }
        *ITEM_OF(string_table_add(&counts, ""), size_t) = most;
    }
    for (size_t i = 0; i < counts.words.count; i++) {
        const struct string_entry *entry = string_table_at(&counts, i);
        if (3 * *ITEM_OF(entry, size_t) > 2 * *ITEM_OF(string_table_find(&counts, ""), size_t) &&
            strlen(entry->text) > strlen(best))
            best = entry->text;
    }
    return best;
}

const char *relative_to(const char *directory, const char *path)
{
    size_t length = strlen(directory);
    return length > 0 && strncmp(path, directory, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

/* Keeps the numbers in which two paths of one pattern agree. */
static const char *common_pattern(struct arena *arena, const char *pattern, const char *path)
{
    struct buffer out = {.arena = arena};
    while (*pattern != '\0' && *path != '\0') {
        size_t digits = strspn(path, "0123456789"), own = digits == 0 ? 1 : larger(strspn(pattern, "0123456789"), 1);
        bool is_same = digits == 0 || (own == digits && memcmp(pattern, path, own) == 0);
        write_bytes(&out, is_same ? pattern : "#", is_same ? own : 1);
        pattern += own;
        path += larger(digits, 1);
    }
    write_bytes(&out, "", 1);
    return (const char *)out.data;
}

static const char *patterns_of(const struct flow *flow, struct flow_file *const *files, size_t count,
                               const char *directory, size_t most)
{
    struct arena *arena = flow->arena;
    struct string_table patterns = STRING_TABLE_OF(arena, const char *);
    struct buffer text = {.arena = arena};
    for (size_t i = 0; i < count && patterns.words.count <= most; i++) {
        const char **pattern = ITEM_OF(string_table_add(&patterns, masked(&text, files[i]->path)), const char *);
        *pattern = *pattern == NULL ? files[i]->path : common_pattern(arena, *pattern, files[i]->path);
    }
    const char *words = "";
    for (size_t i = 0; i < smaller(patterns.words.count, most); i++)
        words = FORMAT("%s%s%s", words, i == 0 ? "" : ", ",
                       relative_to(directory, *ITEM_OF(string_table_at(&patterns, i), const char *)));
    return patterns.words.count > most ? FORMAT("%s and others", words) : words;
}

const char *files_in_brief(const struct flow *flow, struct flow_file *const *files, size_t count)
{
    return patterns_of(flow, files, count, "", 3);
}

static void group_files(const struct flow *flow, struct flow_groups *groups, size_t most)
{
    struct arena *arena = flow->arena;
    struct buffer text = {.arena = arena};
    uint64_t *users = ARENA_NEW(arena, uint64_t, flow->file_count),
             *keys = ARENA_NEW(arena, uint64_t, flow->file_count);
    size_t *numbers = ARENA_NEW(arena, size_t, flow->file_count),
           *seen = ARENA_NEW(arena, size_t, groups->step_count * DIRECTIONS);
    for (size_t f = 0; f < flow->file_count; f++)
        users[f] = hash_of_users(flow, groups, f, seen);
    enum likeness first = most == SIZE_MAX ? LIKE_NOTHING : LIKE_BUT_FOR_NUMBERS;
    for (enum likeness like = first; like == first || (like <= LIKE_IN_USE && groups->file_count > most); like++) {
        for (size_t f = 0; f < flow->file_count; f++) {
            const char *path = flow->files[f]->path;
            /* Inputs are grouped first, since a program's libraries and modules would crowd out the rest. */
            bool is_in_use =
                like == LIKE_IN_USE || (like == LIKE_IN_KIND && flow->files[f]->accesses[OP_WRITE].count == 0);
            keys[f] = like == LIKE_NOTHING ? f : is_in_use ? users[f] : hash_of_text(masked(&text, path), users[f]);
        }
        groups->file_count = number_keys(arena, keys, flow->file_count, numbers);
    }
    groups->files = ARENA_NEW(arena, struct file_group, groups->file_count);
    for (size_t f = 0; f < flow->file_count; f++) {
        struct flow_file *file = flow->files[f];
        struct file_group *group = &groups->files[numbers[f]];
        *VECTOR_PUSH(arena, &group->files, struct flow_file *) = file;
        group->size += file->size;
        group->gone += file->is_removed || file->is_replaced;
        group->is_passed_on |= file_is_passed_on(flow, file);
        for (enum io_op op = 0; (int)op < DIRECTIONS; op++)
            for (size_t i = 0; i < file->accesses[op].count; i++)
                add_access(flow, group, op, groups->of_step[accesses_of(flow, file, op)[i].step->id],
                           &accesses_of(flow, file, op)[i]);
    }
    groups->directory = main_directory(flow);
    for (struct file_group *group = groups->files; group < groups->files + groups->file_count; group++)
        group->label = patterns_of(flow, VECTOR_ITEMS(arena, &group->files, struct flow_file *), group->files.count,
                                   groups->directory, 2);
    sort_items(arena, groups->files, groups->file_count, sizeof *groups->files, most_telling_first);
}

struct flow_groups flow_group(const struct flow *flow, size_t most_steps, size_t most_files)
{
    struct flow_groups groups = {0};
    group_steps(flow, &groups, most_steps);
    group_files(flow, &groups, most_files);
    return groups;
}

const char *users_in_words(const struct flow *flow, const struct flow_groups *groups, const struct file_group *files,
                           enum io_op op)
{
    enum { NAMED_USERS = 4 };
    struct arena *arena = flow->arena;
    const char *text = "";
    size_t count = files->users[op].count;
    for (size_t i = 0; i < smaller(count, NAMED_USERS); i++)
        text = FORMAT("%s%s%s", text, i == 0 ? "" : ", ",
                      groups->steps[VECTOR_ITEMS(arena, &files->users[op], size_t)[i]].label);
    return count > NAMED_USERS ? FORMAT("%s and %zu more", text, count - NAMED_USERS) : text;
}

const char *steps_in_words(const struct flow *flow, struct flow_step *const *steps, size_t count)
{
    enum { NAMED_STEPS = 5, NAMED_PROGRAMS = 3 };
    struct arena *arena = flow->arena;
    struct string_table programs = {.arena = arena};
    const char *ids = "", *names = "";
    for (size_t i = 0; i < count; i++) {
        size_t known = programs.words.count;
        if (i < NAMED_STEPS)
            ids = FORMAT("%s%s%zu", ids, i == 0 ? "" : i + 1 == count ? " and " : ", ", steps[i]->id);
        if (string_table_add(&programs, steps[i]->program)->index == known && known <= NAMED_PROGRAMS)
            names = FORMAT("%s%s%s", names, known == 0 ? "" : ", ", known < NAMED_PROGRAMS ? steps[i]->program : "...");
    }
    return FORMAT("step%s %s%s (%s)", plural((double)count), ids,
                  count > NAMED_STEPS ? FORMAT(" and %s more", format_count((double)(count - NAMED_STEPS)).text) : "",
                  names);
}

const char *status_in_words(const struct flow *flow, const struct step_group *group)
{
    struct arena *arena = flow->arena;
    const struct flow_step *step = group->first;
    const char *status = group->count > 1 && group->failures > 0 ? FORMAT("%zu failed", group->failures)
                         : step->signal != 0                     ? FORMAT("signal %d", step->signal)
                         : step->exit_status >= 0                ? FORMAT("%d", step->exit_status)
                         : step->is_cut_short                    ? "no end"
                                                                 : "";
    return step->is_untraced ? FORMAT("%s%suntraced", status, *status != '\0' ? ", " : "") : status;
}

double flow_seconds(const struct flow *flow)
{
    double seconds = flow->set->seconds;
    for (size_t i = 0; i < flow->step_count; i++)
        seconds = fmax(seconds, flow->steps[i]->end);
    return seconds;
}
