/* Lets ranks share a listing when their loops differ in a few calls, as when rank 0 alone creates a file.
 *
 * A new tree is aligned with a rank group's entries level by level, as diff aligns two files. Lines that match share
 * the group's entries and the others are inserted, so the listing keeps the order of every rank's calls. */
#include "model/loops/loop_tree.h"

enum { GROUPS_TRIED = 8, MOST_PAIRS = 1 << 20, MOST_COMPARISONS = 1 << 26 };
/* For each matching call. One more for serving the same neighbour only breaks ties. */
enum { CALL_SCORE = 64 };

/* The entries and lines of one level. `scores` has, for each pair, the best score from there on. */
struct alignment {
    size_t entry_count, line_count;
    struct entry **entries;
    struct line **lines;
    uint32_t *scores;
};

static uint32_t *score_at(const struct alignment *alignment, size_t entry, size_t line)
{
    return &alignment->scores[entry * (alignment->line_count + 1) + line];
}

static struct alignment list_siblings(struct arena *scratch, struct entry *entries, struct line *lines,
                                      struct line *end)
{
    struct alignment sides = {0};
    for (const struct entry *entry = entries; entry != NULL; entry = entry->next)
        sides.entry_count++;
    for (const struct line *line = lines; line < end; line = line->end)
        sides.line_count++;
    sides.entries = ARENA_NEW(scratch, struct entry *, sides.entry_count);
    sides.lines = ARENA_NEW(scratch, struct line *, sides.line_count);
    sides.scores = ARENA_NEW(scratch, uint32_t, (sides.entry_count + 1) * (sides.line_count + 1));
    for (size_t i = 0; entries != NULL; entries = entries->next)
        sides.entries[i++] = entries;
    for (size_t i = 0; lines < end; lines = lines->end)
        sides.lines[i++] = lines;
    return sides;
}

static struct alignment align(struct loops *loops, struct entry *entries, struct line *lines, struct line *end);

static bool directions_agree(const struct entry *entry, const struct line *line)
{
    for (size_t i = 0; i < COUNT_OF(line->directions); i++)
        if (entry->directions[i] != line->directions[i] && entry->directions[i] != DIRECTION_ANY &&
            line->directions[i] != DIRECTION_ANY)
            return false;
    return true;
}

static uint32_t match_score(struct loops *loops, struct entry *entry, struct line *line)
{
    loops->comparisons++;
    if (entry->is_call || line->is_call) {
        bool is_same =
            entry->is_call == line->is_call && entry->entity == line->entity && directions_agree(entry, line);
        return is_same ? CALL_SCORE + (entry->served != 0 && entry->served == line->served) : 0;
    }
    return align(loops, entry->children, line + 1, line->end).scores[0];
}

static struct alignment align(struct loops *loops, struct entry *entries, struct line *lines, struct line *end)
{
    struct alignment sides = list_siblings(&loops->scratch, entries, lines, end);
    for (size_t i = sides.entry_count; i-- > 0;) {
        for (size_t j = sides.line_count; j-- > 0;) {
            uint64_t paired = match_score(loops, sides.entries[i], sides.lines[j]) + *score_at(&sides, i + 1, j + 1);
            *score_at(&sides, i, j) =
                (uint32_t)larger(paired, larger(*score_at(&sides, i + 1, j), *score_at(&sides, i, j + 1)));
        }
    }
    return sides;
}

static void insert_entry(struct loops *loops, struct rank_group *group, struct entry **link, const struct line *line)
{
    struct entry entry = {.is_call = line->is_call,
                          .directions = {line->directions[0], line->directions[1]},
                          .served = line->served,
                          .entity = line->entity,
                          .level = line->level,
                          .next = *link};
    *link = arena_copy(loops->cells, &entry, sizeof entry);
    group->entry_count++;
    group->call_count += line->is_call;
}

static void share_entry(struct entry *entry, struct line *line)
{
    line->entry = entry;
    for (size_t i = 0; i < COUNT_OF(line->directions); i++)
        if (entry->directions[i] == DIRECTION_ANY)
            entry->directions[i] = line->directions[i];
}

/* Where the order of two neighbours is open, they are listed in the order of their ranks. */
static bool comes_first(const struct line *line, const struct entry *entry)
{
    return line->directions[0] >= 0 && line->directions[0] < entry->directions[0];
}

static bool has_direction_of(const struct line *line, size_t entity, const int8_t *directions)
{
    return entity == line->entity && memcmp(directions, line->directions, sizeof line->directions) == 0;
}

/* Returns the index of the entry for a call to a neighbour: the nth for its nth call. Else returns the entry count. */
static size_t counterpart(const struct alignment *sides, size_t index)
{
    const struct line *line = sides->lines[index];
    size_t earlier = 0, at = 0;
    for (size_t j = 0; j < index; j++)
        earlier += has_direction_of(line, sides->lines[j]->entity, sides->lines[j]->directions);
    while (at < sides->entry_count &&
           !(has_direction_of(line, sides->entries[at]->entity, sides->entries[at]->directions) && earlier-- == 0))
        at++;
    return at;
}

