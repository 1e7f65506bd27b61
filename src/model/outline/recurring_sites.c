/* Finds loops from the order of calls alone, for a program whose stacks do not show them.
 *
 * A call site marks the rounds of a loop if it recurs at roughly even intervals, and most of the time between two of
 * its calls goes to sites that are in most such rounds. The loop that covers the most time in the fewest rounds is
 * taken first. The search then goes on before it, inside its rounds, and after it. */
#include "base/sort.h"
#include "model/outline/call_tree.h"

#include <math.h>

enum { DEEPEST_SEARCH = 7, MOST_STRETCHES = 1 << 18, MOST_TRIED = 4 };
static const double LEAST_LOOP_SHARE = 0.004;

struct stretch {
    uint32_t first, end; /* in the order */
    bool is_late;        /* it has only the end of a round */
};

/* One part of the program, each time that it runs. */
struct part {
    struct vector stretches;
    double runs; /* of the line around it */
    bool is_in_loop;
    size_t depth;
};

/* What a token does in a part. */
struct site_use {
    const struct call_node *leaf;
    double calls, cost, gaps;
    struct sizes sizes;
    double position; /* summed over its calls: from 0 at the start of a stretch to 1 at its end */

    /* The cost from one of its calls to the next, within a stretch. */
    double stretches, spanned, squares;
    size_t latest_stretch;
    double first_time, latest_time, latest_count;

    /* For the loop that is being tried. */
    double rounds_with, cost_in_rounds, in_round, most_in_round;
    size_t latest_round;
};

struct search {
    struct call_tree *tree;
    struct arena *arena;
    struct site_use *uses;  /* by the order of symbols */
    struct site_use **used; /* in the order of their first calls */
    size_t used_count;
    double least_stretches; /* in which a site must be to mark a loop of the part */
    size_t rounds_seen;     /* a stamp that differs for each round */
};

static struct stretch *stretches_of(const struct search *search, const struct part *part)
{
    return VECTOR_ITEMS(search->arena, &part->stretches, struct stretch);
}

static void add_stretch(struct search *search, struct part *part, size_t first, size_t end, bool is_late)
{
    if (first < end)
        *VECTOR_PUSH(search->arena, &part->stretches, struct stretch) =
            (struct stretch){(uint32_t)first, (uint32_t)end, is_late};
}

static bool is_call_of(const struct search *search, size_t at, const struct site_use *use)
{
    const struct ordered_call *call = ordered_call_at(search->tree, at);
    return call->is_outer && call->token->order == (size_t)(use - search->uses);
}

/* Returns NULL for a call beneath another. */
static struct site_use *use_at(const struct search *search, size_t at, const struct ordered_call **call)
{
    *call = ordered_call_at(search->tree, at);
    return (*call)->is_outer ? &search->uses[(*call)->token->order] : NULL;
}

static void add_interval(struct site_use *use, double time, double count)
{
    double interval = time - use->latest_time;
    use->spanned += interval;
    use->squares += interval * interval / fmax(count, use->latest_count);
    use->latest_time = time;
    use->latest_count = count;
}

/* A round that stands for many has ended before `end`. What follows must not be spread over all those. */
static void end_repeated_round(struct search *search, size_t first, size_t end, double time)
{
    double count = ordered_call_at(search->tree, end)->count;
    for (size_t at = end; at > first && ordered_call_at(search->tree, at - 1)->count > count; at--) {
        const struct ordered_call *call;
        struct site_use *use = use_at(search, at - 1, &call);
        if (use != NULL)
            add_interval(use, time, count);
    }
}

static void add_use(struct site_use *use, const struct ordered_call *call, size_t stretch, double time)
{
    if (use->latest_stretch != stretch) {
        use->stretches += call->count;
        use->latest_stretch = stretch;
        use->latest_time = time;
    }
    add_interval(use, time, call->count);
    add_sizes(&use->sizes, use->calls == 0, call->sizes, 1);
    use->calls += call->count;
    use->cost += call->cost;
    use->gaps += call->gaps;
}

