/* Takes an outline's lines from the listing, if that shows the program's loops as they are. */
#include "model/loops/listing.h"
#include "model/outline/outline.h"

enum {
    MOST_STREAM_LINES = 320,  /* that the filter admits */
    MOST_UNFOLDED = 1 << 16,  /* in all the streams that the listing has to unfold */
    MOST_LISTED_LINES = 2000, /* in the listing */
    MOST_HEADINGS = 6,
    MOST_NESTING = 2 * LOOP_LEVELS + 4,
};

/* Returns how many lines of calls each entity unfolds into. With a profile, it counts only the calls that are shown. */
static double *count_lines(struct arena *arena, const rondo_trace *trace, const struct profile *profile)
{
    double *lines = ARENA_NEW(arena, double, trace->calls.entity_count);
    for (size_t e = 0; e < trace->calls.entity_count; e++) {
        const struct entity *entity = &trace->calls.entities[e];
        if (entity->type == ENTITY_TOKEN)
            lines[e] = profile == NULL || (profile_uses(profile, e) && profile_symbol(profile, e)->is_shown);
        for (size_t r = 0; (entity->type == ENTITY_BODY || entity->type == ENTITY_ROOT) && r < entity->ref_count; r++)
            lines[e] += lines[entity->refs[r]];
    }
    return lines;
}

/* A loop that has not folded well shows each of its calls in many lines. A remainder of a loop shows them twice. */
static bool is_regular(struct outline *outline, uint64_t stream)
{
    enum { FEW_LINES = 60, MOST_LINES_FOR_EACH_CALL = 2 };
    struct profile profile = {.view = &outline->view, .filter = &outline->options->filter};
    view_select(&outline->view, stream);
    profile_start(&profile);
    double lines = count_lines(&outline->view.arena, outline->trace, &profile)[outline->view.root], tokens = 0;
    for (size_t i = 0; i < profile.stream_symbol_count; i++)
        tokens += profile.stream_symbols[i]->is_shown;
    return lines <= FEW_LINES || (lines <= MOST_STREAM_LINES && lines <= MOST_LINES_FOR_EACH_CALL * tokens);
}

/* Tells this without the cost of a listing. */
static bool may_suit(struct outline *outline)
{
    const rondo_trace *trace = outline->trace;
    const struct stream_sample *sample = &outline->sample;
    const double *lines = count_lines(&outline->arena, trace, NULL);
    double unfolded = 0;
    for (size_t e = 0; e < trace->calls.entity_count && !sample->is_complete; e++)
        unfolded += trace->calls.entities[e].type == ENTITY_ROOT ? lines[e] : 0;
    for (size_t i = 0; i < sample->count && unfolded <= MOST_UNFOLDED; i++) {
        view_select(&outline->view, sample->streams[i]);
        unfolded += lines[outline->view.root];
        if (unfolded <= MOST_UNFOLDED && !is_regular(outline, sample->streams[i]))
            return false;
    }
    return unfolded <= MOST_UNFOLDED;
}

struct collector {
    struct outline *outline;
    struct outline_line top;
    struct outline_line *parents[MOST_NESTING]; /* by nesting */
    size_t line_count, heading_count;
    const char *preamble, *footnote;
};

static const char *copy_text(struct outline *outline, const char *text)
{
    return text == NULL ? NULL : arena_string(&outline->arena, text, strlen(text));
}

/* A call is the parent of those beneath it, which have its site. */
static struct outline_line *parent_for(struct outline_line *parent, const struct listed_line *listed)
{
    for (struct outline_line *last; (last = parent->last_child) != NULL; parent = last)
        if (last->type != LINE_CALL || last->bars >= listed->bars || last->site != listed->site)
            break;
    return parent;
}

/* A condition with one call takes one line, if that fits. */
static void join_conditions(struct outline *outline, struct outline_line *parent, size_t indent)
{
    for (struct outline_line *line = parent->children; line != NULL; line = line->next) {
        const struct outline_line *call = line->children;
        if (line->type != LINE_CONDITION || call == NULL || call->next != NULL || call->type != LINE_CALL ||
            call->children != NULL || indent + strlen(line->text) + strcspn(call->text, "\n") + 2 > OUTLINE_WIDTH) {
            join_conditions(outline, line, indent + 2);
            continue;
        }
        line->type = LINE_CALL;
        line->text = outline_format(outline, "%s: %s", line->text, call->text);
        line->name = call->name;
        line->children = line->last_child = NULL;
    }
}

static bool are_same_call(const struct outline_line *a, const struct outline_line *b)
{
    return b != NULL && a->type == LINE_CALL && b->type == LINE_CALL && a->children == NULL && b->children == NULL &&
           a->bars == b->bars && strcmp(a->text, b->text) == 0;
}

