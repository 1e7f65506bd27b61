/* Lists a trace as loops: gathers every stream, then writes each team's tree. */
#include "format/loops.h"

struct nesting {
    size_t indent, loop_count;
    size_t depth;          /* the bars in the margin */
    uint64_t member_count; /* the ranks that get this far */
};

static bool is_shown(const struct line *line)
{
    return line->count.member_count > 0;
}

static size_t least_depth(const struct listing *listing, const struct line *line)
{
    size_t least = SIZE_MAX;
    for (const struct line *inner = line; inner < line->end && least > 0; inner++)
        if (inner->is_call && is_shown(inner))
            least = smaller(least, (size_t)token_depth(listing->loops->trace, inner->entity));
    return least;
}

/* A bar marks calls that are made beneath another, and loops that hold only such calls. */
static struct nesting add_bars(struct listing *listing, const struct line *line, struct nesting nesting)
{
    for (size_t depth = least_depth(listing, line); nesting.depth < depth; nesting.depth++)
        listing->has_bar[nesting.indent++] = true;
    listing->has_bar[nesting.indent] = false;
    return nesting;
}

/* Returns the nesting inside the heading, if the line needs one. */
static struct nesting put_heading(struct listing *listing, const struct line *line, struct nesting nesting)
{
    struct printer *printer = &listing->printer;
    bool repeats = !cell_is(listing->loops, &line->count, 1), some = line->count.member_count < nesting.member_count;
    if (!repeats && !some)
        return nesting;
    put_margin(listing, nesting.indent, 0);
    if (repeats) {
        listing->variables[line->level] = nesting.loop_count;
        put_text(printer, "for ");
        put_variable(listing, line->level);
        put_text(printer, " < ");
        put_cell(listing, &line->count, (struct notation){.type = AS_NUMBER});
        listing->loop = line;
    }
    if (some) {
        put_text(printer, repeats ? " on " : "on ");
        const int64_t *ranks = cell_ranks(listing->loops, listing->team, &line->count);
        put_ranks(printer, rank_list_of(&listing->loops->scratch, ranks, line->count.member_count));
    }
    put_char(printer, ':');
    put_notes(listing, nesting.indent);
    return (struct nesting){nesting.indent + 1, nesting.loop_count + repeats, nesting.depth, line->count.member_count};
}

static void put_lines(struct listing *listing, const struct line *line, const struct line *end, struct nesting outer)
{
    const struct line *loop = listing->loop;
    for (; line < end; line = line->end, listing->loop = loop) {
        if (!is_shown(line))
            continue;
        struct nesting nesting = put_heading(listing, line, add_bars(listing, line, outer));
        if (line->is_call) {
            put_margin(listing, nesting.indent, 0);
            put_call(listing, line);
            put_notes(listing, nesting.indent);
        } else {
            put_lines(listing, line + 1, line->end, nesting);
        }
    }
}

static void put_team(struct listing *listing, const struct team *team)
{
    struct printer *printer = &listing->printer;
    put_text(printer, listing->team == NULL ? "" : "\n");
    listing->team = team;
    listing->notes.count = listing->notes_written = 0;
    const int64_t *ranks = VECTOR_ITEMS(&listing->loops->arena, &team->ranks, int64_t);
    put_ranks(printer, rank_list_of(&listing->loops->scratch, ranks, team->ranks.count));
    if (team->thread != 0) {
        put_text(printer, ", thread ");
        put_signed(printer, team->thread);
    }
    put_text(printer, ":\n");
    put_lines(listing, team->lines, team->lines + team->line_count, (struct nesting){1, 0, 0, team->ranks.count});
}

static void put_teams(struct loops *loops, FILE *out)
{
    struct listing listing = {.loops = loops};
    printer_start(&listing.printer, out, RONDO_TEXT);
    const struct team *teams = VECTOR_ITEMS(&loops->arena, &loops->teams, struct team);
    for (size_t i = 0; i < loops->teams.count && !ferror(out); i++)
        if (teams[i].ranks.count > 0)
            put_team(&listing, &teams[i]);
    if (listing.counts_runs)
        put_text(&listing.printer, "\nn is how often its line has run before.\n");
    printer_flush(&listing.printer);
}

static void gather_streams(struct loops *loops)
{
    const struct part *part = &loops->trace->part;
    loops->consumed = ARENA_NEW(&loops->arena, uint64_t, part->entity_count);
    loops->pending = ARENA_NEW(&loops->arena, uint64_t, part->entity_count);
    for (uint64_t stream = 0; stream < part->streams; stream++) {
        view_select(&loops->view, stream);
        if (loops->filter.rank != NULL && !loops->filter.rank(loops->view.rank, loops->filter.context))
            continue;
        struct team *team = loops_team(loops);
        loops_place_lines(loops, team);
        loops_gather(loops, team);
    }
}

/* Returns the cause of a failure, or NULL. */
static const char *list_loops(struct loops *loops, FILE *out)
{
    loops->arena.escape = loops->scratch.escape = &loops->jump;
    if (!VIEW_TRY(&loops->view, loops->jump)) {
        const char *cause = loops->arena.error != NULL ? loops->arena.error : loops->scratch.error;
        return cause != NULL ? cause : view_error(&loops->view);
    }
    gather_streams(loops);
    put_teams(loops, out);
    return NULL;
}

bool rondo_print_loops(FILE *out, const rondo_trace *trace, const rondo_loop_filter *filter, rondo_error *error)
{
    struct loops loops = {.trace = trace, .filter = filter == NULL ? (rondo_loop_filter){0} : *filter};
    bool has_view = view_open(&loops.view, trace), has_arena = has_view && arena_open(&loops.arena, false);
    bool has_scratch = has_arena && arena_open(&loops.scratch, false);
    const char *cause = has_scratch ? list_loops(&loops, out) : "out of memory";
    if (cause != NULL && error != NULL)
        snprintf(error->message, sizeof error->message, "%s", cause);
    if (has_scratch)
        arena_close(&loops.scratch);
    if (has_arena)
        arena_close(&loops.arena);
    if (has_view)
        view_close(&loops.view);
    return cause == NULL;
}