/* Fills the uses, and returns the cost of the part. */
static double survey_part(struct search *search, const struct part *part)
{
    double time = 0;
    while (search->used_count > 0)
        *search->used[--search->used_count] = (struct site_use){0};
    for (size_t s = 0; s < part->stretches.count; s++) {
        struct stretch stretch = stretches_of(search, part)[s];
        for (size_t at = stretch.first; at < stretch.end; at++) {
            const struct ordered_call *call;
            struct site_use *use = use_at(search, at, &call);
            end_repeated_round(search, stretch.first, at, time);
            if (use == NULL)
                continue;
            if (use->calls == 0) {
                search->used[search->used_count++] = use;
                use->leaf = call->leaf;
                use->first_time = time;
            }
            add_use(use, call, s + 1, time += call->gaps);
            use->position += call->count * (double)(at - stretch.first) / (stretch.end - stretch.first);
            time += call->cost;
        }
    }
    return time;
}

/* Returns the cost that a loop with this marker would cover, or 0 if its calls do not recur evenly. */
static double coverage_of(const struct search *search, const struct site_use *use)
{
    static const double LEAST_EVENNESS = 0.62; /* intervals at random have 0.5, and equal ones 1 */
    double intervals = use->calls - use->stretches;
    /* A call that moves nothing, with hardly anything between its repeats, is not worth a loop. */
    if (use->sizes.total == 0 && use->spanned < 1.5 * (use->cost + use->gaps))
        return 0;
    if (use->calls < 3 || intervals < use->stretches || use->stretches < search->least_stretches ||
        use->spanned * use->spanned < LEAST_EVENNESS * intervals * use->squares)
        return 0;
    return use->spanned * (1 + use->stretches / intervals / 2);
}

/* Returns the fewest calls, above `fewest`, of the sites that cover about the most; or 0. */
static double fewest_rounds(const struct search *search, double fewest)
{
    static const double NEARLY = 0.75;
    double most = 0, rounds = 0;
    for (size_t i = 0; i < search->used_count; i++)
        most = search->used[i]->calls > fewest ? fmax(most, coverage_of(search, search->used[i])) : most;
    for (size_t i = 0; i < search->used_count && most >= LEAST_LOOP_SHARE * search->tree->whole / 2; i++) {
        const struct site_use *use = search->used[i];
        if (use->calls > fewest && coverage_of(search, use) > NEARLY * most && (rounds == 0 || use->calls < rounds))
            rounds = use->calls;
    }
    return rounds;
}

static bool recurs(const struct search *search, const struct site_use *use, double rounds, double least_coverage)
{
    return use->calls == rounds && coverage_of(search, use) > least_coverage;
}

static size_t count_recurring(const struct search *search, double rounds, double least_coverage)
{
    size_t count = 0;
    for (size_t i = 0; i < search->used_count; i++)
        count += recurs(search, search->used[i], rounds, least_coverage);
    return count;
}

/* Of the sites with that many calls, some may belong to other loops. Returns the first in the round of the middle one.
 */
static const struct site_use *choose_marker(const struct search *search, double rounds, double least_coverage)
{
    size_t at = 0;
    for (size_t left = count_recurring(search, rounds, least_coverage) / 2 + 1; left > 0; at++)
        left -= recurs(search, search->used[at], rounds, least_coverage);
    const struct site_use *middle = search->used[at - 1], *marker = middle;
    double earliest = middle->first_time - middle->spanned / (middle->calls - middle->stretches);
    while (at-- > 0 && search->used[at]->first_time >= earliest)
        marker = recurs(search, search->used[at], rounds, least_coverage) ? search->used[at] : marker;
    return marker;
}

/* Notes the calls of a round that stands for `weight` rounds. */
static void note_round(struct search *search, size_t first, size_t end, double weight)
{
    search->rounds_seen++;
    for (size_t at = first; at < end; at++) {
        const struct ordered_call *call;
        struct site_use *use = use_at(search, at, &call);
        if (use == NULL)
            continue;
        if (use->latest_round != search->rounds_seen)
            use->in_round = 0;
        use->rounds_with += fmin(call->count, fmax(0, weight - use->in_round));
        use->latest_round = search->rounds_seen;
        use->in_round += call->count;
        use->most_in_round = fmax(use->most_in_round, ceil(use->in_round / weight));
        use->cost_in_rounds += call->cost + call->gaps;
    }
}