/* Calls from different places are no loop, but read the same. A few keep their own shares. */
static void join_equal_calls(struct outline *outline, struct outline_line *parent)
{
    enum { FEWEST_JOINED = 4 };
    for (struct outline_line *line = parent->children; line != NULL; line = line->next) {
        struct outline_line *last = line;
        double share = line->share;
        size_t count = 1;
        for (; are_same_call(line, last->next); count++)
            share += fmax((last = last->next)->share, 0);
        join_equal_calls(outline, line);
        if (count < FEWEST_JOINED)
            continue;
        line->text = outline_format(outline, "%s in a row: %s", format_count((double)count).text, line->text);
        line->share = share;
        line->next = last->next;
        parent->last_child = line->next == NULL ? line : parent->last_child;
    }
}

static bool is_loop_at(const struct outline_line *line, const char *place)
{
    return line->type == LINE_LOOP && line->comment != NULL && strcmp(line->comment, place) == 0;
}

/* Steps that differ now and then can fold into a nest of loops with uneven counts, none of which is the program's. Such
 * a loop has the same source lines as the loop around it, or as an earlier one in that loop. */
static bool splits_main_loop(const struct collector *collector, const struct listed_line *listed)
{
    static const double LARGE_SHARE = 0.2;
    const struct outline_line *outer = collector->parents[listed->nesting];
    if (!listed->has_varying_count || listed->place == NULL || outer == NULL || outer->type != LINE_LOOP)
        return false;
    for (const struct outline_line *earlier = outer->children; earlier != NULL; earlier = earlier->next)
        if (is_loop_at(earlier, listed->place) && earlier->share + listed->share > LARGE_SHARE)
            return true;
    return is_loop_at(outer, listed->place) && listed->share > LARGE_SHARE;
}

static void add_line(struct collector *collector, const struct listed_line *listed)
{
    static const enum line_type TYPES[] = {[LISTED_HEADING] = LINE_HEADING,
                                           [LISTED_LOOP] = LINE_LOOP,
                                           [LISTED_CONDITION] = LINE_CONDITION,
                                           [LISTED_CALL] = LINE_CALL};
    struct outline *outline = collector->outline;
    struct outline_line *parent = parent_for(collector->parents[listed->nesting], listed);
    outline_add_computation(outline, parent, listed->before, "computation");
    struct outline_line line = {TYPES[listed->type],
                                copy_text(outline, listed->text),
                                copy_text(outline, listed->place),
                                .share = listed->share,
                                .bars = listed->bars,
                                .site = listed->site};
    if (listed->function != NULL) {
        line.name = call_stacks_intern(&outline->stacks, listed->function->name);
        line.is_pinned = listed->function->is_unfinished;
    }
    parent = collector->parents[listed->nesting + 1] = outline_add(outline, parent, line);
    outline_add_computation(outline, parent, listed->between, "computation");
}

static bool take_line(const struct listed_line *listed, void *context)
{
    struct collector *collector = context;
    collector->heading_count += listed->type == LISTED_HEADING;
    if (++collector->line_count > MOST_LISTED_LINES || collector->heading_count > MOST_HEADINGS ||
        listed->nesting + 1 >= MOST_NESTING || splits_main_loop(collector, listed))
        return false;
    if (listed->type == LISTED_TEXT)
        *(collector->heading_count == 0 ? &collector->preamble : &collector->footnote) =
            copy_text(collector->outline, listed->text);
    else
        add_line(collector, listed);
    return true;
}

/* An error in the outline's own arena must not jump past the listing, which has memory to free. */
static bool try_line(const struct listed_line *listed, void *context)
{
    struct arena *arena = &((struct collector *)context)->outline->arena;
    jmp_buf jump;
    return ARENA_TRY(arena, jump) ? take_line(listed, context) : false;
}

bool outline_add_listed_loops(struct outline *outline)
{
    if (!may_suit(outline))
        return false;
    struct collector collector = {.outline = outline};
    collector.parents[0] = &collector.top;
    rondo_error error;
    bool is_whole = true,
         is_listed = list_lines(outline->trace, outline->options, try_line, &collector, &is_whole, &error);
    outline->arena.escape = &outline->jump;
    if (!is_listed || outline->arena.error != NULL)
        arena_fail(&outline->arena, is_listed ? outline->arena.error : copy_text(outline, error.message));
    if (!is_whole)
        return false;
    outline->top = collector.top;
    for (struct outline_line *heading = outline->top.children; heading != NULL; heading = heading->next) {
        heading->parent = &outline->top;
        /* The listing gives a heading before it has read the later parts of a long stream. */
        double share = 0;
        for (const struct outline_line *line = heading->children; line != NULL; line = line->next)
            share += line->bars == 0 ? fmax(line->share, 0) : 0;
        heading->share = share > 0 ? fmax(heading->share, share) : heading->share;
    }
    join_equal_calls(outline, &outline->top);
    join_conditions(outline, &outline->top, OUTLINE_MARGIN);
    outline->preamble = collector.preamble;
    if (collector.footnote != NULL)
        outline_add_footnote(outline, collector.footnote);
    return true;
}
