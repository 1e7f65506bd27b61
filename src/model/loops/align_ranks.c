/* Lets ranks share a listing when their loops differ in a few calls, as when rank 0 alone creates a file.
 *
 * A new tree is aligned with a team's entries as diff aligns two files, level by level. Lines that match take the
 * team's entries and the others are inserted, so the listing keeps the order of every rank's calls. */
#include "model/loops/listing.h"

enum { TEAMS_TRIED = 8, MOST_PAIRS = 1 << 20, MOST_COMPARISONS = 1 << 26 };

/* The siblings of both sides, and for each pair the most calls that match from there on. */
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

static uint32_t matching_calls(struct loops *loops, struct entry *entry, struct line *line)
{
    loops->comparisons++;
    if (entry->is_call || line->is_call)
        return entry->entity == line->entity;
    return align(loops, entry->children, line + 1, line->end).scores[0];
}

static struct alignment align(struct loops *loops, struct entry *entries, struct line *lines, struct line *end)
{
    struct alignment sides = list_siblings(&loops->scratch, entries, lines, end);
    for (size_t i = sides.entry_count; i-- > 0;) {
        for (size_t j = sides.line_count; j-- > 0;) {
            uint64_t paired = matching_calls(loops, sides.entries[i], sides.lines[j]) + *score_at(&sides, i + 1, j + 1);
            *score_at(&sides, i, j) =
                (uint32_t)larger(paired, larger(*score_at(&sides, i + 1, j), *score_at(&sides, i, j + 1)));
        }
    }
    return sides;
}

static void join(struct loops *loops, struct team *team, struct entry **link, struct line *lines, struct line *end)
{
    struct alignment sides = align(loops, *link, lines, end);
    for (size_t i = 0, j = 0; j < sides.line_count; link = &(*link)->next) {
        struct line *line = sides.lines[j];
        uint32_t score = *score_at(&sides, i, j),
                 shared = i < sides.entry_count ? matching_calls(loops, *link, line) : 0;
        if (shared > 0 && score == shared + *score_at(&sides, i + 1, j + 1)) {
            i++;
        } else if (i < sides.entry_count && score == *score_at(&sides, i + 1, j)) {
            i++;
            continue;
        } else {
            struct entry entry = {
                .is_call = line->is_call, .entity = line->entity, .level = line->level, .next = *link};
            *link = arena_copy(&loops->arena, &entry, sizeof entry);
            team->entry_count++;
            team->call_count += line->is_call;
        }
        line->entry = *link;
        if (!line->is_call)
            join(loops, team, &line->entry->children, line + 1, line->end);
        j++;
    }
}

/* Two thirds of the calls on each side must match. */
static bool is_alike(struct loops *loops, const struct team *team, const struct tree *tree)
{
    if (team->strand.thread != loops->strand.thread || team->strand.stretch != loops->strand.stretch ||
        team->entry_count * tree->line_count > MOST_PAIRS || loops->comparisons > MOST_COMPARISONS)
        return false;
    size_t calls = 0;
    for (size_t i = 0; i < tree->line_count; i++)
        calls += tree->lines[i].is_call;
    uint64_t matching = align(loops, team->entries, tree->lines, tree->lines + tree->line_count).scores[0];
    arena_reset(&loops->scratch);
    return 3 * matching >= 2 * larger(calls, team->call_count);
}

static struct team *find_team(struct loops *loops, const struct tree *tree)
{
    struct team *team = loops->last_team;
    for (size_t tried = 0; team != NULL && tried < TEAMS_TRIED; team = team->previous, tried++)
        if (is_alike(loops, team, tree))
            return team;
    team = ARENA_NEW(&loops->arena, struct team, 1);
    *team = (struct team){.strand = loops->strand, .previous = loops->last_team};
    *(loops->last_team == NULL ? &loops->first_team : &loops->last_team->next) = team;
    return loops->last_team = team;
}

void loops_align(struct loops *loops, struct tree *tree)
{
    tree->team = find_team(loops, tree);
    join(loops, tree->team, &tree->team->entries, tree->lines, tree->lines + tree->line_count);
    arena_reset(&loops->scratch);
}