/* Returns where the round ends that makes the call at `at` stand for many, or at + 1 if there is none. */
static size_t end_of_repetition(const struct search *search, size_t at, size_t end)
{
    double count = ordered_call_at(search->tree, at++)->count;
    while (count > 1 && at < end && ordered_call_at(search->tree, at)->count >= count)
        at++;
    return at;
}

/* Returns whether the rounds between the calls of a marker are alike. */
static bool has_like_rounds(struct search *search, const struct part *part, const struct site_use *marker)
{
    static const double MOST_ROUNDS = 0.65, MOST_COST = 0.7;
    for (size_t i = 0; i < search->used_count; i++)
        search->used[i]->rounds_with = search->used[i]->cost_in_rounds = search->used[i]->most_in_round = 0;
    for (size_t s = 0; s < part->stretches.count; s++) {
        struct stretch stretch = stretches_of(search, part)[s];
        size_t latest = SIZE_MAX;
        for (size_t at = stretch.first; at < stretch.end; at++) {
            const struct ordered_call *call = ordered_call_at(search->tree, at);
            if (!is_call_of(search, at, marker))
                continue;
            if (latest != SIZE_MAX)
                note_round(search, latest, at, fmax(call->count, ordered_call_at(search->tree, latest)->count));
            latest = at;
        }
        /* A last round that stands for many holds most of the evidence. */
        if (latest != SIZE_MAX && ordered_call_at(search->tree, latest)->count > 1)
            note_round(search, latest, end_of_repetition(search, latest, stretch.end),
                       ordered_call_at(search->tree, latest)->count);
    }
    double usual = 0, all = 0, rounds = marker->calls - marker->stretches;
    for (size_t i = 0; i < search->used_count; i++) {
        usual += search->used[i]->rounds_with >= MOST_ROUNDS * rounds ? search->used[i]->cost_in_rounds : 0;
        all += search->used[i]->cost_in_rounds;
    }
    return usual >= MOST_COST * all;
}

/* Counts a call towards the round that is being completed, in a stretch that stands for `weight`. Returns whether other
 * rounds have room for it. */
static bool fits_round(struct search *search, size_t at, double weight)
{
    const struct ordered_call *call;
    struct site_use *use = use_at(search, at, &call);
    if (use == NULL)
        return true;
    use->in_round = call->count / weight + (use->latest_round == search->rounds_seen ? use->in_round : 0);
    use->latest_round = search->rounds_seen;
    return use->in_round <= 2 * use->most_in_round;
}

/* No marker ends the last round. It has the sites that are once in each round, and goes on while its calls are such as
 * the other rounds have. */
static size_t end_of_last_round(struct search *search, const struct site_use *marker, size_t first, size_t end,
                                double weight)
{
    size_t at = end_of_repetition(search, first, end), certain = at;
    search->rounds_seen++;
    for (size_t later = at; later < end; later++) {
        const struct ordered_call *call;
        const struct site_use *use = use_at(search, later, &call);
        if (use != NULL && use->calls == marker->calls && use->rounds_with == marker->rounds_with)
            certain = later + 1;
    }
    while (at < end && (fits_round(search, at, weight) || at < certain))
        at++;
    return at;
}

enum { BEFORE, ROUNDS, AFTER, PIECES };

