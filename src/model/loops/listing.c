/* Implements rondo_print_loops(): collects the formulas of every stream, then prints each rank group's listing. */
#include "model/loops/listing.h"

#include "base/error.h"
#include "base/utf8.h"
#include "model/loops/entry_shares.h"
#include "model/rank_programs.h"

struct nesting {
    size_t indent, loop_count;
    size_t blocks;         /* the headings, loops and conditions around it */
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

static const rondo_site *first_site(const struct listing *listing, const struct entry *entry)
{
    while (entry != NULL && !entry->is_call)
        entry = first_shown(entry->children);
    return entry == NULL ? NULL : token_site(listing->loops->trace, entry->entity);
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

/* Ends a line, with its notes. */
static void end_line(struct listing *listing, struct nesting nesting, struct listed_line line)
{
    if (line.type != LISTED_TEXT)
        put_notes(listing, nesting.indent);
    if (!is_brief(listing))
        return;
    printer_flush(&listing->printer);
    while (listing->text.size > 0 && listing->text.data[listing->text.size - 1] == '\n')
        listing->text.size--;
    write_bytes(&listing->text, "", 1);
    line.text = (const char *)listing->text.data;
    line.nesting = nesting.blocks;
    line.bars = nesting.depth;
    line.before += listing->pending_gap;
    listing->pending_gap = 0;
    if (line.text[0] != '\0' && !listing->is_stopped)
        listing->is_stopped = !listing->take(&line, listing->context);
    /* The outline may fold the line that explains a letter, so each line has letters of its own. */
    listing->text.size = listing->notes.count = listing->notes_written = 0;
}

static void put_share(struct printer *printer, double share)
{
    if (share < 0.0005)
        put_text(printer, "<0.1%");
    else
        put_formatted(printer, share < 0.0995 ? "%.1f%%" : "%.0f%%", 100 * (share < 1 ? share : 1));
}

/* Returns the mean of one of an entry's sums, or -1 if none of its ranks was profiled. The ranks of the group that do
 * not run the entry count as 0, so that the shares of siblings add up. */
static double entry_share(struct listing *listing, const struct entry *entry, double sum)
{
    struct loops *loops = listing->loops;
    const struct rank_group *group = listing->group;
    if (entry->shares.ranks <= 0)
        return -1;
    if (entry->count.member_count == group->ranks.count)
        return sum / entry->shares.ranks;
    uint64_t own = rank_boxes_total(&loops->boxes, cell_ranks(loops, group, &entry->count), entry->count.member_count);
    uint64_t all =
        rank_boxes_total(&loops->boxes, VECTOR_ITEMS(&loops->arena, &group->ranks, int64_t), group->ranks.count);
    return sum / entry->shares.ranks * (double)own / (double)all;
}

static void put_loop(struct listing *listing, const struct entry *entry, struct nesting nesting)
{
    struct printer *printer = &listing->printer;
    char place[LONGEST_PLACE];
    int64_t trips;
    struct listed_line line = {LISTED_LOOP,
                               .has_varying_count = !cell_is_constant(listing->loops, &entry->count, &trips),
                               .place = find_loop_place(listing, entry, place) ? place : NULL,
                               .site = first_site(listing, entry),
                               .share = entry_share(listing, entry, entry->shares.all),
                               .before = entry_share(listing, entry, entry->shares.before),
                               .between = entry_share(listing, entry, entry->shares.between)};
    put_margin(listing, nesting.indent, 0);
    put_text(printer, "for ");
    put_variable(listing, entry->level);
    put_text(printer, " < ");
    put_cell(listing, &entry->count, (struct notation){.type = AS_NUMBER});
    if (!is_brief(listing)) {
        put_text(printer, line.place != NULL || line.share >= 0 ? ":  # " : ":");
        put_text(printer, line.place != NULL ? line.place : "");
        put_text(printer, line.place != NULL && line.share >= 0 ? ", " : "");
        if (line.share >= 0)
            put_share(printer, line.share);
    }
    end_line(listing, nesting, line);
}

static void put_entry(struct listing *listing, const struct entry *entry, struct nesting nesting)
{
    const struct entry *outer_loop = listing->loop;
    struct listed_line line = {.share = entry_share(listing, entry, entry->shares.all - entry->shares.between),
                               .before = entry_share(listing, entry, entry->shares.before)};
    if (!cell_is(listing->loops, &entry->count, 1)) {
        listing->variables[entry->level] = nesting.loop_count++;
        put_loop(listing, entry, nesting);
        nesting.indent++;
        nesting.blocks++;
        listing->loop = entry;
        line.before = 0;
    }
    if (entry->is_call) {
        line.type = LISTED_CALL;
        line.site = first_site(listing, entry);
        line.function = &token_function(listing->loops->trace, entry->entity)->public;
        put_margin(listing, nesting.indent, 0);
        put_call(listing, entry);
        end_line(listing, nesting, line);
    } else {
        listing->pending_gap += line.before > 0 ? line.before : 0;
        put_entries(listing, entry->children, NULL, nesting);
    }
    listing->loop = outer_loop;
}

/* Returns the share of some siblings, with the computation before each. */
static double share_of_entries(struct listing *listing, const struct entry *entry, const struct entry *end)
{
    double outer = 0, all = 0;
    bool is_known = false;
    for (entry = first_shown(entry); entry != end; entry = first_shown(entry->next)) {
        if (entry->shares.ranks <= 0)
            continue;
        is_known = true;
        outer += entry_share(listing, entry, entry->shares.outer + entry->shares.before);
        all += entry_share(listing, entry, entry->shares.all);
    }
    return !is_known ? -1 : outer > 0 ? outer : all;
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
    put_rank_condition(&listing->printer, listing->loops, listing->group, NULL, ranks, count, entry->directions[0]);
    put_text(&listing->printer, is_brief(listing) ? "" : ":");
    end_line(listing, nesting,
             (struct listed_line){LISTED_CONDITION, .site = first_site(listing, entry),
                                  .share = share_of_entries(listing, entry, after)});
    nesting.indent++;
    nesting.blocks++;
    nesting.member_count = count;
    put_entries(listing, entry, after, nesting);
    return after;
}

static void put_entries(struct listing *listing, const struct entry *entry, const struct entry *end,
                        struct nesting outer)
{
    for (entry = first_shown(entry); entry != end && entry != NULL && !listing->is_stopped;) {
        struct nesting nesting = add_bars(listing, entry, outer);
        if (entry->count.member_count < nesting.member_count) {
            entry = put_branch(listing, entry, end, nesting);
        } else {
            put_entry(listing, entry, nesting);
            entry = first_shown(entry->next);
        }
    }
}

static void put_programs(struct printer *printer, const rondo_trace *trace, const int64_t *ranks, size_t count)
{
    struct program_names programs = {0};
    for (size_t i = 0; i < count; i++)
        programs_add(&programs, trace, ranks[i], ranks[i]);
    for (size_t i = 0; i < programs.count; i++) {
        char name[LONGEST_PROGRAM + 1];
        snprintf(name, sizeof name, "%s", program_shown(&programs, i));
        utf8_sanitize(name);
        put_text(printer, i == 0 ? " (" : ", ");
        put_text(printer, name);
    }
    put_text(printer, programs.count > 0 ? ")" : "");
}

static void put_heading(struct listing *listing, const struct rank_group *group)
{
    struct printer *printer = &listing->printer;
    if (listing->group == NULL)
        put_process_grid(printer, listing->loops);
    else
        put_char(printer, '\n');
    end_line(listing, (struct nesting){0}, (struct listed_line){.type = LISTED_TEXT});
    const int64_t *ranks = VECTOR_ITEMS(&listing->loops->arena, &group->ranks, int64_t);
    put_ranks(printer, rank_list_of(listing->loops, ranks, group->ranks.count));
    put_programs(printer, listing->loops->trace, ranks, group->ranks.count);
    if (group->stream.thread != 0) {
        put_text(printer, ", thread ");
        put_signed(printer, group->stream.thread);
    }
    put_text(printer, group->stream.number == 0 ? "" : ", continued");
    put_text(printer, is_brief(listing) ? "" : ":");
    listing->group = group;
    double share = share_of_entries(listing, group->entries, NULL);
    end_line(listing, (struct nesting){0}, (struct listed_line){LISTED_HEADING, .share = share});
}

static void put_group(struct listing *listing, const struct rank_group *group)
{
    loops_load(listing->loops, group);
    if (first_shown(group->entries) == NULL)
        return;
    listing->notes.count = listing->notes_written = 0;
    if (listing->group == NULL || listing->group->whole != group->whole)
        put_heading(listing, group);
    listing->group = group;
    put_entries(listing, group->entries, NULL, (struct nesting){1, 0, 1, 0, group->ranks.count});
}

static void put_groups(struct listing *listing, FILE *out)
{
    listing->text.arena = &listing->loops->arena;
    if (is_brief(listing))
        printer_start_buffer(&listing->printer, &listing->text, RONDO_TEXT);
    else
        printer_start(&listing->printer, out, RONDO_TEXT);
    learn_stacks(listing);
    for (const struct rank_group *group = listing->loops->first_group; group != NULL && !listing->is_stopped;
         group = group->next) {
        put_group(listing, group);
        listing->is_stopped |= out != NULL && ferror(out);
    }
    if (listing->counts_runs) {
        put_text(&listing->printer, is_brief(listing) ? "" : "\n");
        put_text(&listing->printer, "n is how often its line has run before.\n");
        end_line(listing, (struct nesting){0}, (struct listed_line){.type = LISTED_TEXT});
    }
    printer_flush(&listing->printer);
}

/* Returns the cause of a failure, or NULL. */
static const char *try_listing(struct listing *listing, struct share_finder *finder, FILE *out)
{
    struct loops *loops = listing->loops;
    if (!VIEW_TRY(&loops->view, loops->jump))
        return share_finder_error(finder) != NULL ? share_finder_error(finder) : loops_error(loops);
    share_finder_attach(finder, loops);
    loops_gather_streams(loops);
    put_groups(listing, out);
    return NULL;
}

static bool run_listing(struct listing *listing, const rondo_trace *trace, FILE *out, rondo_error *error)
{
    /* An outline must not take long, even if every rank of a wide job has to be read. */
    enum { MOST_LINES_IN_BRIEF = 400000 };
    struct loops loops;
    struct share_finder finder = {.most_lines = is_brief(listing) ? MOST_LINES_IN_BRIEF : 0};
    listing->loops = &loops;
    const char *cause =
        loops_open(&loops, trace, &listing->options->filter) ? try_listing(listing, &finder, out) : ARENA_NO_MEMORY;
    if (cause == TOO_MANY_LINES) {
        listing->is_stopped = true;
        cause = NULL;
    }
    if (cause != NULL && error != NULL)
        set_error(error, "%s", cause);
    share_finder_close(&finder);
    loops_close(&loops);
    listing->loops = NULL;
    return cause == NULL;
}

bool list_lines(const rondo_trace *trace, const struct listing_options *options,
                bool (*take)(const struct listed_line *line, void *context), void *context, bool *is_whole,
                rondo_error *error)
{
    struct listing listing = {.options = options, .take = take, .context = context};
    bool is_listed = run_listing(&listing, trace, NULL, error);
    *is_whole = !listing.is_stopped;
    return is_listed;
}

bool print_listing(FILE *out, const rondo_trace *trace, const struct listing_options *options, rondo_error *error)
{
    return run_listing(&(struct listing){.options = options}, trace, out, error);
}

bool rondo_print_loops(FILE *out, const rondo_trace *trace, const rondo_loop_filter *filter, rondo_error *error)
{
    struct listing_options options = {.filter = filter == NULL ? (rondo_loop_filter){0} : *filter};
    return print_listing(out, trace, &options, error);
}
