/* Chooses the streams that a summary shows: the one with the most to tell, and any that do something else. */
#include "base/command/units.h"
#include "model/outline/call_tree.h"

#include <math.h>

enum { MOST_SHOWN = 4 };

/* What a sampled stream does. */
struct survey {
    uint64_t stream;

    double cost, in_calls;
    bool is_shown, is_covered; /* the second: a shown stream has nearly all its sites */
    bool uses_files;
    size_t others, others_with_files; /* how many streams it covers */
    size_t count;
    struct site_cost {
        size_t site;
        double cost; /* of its calls and the computation before them */
    } * sites;
};

struct surveyor {
    const struct profile *profile;
    double *gaps; /* by the order of symbols */
};

static void add_gaps(void *context, size_t from, size_t to, double count, double gaps)
{
    (void)from, (void)count;
    const struct surveyor *surveyor = context;
    surveyor->gaps[profile_symbol(surveyor->profile, to)->order] += gaps;
}

static struct survey survey_stream(struct outline *outline, uint64_t stream)
{
    struct profile profile = {.view = &outline->view, .filter = &outline->options->filter, .visit_pair = add_gaps};
    view_select(&outline->view, stream);
    profile_start(&profile);
    struct surveyor surveyor = {&profile, ARENA_NEW(&outline->view.arena, double, profile.stream_symbol_count)};
    profile.context = &surveyor;
    profile_advance(&profile, profile.root->ref_count);
    struct survey survey = {stream, profile.cost,
                            .sites = ARENA_NEW(&outline->arena, struct site_cost, profile.symbol_count)};
    for (size_t i = 0; i < profile.symbol_count; i++) {
        const struct symbol_profile *token = profile.symbols[i];
        survey.uses_files = survey.uses_files || (token->is_shown && token->count > 0 && profile_file(&profile, token));
        if (!token->is_outer)
            continue;
        survey.in_calls += token->cost;
        survey.sites[survey.count++] = (struct site_cost){token_site(outline->trace, token->entity)->index,
                                                          token->cost + surveyor.gaps[token->order]};
    }
    return survey;
}

/* Returns how many streams it has surveyed. If they are long, it skips some, evenly over the sample. */
static size_t survey_streams(struct outline *outline, struct survey *surveys)
{
    enum { MOST_WORK = 4000000, WORK_FOR_SITE = 16 };
    struct stream_sample *sample = &outline->sample;
    size_t count = 0, work = 0;
    for (size_t i = 0; i < sample->count; i++) {
        if (work > MOST_WORK / sample->count * (i + 1))
            continue;
        surveys[count] = survey_stream(outline, sample->streams[i]);
        work += outline->trace->calls.entities[outline->view.root].ref_count + WORK_FOR_SITE * surveys[count++].count;
    }
    sample->is_complete &= count == sample->count;
    return count;
}

static void add_phases(struct outline *outline, struct profile *profile, struct outline_line *heading,
                       const size_t *ends, size_t count, double whole)
{
    profile_rewind(profile);
    for (size_t i = 0, first = 0; i < count; i++) {
        struct call_tree tree = {outline, profile, .whole = whole, .first = first};
        call_tree_build(&tree, ends[i] - profile->position);
        first = tree.end;
        struct outline_line line = {LINE_PHASE, outline_format(outline, "phase %zu", i + 1),
                                    .share = ratio_of(call_tree_cost(&tree), whole), .count = 1};
        call_tree_add_lines(&tree, outline_add(outline, heading, line));
    }
}

/* Returns the name of the program that the stream runs, or NULL. Without a process table, its call sites tell. */
static const char *program_of(struct outline *outline, const struct profile *profile)
{
    const rondo_process *process = outline->view.process;
    if (process != NULL && !process->stands_for_ranks && *process->program != '\0')
        return call_stacks_intern(&outline->stacks, process->program);
    for (size_t i = 0; i < profile->symbol_count; i++) {
        if (!profile->symbols[i]->is_token)
            continue;
        const rondo_site *site = token_site(outline->trace, profile->symbols[i]->entity);
        for (const rondo_frame *frame = site->frames; frame < site->frames + site->frame_count; frame++) {
            const char *slash = strrchr(frame->module->path, '/');
            if (slash != NULL && strstr(slash, ".so") == NULL)
                return call_stacks_intern(&outline->stacks, slash + 1);
        }
    }
    return NULL;
}

static const char *heading_of(struct outline *outline, const struct profile *profile, const struct survey *survey)
{
    const char *text = outline_format(outline, "rank %lld", (long long)outline->view.rank);
    const char *program = outline->trace->info.is_process_tree ? program_of(outline, profile) : NULL;
    if (outline->view.thread != 0)
        text = outline_format(outline, "%s, thread %d", text, outline->view.thread);
    if (program != NULL)
        text = outline_format(outline, "%s, %s", text, program);
    if (survey->others == 0)
        return text;
    const char *files = "";
    if (survey->uses_files && survey->others_with_files < survey->others)
        files = survey->others_with_files == 0 ? ", but without files" : ", some without files";
    return outline_format(outline, "%s (%s%zu other%s mostly the same code%s)", text,
                          outline->sample.is_complete ? "" : "at least ", survey->others,
                          survey->others == 1 ? " runs" : "s run", files);
}