static void split_part(struct search *search, const struct part *part, const struct site_use *marker,
                       struct part pieces[PIECES])
{
    pieces[BEFORE] = pieces[AFTER] = (struct part){{0}, part->runs, part->is_in_loop, part->depth + 1};
    pieces[ROUNDS] = (struct part){{0}, marker->calls, true, part->depth + 1};
    /* Further rounds are joined, to bound the memory. The search then cannot look inside them. */
    if (marker->calls >= MOST_STRETCHES)
        pieces[ROUNDS].depth = DEEPEST_SEARCH;
    for (size_t s = 0; s < part->stretches.count; s++) {
        struct stretch stretch = stretches_of(search, part)[s];
        size_t start = stretch.first, last = stretch.end;
        while (start < stretch.end && !is_call_of(search, start, marker))
            start++;
        if (start == stretch.end) {
            add_stretch(search, &pieces[stretch.is_late ? AFTER : BEFORE], stretch.first, stretch.end, stretch.is_late);
            continue;
        }
        while (!is_call_of(search, --last, marker))
            continue;
        double weight = ordered_call_at(search->tree, start)->count;
        size_t end = end_of_last_round(search, marker, last, stretch.end, weight), head = start;
        /* The marker may be in the middle of a round. What the last round lacks is then before the first marker. */
        while (head > stretch.first && fits_round(search, head - 1, weight))
            head--;
        add_stretch(search, &pieces[BEFORE], stretch.first, head, stretch.is_late);
        add_stretch(search, &pieces[ROUNDS], head, start, true);
        for (size_t at = start + 1; at <= last && pieces[ROUNDS].stretches.count < MOST_STRETCHES; at++) {
            if (is_call_of(search, at, marker)) {
                add_stretch(search, &pieces[ROUNDS], start, at, false);
                start = at;
            }
        }
        add_stretch(search, &pieces[ROUNDS], start, end, false);
        add_stretch(search, &pieces[AFTER], end, stretch.end, false);
    }
}

static int earlier_in_round(const void *left, const void *right)
{
    const struct site_use *a = *(struct site_use *const *)left, *b = *(struct site_use *const *)right;
    return (a->position / a->calls > b->position / b->calls) - (a->position / a->calls < b->position / b->calls);
}

/* Adds a site's calls to a line with the same function and file: the latest, or out of order one of the first. */
static void add_calls(struct search *search, struct outline_line *parent, const struct site_use *use, double runs,
                      bool is_in_order)
{
    enum { MOST_SEARCHED = 128 };
    struct outline_line line = call_line(search->tree, use->leaf);
    struct outline_line *last = is_in_order ? parent->last_child : parent->children;
    for (int i = 0; last != NULL && (last->name != line.name || last->file != line.file); i++)
        last = i < MOST_SEARCHED ? last->next : NULL;
    if (last == NULL) {
        line.share = line.count = 0;
        line.sizes = (struct sizes){0};
        last = outline_add(search->tree->outline, parent, line);
    }
    add_sizes(&last->sizes, last->count == 0, use->sizes, 1);
    last->share += share_of(search->tree, use->cost);
    last->count += use->calls;
    last->text = outline_describe_calls(search->tree->outline, last, runs, true);
}

/* Calls that only prepare for others would hide what a round does. */
static bool is_main_call(const struct site_use *use, const struct part *part)
{
    return use->sizes.total > 0 && use->calls >= part->runs / 2;
}

/* Adds the lines for a part without loops: its main calls in their order if they are few, and then all others. */
static void add_plain_lines(struct search *search, struct outline_line *parent, const struct part *part, double cost)
{
    enum { MOST_MAIN_CALLS = 10 };
    static const double LARGE_GAPS = 0.15, AT_START = 0.02, WORTH_OPENING = 0.04;
    struct call_tree *tree = search->tree;
    size_t main_calls = 0;
    for (size_t i = 0; i < search->used_count; i++)
        main_calls += is_main_call(search->used[i], part);
    bool is_in_order = part->is_in_loop && main_calls <= MOST_MAIN_CALLS;
    sort_items(search->arena, search->used, search->used_count, sizeof(void *), earlier_in_round);
    struct outline_line others = {LINE_GROUP, is_in_order && main_calls > 0 ? "other calls" : "calls",
                                  .count = part->runs};
    double other_gaps = 0, last_gaps = 0;
    for (size_t i = 0; i < search->used_count; i++) {
        const struct site_use *use = search->used[i];
        /* The computation before a marker belongs to the round before. */
        if (is_in_order && use->gaps >= LARGE_GAPS * cost && use->position < AT_START * use->calls)
            last_gaps += use->gaps;
        else if (is_in_order && use->gaps >= LARGE_GAPS * cost)
            outline_add_computation(tree->outline, parent, share_of(tree, use->gaps), "computation");
        else
            other_gaps += use->gaps;
        if (is_in_order && is_main_call(use, part))
            add_calls(search, parent, use, part->runs, true);
        else
            others.share += share_of(tree, use->cost);
    }
    outline_add_computation(tree->outline, parent, share_of(tree, last_gaps), "computation");
    others.share += share_of(tree, other_gaps);
    if (is_in_order && main_calls == search->used_count) {
        outline_add_computation(tree->outline, parent, others.share, "other computation");
        return;
    }
    others.type = !is_in_order && others.share >= WORTH_OPENING ? LINE_BLOCK : LINE_GROUP;
    others.open_text = "calls in no fixed order";
    struct outline_line *group = outline_add(tree->outline, parent, others);
    outline_add_computation(tree->outline, group, share_of(tree, other_gaps), "computation");
    for (size_t i = 0; i < search->used_count; i++)
        if (!is_in_order || !is_main_call(search->used[i], part))
            add_calls(search, group, search->used[i], part->runs, false);
}