/* Moves an entry behind a later one, along with those that must follow it in some tree. Returns its new index, or
 * `later` if the later one is among them. */
static size_t move_behind(struct arena *scratch, struct entry **entries, size_t from, size_t later)
{
    uint64_t trees = entries[from]->trees;
    for (size_t i = from; i < later; i++)
        trees |= entries[i]->trees & trees ? entries[i]->trees : 0;
    if (entries[later]->trees & trees)
        return later;
    struct entry **moved = ARENA_NEW(scratch, struct entry *, later - from);
    size_t count = 0, kept = from;
    trees = entries[from]->trees;
    for (size_t i = from; i <= later; i++) {
        if (entries[i]->trees & trees) {
            trees |= entries[i]->trees;
            moved[count++] = entries[i];
        } else {
            entries[kept++] = entries[i];
        }
    }
    memcpy(entries + kept, moved, count * sizeof(struct entry *));
    return kept;
}

/* If no tree so far had both of two neighbours, their order was a guess. This corrects it for a tree that has both. */
static void reorder_neighbours(struct loops *loops, struct entry **link, struct line *lines, struct line *end)
{
    struct alignment sides = list_siblings(&loops->scratch, *link, lines, end);
    for (size_t j = 0, last = 0; j < sides.line_count; j++) {
        size_t at = sides.lines[j]->directions[0] < 0 ? sides.entry_count : counterpart(&sides, j);
        if (at < sides.entry_count)
            last = at < last ? move_behind(&loops->scratch, sides.entries, at, last) : at;
    }
    for (size_t i = 0; i < sides.entry_count; link = &(*link)->next)
        *link = sides.entries[i++];
    *link = NULL;
}

static void join(struct loops *loops, struct rank_group *group, struct entry **link, struct line *lines,
                 struct line *end)
{
    if (loops->grid.dimensions > 0)
        reorder_neighbours(loops, link, lines, end);
    struct alignment sides = align(loops, *link, lines, end);
    for (size_t i = 0, j = 0; j < sides.line_count; link = &(*link)->next) {
        struct line *line = sides.lines[j];
        uint32_t score = *score_at(&sides, i, j), shared = i < sides.entry_count ? match_score(loops, *link, line) : 0;
        if (shared > 0 && score == shared + *score_at(&sides, i + 1, j + 1)) {
            i++;
        } else if (i < sides.entry_count && score == *score_at(&sides, i + 1, j) &&
                   !(score == *score_at(&sides, i, j + 1) && comes_first(line, *link))) {
            i++;
            continue;
        } else {
            insert_entry(loops, group, link, line);
            group->directed_count += line->directions[0] >= 0;
        }
        share_entry(*link, line);
        line->entry->trees |= (uint64_t)1 << group->tree_count % 64;
        if (!line->is_call)
            join(loops, group, &line->entry->children, line + 1, line->end);
        j++;
    }
}

/* A tree joins a group if two thirds of the calls on each side match. Calls to neighbours need not. */
static bool is_alike(struct loops *loops, const struct rank_group *group, const struct tree *tree)
{
    if (group->stream.thread != loops->selected.thread || group->stream.number != loops->selected.number ||
        group->entry_count * tree->line_count > MOST_PAIRS || loops->comparisons > MOST_COMPARISONS)
        return false;
    size_t calls = 0;
    for (size_t i = 0; i < tree->line_count; i++)
        calls += tree->lines[i].is_call && tree->lines[i].directions[0] < 0;
    uint64_t matching =
        align(loops, group->entries, tree->lines, tree->lines + tree->line_count).scores[0] / CALL_SCORE;
    arena_reset(&loops->scratch);
    return 3 * matching >= 2 * larger(calls, group->call_count - group->directed_count);
}

static struct rank_group *find_group(struct loops *loops, const struct tree *tree)
{
    struct rank_group *group = loops->newest_group;
    for (size_t tried = 0; group != NULL && tried < GROUPS_TRIED; group = group->previous, tried++)
        if (is_alike(loops, group, tree))
            return group;
    group = ARENA_NEW(&loops->arena, struct rank_group, 1);
    *group = (struct rank_group){.stream = loops->selected, .previous = loops->newest_group, .whole = group};
    return loops->newest_group = group;
}

void loops_align(struct loops *loops, struct tree *tree)
{
    tree->group = find_group(loops, tree);
    join(loops, tree->group, &tree->group->entries, tree->lines, tree->lines + tree->line_count);
    tree->group->tree_count++;
    arena_reset(&loops->scratch);
}

static void copy_lines(struct loops *loops, struct rank_group *group, struct entry **link, struct line *line,
                       const struct line *end)
{
    for (*link = NULL; line < end; line = line->end, link = &(*link)->next) {
        insert_entry(loops, group, link, line);
        line->entry = *link;
        copy_lines(loops, group, &line->entry->children, line + 1, line->end);
    }
}

void loops_copy_tree(struct loops *loops, struct rank_group *group, struct tree *tree)
{
    tree->group = group;
    copy_lines(loops, group, &group->entries, tree->lines, tree->lines + tree->line_count);
}