static void add_summary(struct outline *outline, const struct survey *survey)
{
    struct view *view = &outline->view;
    struct profile profile = {.view = view, .filter = &outline->options->filter};
    struct call_tree tree = {outline, &profile, .whole = 0};
    view_select(view, survey->stream);
    profile_start(&profile);
    call_order_read(&outline->order, &profile);
    call_tree_build(&tree, profile.root->ref_count);
    tree.whole = profile_whole(outline->trace, call_tree_cost(&tree));
    if (tree.top.children == NULL)
        return;
    struct outline_line line = {LINE_HEADING, heading_of(outline, &profile, survey),
                                .share = ratio_of(call_tree_cost(&tree), tree.whole), .count = 1};
    struct outline_line *heading = outline_add(outline, &outline->top, line);
    size_t ends[MOST_PHASES], count = call_tree_is_disordered(&tree) ? find_phases(&profile, ends) : 1;
    if (count > 1)
        add_phases(outline, &profile, heading, ends, count, tree.whole);
    else
        call_tree_add_lines(&tree, heading);
}

/* Returns the cost of a stream at the sites that are not yet shown. */
static double new_cost(const struct survey *survey, const bool *is_shown)
{
    double cost = 0;
    for (size_t i = 0; i < survey->count; i++)
        cost += is_shown[survey->sites[i].site] ? 0 : survey->sites[i].cost;
    return cost;
}

/* Ranks take about the same time, and rank 0 mostly does what the others do and more. So earlier streams win ties. */
static struct survey *choose_next(struct survey *surveys, size_t count, const bool *is_shown, double least_cost)
{
    static const double CLEARLY_MORE = 1.5;
    struct survey *best = NULL;
    double most = 0;
    for (struct survey *survey = surveys; survey < surveys + count; survey++) {
        double cost = new_cost(survey, is_shown);
        if (survey->is_covered || survey->count == 0 || cost < least_cost)
            continue;
        if (best == NULL || cost > CLEARLY_MORE * most)
            best = survey, most = cost;
    }
    return best;
}

static void show(struct survey *shown, struct survey *surveys, size_t count, bool *is_shown)
{
    static const double LEAST_NEW = 0.25;
    shown->is_shown = shown->is_covered = true;
    for (size_t i = 0; i < shown->count; i++)
        is_shown[shown->sites[i].site] = true;
    for (struct survey *survey = surveys; survey < surveys + count; survey++) {
        if (!survey->is_covered && new_cost(survey, is_shown) < LEAST_NEW * survey->cost) {
            survey->is_covered = true;
            shown->others++;
            shown->others_with_files += survey->uses_files;
        }
    }
}

/* Tells how typical the shown ranks are. */
static void add_footnotes(struct outline *outline, const struct survey *surveys, size_t count, size_t shown)
{
    const struct stream_sample *sample = &outline->sample;
    if (shown == 0 || (sample->is_complete && shown == count))
        return;
    outline_add_footnote(outline, sample->rank_count > 1 ? "Other ranks and threads are left out; --rank picks a rank."
                                                         : "The rank's other threads are left out.");
    double least = 1, most = 0, longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, surveys[i].cost);
    for (size_t i = 0; i < count; i++) {
        double share = ratio_of(surveys[i].in_calls, profile_whole(outline->trace, surveys[i].cost));
        least = surveys[i].cost >= longest / 2 ? fmin(least, share) : least;
        most = fmax(most, share);
    }
    if (outline->trace->timing.group_count == 0 || sample->rank_count == 1 || outline->trace->info.is_process_tree)
        return;
    struct amount_text low = format_percent(least), high = format_percent(most);
    const char *range =
        strcmp(low.text, high.text) == 0 ? low.text : outline_format(outline, "from %s to %s", low.text, high.text);
    outline_add_footnote(outline, outline_format(outline, "In %sthe %s ranks, calls take %s of the run.",
                                                 sample->is_complete ? "" : "a sample of ",
                                                 format_count((double)sample->rank_count).text, range));
}

void outline_add_summaries(struct outline *outline)
{
    static const double LEAST_SHARE = 0.02;
    size_t count = outline->sample.count, shown = 0;
    struct survey *surveys = ARENA_NEW(&outline->arena, struct survey, count);
    bool *is_shown = ARENA_NEW(&outline->arena, bool, outline->trace->calls.entity_count);
    if (count == 1) {
        add_summary(outline, &(struct survey){.stream = outline->sample.streams[0]});
        return;
    }
    count = survey_streams(outline, surveys);
    double least_cost = 0;
    for (struct survey *next; shown < MOST_SHOWN && (next = choose_next(surveys, count, is_shown, least_cost));
         shown++) {
        least_cost = shown == 0 ? LEAST_SHARE * next->cost : least_cost;
        show(next, surveys, count, is_shown);
    }
    for (size_t i = 0; i < count; i++)
        if (surveys[i].is_shown)
            add_summary(outline, &surveys[i]);
    add_footnotes(outline, surveys, count, shown);
}
