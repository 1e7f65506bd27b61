/* Implements rondo_print_loops(): collects the formulas of every stream, then prints each rank group's listing. */
#include "model/loops/listing.h"

#include "base/error.h"

struct nesting {
    size_t indent, loop_count;
    size_t depth;          /* the bars in the margin */
    uint64_t member_count; /* the ranks that get this far */
};

static const struct entry *first_shown(const struct entry *entry)
{
    while (entry != NULL && entry->count.member_count == 0)
        entry = entry->next;
    return entry;
}

static size_t least_depth(const struct listing *listing, const struct entry *entry)
{
    if (entry->is_call)
        return (size_t)token_depth(listing->loops->trace, entry->entity);
    size_t least = SIZE_MAX;
    for (entry = first_shown(entry->children); entry != NULL && least > 0; entry = first_shown(entry->next))
        least = smaller(least, least_depth(listing, entry));
    return least;
}

/* A bar marks calls that are made beneath another, and loops that hold only such calls. */
static struct nesting add_bars(struct listing *listing, const struct entry *entry, struct nesting nesting)
{
    for (size_t depth = least_depth(listing, entry); nesting.depth < depth; nesting.depth++)
        listing->has_bar[nesting.indent++] = true;
    listing->has_bar[nesting.indent] = false;
    return nesting;
}

static void put_entries(struct listing *listing, const struct entry *entry, const struct entry *end,
                        struct nesting outer);

static void put_entry(struct listing *listing, const struct entry *entry, struct nesting nesting)
{
    const struct entry *outer_loop = listing->loop;
    if (!cell_is(listing->loops, &entry->count, 1)) {
        listing->variables[entry->level] = nesting.loop_count++;
        put_margin(listing, nesting.indent, 0);
        put_text(&listing->printer, "for ");
        put_variable(listing, entry->level);
        put_text(&listing->printer, " < ");
        put_cell(listing, &entry->count, (struct notation){.type = AS_NUMBER});
        put_char(&listing->printer, ':');
        put_notes(listing, nesting.indent++);
        listing->loop = entry;
    }
    if (entry->is_call) {
        put_margin(listing, nesting.indent, 0);
        put_call(listing, entry);
        put_notes(listing, nesting.indent);
    } else {
        put_entries(listing, entry->children, NULL, nesting);
    }
    listing->loop = outer_loop;
}

/* Prints an entry and the following ones that run on the same subset of ranks. Returns the entry after them. */
static const struct entry *put_branch(struct listing *listing, const struct entry *entry, const struct entry *end,
                                      struct nesting nesting)
{
    size_t count = entry->count.member_count;
    const int64_t *ranks = cell_ranks(listing->loops, listing->group, &entry->count);
    const struct entry *after = first_shown(entry->next);
    while (after != end && after != NULL && after->count.member_count == count &&
           least_depth(listing, after) >= nesting.depth &&
           memcmp(ranks, cell_ranks(listing->loops, listing->group, &after->count), count * sizeof *ranks) == 0)
        after = first_shown(after->next);
    put_margin(listing, nesting.indent, 0);
    put_rank_condition(&listing->printer, listing->loops, listing->group, NULL, ranks, count,
                       entry->directions[0] >= 0);
    put_char(&listing->printer, ':');
    put_notes(listing, nesting.indent++);
    nesting.member_count = count;
    put_entries(listing, entry, after, nesting);
    return after;
}

static void put_entries(struct listing *listing, const struct entry *entry, const struct entry *end,
                        struct nesting outer)
{
    for (entry = first_shown(entry); entry != end && entry != NULL;) {
        struct nesting nesting = add_bars(listing, entry, outer);
        if (entry->count.member_count < nesting.member_count) {
            entry = put_branch(listing, entry, end, nesting);
        } else {
            put_entry(listing, entry, nesting);
            entry = first_shown(entry->next);
        }
    }
}

static void put_heading(struct listing *listing, const struct rank_group *group)
{
    struct printer *printer = &listing->printer;
    if (listing->group == NULL)
        put_process_grid(printer, listing->loops);
    else
        put_char(printer, '\n');
    const int64_t *ranks = VECTOR_ITEMS(&listing->loops->arena, &group->ranks, int64_t);
    put_ranks(printer, rank_list_of(listing->loops, ranks, group->ranks.count));
    if (group->stream.thread != 0) {
        put_text(printer, ", thread ");
        put_signed(printer, group->stream.thread);
    }
    put_text(printer, group->stream.number == 0 ? ":\n" : ", continued:\n");
}

static void put_group(struct listing *listing, const struct rank_group *group)
{
    loops_load(listing->loops, group);
    if (first_shown(group->entries) == NULL)
        return;
    if (listing->group == NULL || listing->group->whole != group->whole)
        put_heading(listing, group);
    listing->group = group;
    listing->notes.count = listing->notes_written = 0;
    put_entries(listing, group->entries, NULL, (struct nesting){1, 0, 0, group->ranks.count});
}

static void put_groups(struct loops *loops, FILE *out)
{
    struct listing listing = {.loops = loops};
    printer_start(&listing.printer, out, RONDO_TEXT);
    for (const struct rank_group *group = loops->first_group; group != NULL && !ferror(out); group = group->next)
        put_group(&listing, group);
    if (listing.counts_runs)
        put_text(&listing.printer, "\nn is how often its line has run before.\n");
    printer_flush(&listing.printer);
}

/* Returns the cause of a failure, or NULL. */
static const char *list_loops(struct loops *loops, FILE *out)
{
    if (!VIEW_TRY(&loops->view, loops->jump))
        return loops_error(loops);
    loops_gather_streams(loops);
    put_groups(loops, out);
    return NULL;
}

bool rondo_print_loops(FILE *out, const rondo_trace *trace, const rondo_loop_filter *filter, rondo_error *error)
{
    struct loops loops;
    const char *cause = loops_open(&loops, trace, filter) ? list_loops(&loops, out) : "out of memory";
    if (cause != NULL && error != NULL)
        set_error(error, "%s", cause);
    loops_close(&loops);
    return cause == NULL;
}