/* Some sites of a loop miss a round, or also run before it. So of the counts near `rounds`, this first tries
 * the one on which the most sites agree. */
static const struct site_use *find_marker_near(struct search *search, const struct part *part, double rounds)
{
    enum { COUNTS = 5 };
    static const double LEAST_PART = 0.3;
    double votes[COUNTS], least_coverage = 0;
    for (size_t i = 0; i < search->used_count; i++)
        if (search->used[i]->calls == rounds)
            least_coverage = fmax(least_coverage, LEAST_PART * coverage_of(search, search->used[i]));
    rounds -= (COUNTS - 1) / 2.0;
    /* Two intervals are easily even by chance. */
    for (int i = 0; i < COUNTS; i++)
        votes[i] = (double)count_recurring(search, rounds + i, least_coverage) / (rounds + i == 3 ? 2 : 1);
    for (;;) {
        int best = 0;
        for (int i = 1; i < COUNTS; i++)
            best = votes[i] > votes[best] ? i : best;
        if (votes[best] <= 0)
            return NULL;
        const struct site_use *marker = choose_marker(search, rounds + best, least_coverage);
        if (has_like_rounds(search, part, marker))
            return marker;
        votes[best] = 0;
    }
}

static const struct site_use *find_marker(struct search *search, const struct part *part)
{
    const struct site_use *marker = NULL;
    search->least_stretches = part->runs / 2;
    double rounds = fewest_rounds(search, 0);
    for (int tries = 0; tries < MOST_TRIED && rounds > 0 && marker == NULL; tries++) {
        marker = find_marker_near(search, part, rounds);
        rounds = fewest_rounds(search, rounds);
    }
    return marker;
}

/* Returns the cost of the part. */
static double add_part(struct search *search, struct outline_line *parent, const struct part *part)
{
    struct outline *outline = search->tree->outline;
    double cost = survey_part(search, part);
    if (search->used_count == 0)
        return 0;
    bool is_searched = part->depth < DEEPEST_SEARCH && share_of(search->tree, cost) >= LEAST_LOOP_SHARE;
    const struct site_use *marker = is_searched ? find_marker(search, part) : NULL;
    if (marker == NULL) {
        add_plain_lines(search, parent, part, cost);
        return cost;
    }
    struct part pieces[PIECES];
    split_part(search, part, marker, pieces);
    struct outline_line line = {
        LINE_LOOP,
        outline_format(outline, "%s rounds%s", format_count(marker->calls).text, part->is_in_loop ? " in all" : ""),
        .count = marker->calls, .rounds = marker->calls};
    add_part(search, parent, &pieces[BEFORE]);
    struct outline_line *loop = outline_add(outline, parent, line);
    loop->share = share_of(search->tree, add_part(search, loop, &pieces[ROUNDS]));
    add_part(search, parent, &pieces[AFTER]);
    return cost;
}

void add_recurring_sites(struct call_tree *tree, struct outline_line *parent)
{
    struct arena *arena = &tree->profile->view->arena;
    struct search search = {tree, arena, ARENA_NEW(arena, struct site_use, tree->profile->symbol_count),
                            .used = arena_array(arena, tree->profile->symbol_count, sizeof(void *))};
    struct part all = {.runs = 1};
    add_stretch(&search, &all, tree->first, tree->end, false);
    add_part(&search, parent, &all);
    tree->outline->has_recurring_sites = true;
}
