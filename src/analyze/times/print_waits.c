#include "analyze/times/print_waits.h"

#include "analyze/source/source_lines.h"
#include "analyze/times/breakdown.h"
#include "analyze/times/step_places.h"
#include "base/command/json_values.h"
#include "base/command/plain_text.h"
#include "base/command/string_table.h"
#include "base/command/units.h"
#include "base/sort.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>

enum { SITES_SHOWN = 20, PLACES_LISTED = 32, RANKS_SHOWN = 4 };

/* A line is shown if it waits for this share of the run. */
static const double SHOWN_SHARE = 0.001;

static int most_waiting_first(const void *left, const void *right)
{
    const struct wait_site *a = left, *b = right;
    return compare_descending(a->waiting, b->waiting);
}

static struct wait_sites sites_that_wait(const struct time_profile *profile, struct delays delays)
{
    struct wait_sites sites = wait_sites_gather(profile, delays);
    sort_items(&profile->analysis->arena, sites.items, sites.count, sizeof *sites.items, most_waiting_first);
    sites.count = FIRST_INDEX_WHERE(i, 0, sites.count, !(sites.items[i].waiting > 0));
    return sites;
}

/* Work that explains only a little of a site's waiting is not called its cause. */
static const char *cause_of(struct step_places *places, const struct wait_site *site)
{
    return site->delay == NULL || 4 * site->of_culprit < site->waiting
               ? NULL
               : work_in_words(places, site->delay->step, site->delay->is_in_calls);
}

void waits_print(FILE *out, const struct time_profile *profile, struct delays delays)
{
    struct arena *arena = &profile->analysis->lasting;
    struct step_places *places = step_places_open(profile);
    struct wait_sites sites = sites_that_wait(profile, delays);
    breakdown_print(out, profile);
    fprintf(out, "\n%5s %9s %9s %12s  %s\n", "share", profile->states != NULL ? "waiting" : "~waiting", "in calls",
            "calls", "call, line and main cause");
    for (size_t i = 0;
         i < smaller(sites.count, SITES_SHOWN) && sites.items[i].waiting >= SHOWN_SHARE * profile->seconds; i++) {
        const struct wait_site *site = &sites.items[i];
        const char *cause = cause_of(places, site);
        fprintf(out, "%5s %9s %9s %12s  %s at %s\n", format_percent(ratio_of(site->waiting, profile->seconds)).text,
                format_seconds(site->waiting).text, format_seconds(site->seconds).text, format_count(site->calls).text,
                site->token->facts->function->name, plain_text(arena, site->source->text));
        if (site->token->kind->wait == WAIT_LOCK)
            fprintf(out, "%42sfor a file lock; 'rondo diagnose' names the rank that holds it\n", "");
        else if (cause != NULL)
            fprintf(out, "%42sfor %s: %s\n", "",
                    wait_site_culprit(site) < 0 ? "changing ranks"
                                                : arena_printf(arena, "rank %" PRId64, wait_site_culprit(site)),
                    plain_text(arena, cause));
    }
    if (profile->states != NULL)
        critical_path_print(out, profile, 10);
}

static json_t *rank_or_null(int64_t rank)
{
    return rank < 0 ? json_null() : json_integer(rank);
}

json_t *waits_json(const struct time_profile *profile, struct delays delays)
{
    struct step_places *places = step_places_open(profile);
    struct wait_sites sites = sites_that_wait(profile, delays);
    json_t *object = breakdown_json(profile), *list = json_array();
    for (const struct wait_site *site = sites.items; site < sites.items + sites.count; site++)
        json_array_append_new(
            list, json_pack("{s:s, s:o, s:o, s:f, s:f, s:f, s:o, s:o}", "call", site->token->facts->function->name,
                            "site", json_text(site->source->text), "source", json_source(site->source), "calls",
                            site->calls, "seconds", site->seconds, "waiting", site->waiting, "culprit",
                            rank_or_null(wait_site_culprit(site)), "cause", text_or_null(cause_of(places, site))));
    json_object_update_new(object, json_pack("{s:b, s:o, s:o}", "matched", profile->states != NULL, "sites", list,
                                             "critical_path", critical_path_json(profile)));
    return object;
}

static const char *site_text(const struct time_profile *profile, const struct matched_call *call)
{
    return source_lines_locate(profile->analysis, profile->survey->tokens[call->token].site)->text;
}

static void print_wait(FILE *out, const struct time_profile *profile, const struct matched_call *call, bool is_json)
{
    const struct matched_call *late = &profile->states->calls[call->late], *root = &profile->states->calls[call->root];
    const char *function = profile->survey->tokens[call->token].facts->function->name;
    if (is_json) {
        json_t *wait = json_pack("{s:I, s:f, s:f, s:s, s:o, s:s, s:I, s:I, s:o}", "rank", (json_int_t)call->rank,
                                 "start", call->enter, "seconds", waiting_of(call), "call", function, "site",
                                 json_text(site_text(profile, call)), "kind", WAIT_STATE_NAMES[call->kind], "late_rank",
                                 (json_int_t)late->rank, "root_rank", (json_int_t)root->rank, "root_site",
                                 json_text(site_text(profile, root)));
        json_write(out, wait, JSON_COMPACT | JSON_REAL_PRECISION(12));
        json_decref(wait);
    } else {
        fprintf(out, "%7" PRIu32 " %13.7f %11.7f  %-18s %7" PRIu32 " %7" PRIu32 "  %s at ", call->rank, call->enter,
                waiting_of(call), WAIT_STATE_NAMES[call->kind], late->rank, root->rank, function);
        print_plain(out, site_text(profile, call));
    }
    fputc('\n', out);
}

void each_wait_print(FILE *out, const struct time_profile *profile, bool is_json)
{
    const struct wait_states *states = profile->states;
    if (!is_json)
        fprintf(out, "%7s %13s %11s  %-18s %7s %7s  %s\n", "rank", "start", "waiting", "kind", "late", "root", "call");
    for (const struct matched_call *call = states->calls; call < states->calls + states->count; call++)
        if (waiting_of(call) > 0 && filter_admits_rank(profile->analysis->filter, call->rank))
            print_wait(out, profile, call, is_json);
}

/* A place or a rank, with its seconds on the critical path. */
struct on_path {
    const char *place;
    int64_t rank;
    double seconds;
};

struct path_parts {
    size_t count;
    struct on_path *items;
};

static int longest_first(const void *left, const void *right)
{
    const struct on_path *a = left, *b = right;
    return compare_descending(a->seconds, b->seconds);
}

static struct path_parts sorted_parts(struct arena *arena, const struct vector *parts)
{
    struct on_path *items = VECTOR_ITEMS(arena, parts, struct on_path);
    sort_items(arena, items, parts->count, sizeof *items, longest_first);
    return (struct path_parts){parts->count, items};
}

static struct path_parts ranks_on_path(const struct time_profile *profile)
{
    struct arena *arena = &profile->analysis->lasting;
    struct vector parts = {0};
    for (size_t r = 0; r < profile->ranks.count; r++)
        if (rank_times_at(profile, r)->critical > 0)
            *VECTOR_PUSH(arena, &parts, struct on_path) =
                (struct on_path){NULL, rank_times_at(profile, r)->ranks.ranks[0], rank_times_at(profile, r)->critical};
    return sorted_parts(arena, &parts);
}

static struct path_parts places_on_path(const struct time_profile *profile)
{
    struct arena *arena = &profile->analysis->lasting;
    struct step_places *places = step_places_open(profile);
    struct string_table known = {.arena = arena};
    struct vector parts = {0};
    for (size_t i = 0; i < 2 * profile->steps.count; i++) {
        const struct step *step = step_at(profile, i / 2);
        double seconds = i % 2 == 1 ? step->all.critical_seconds : step->all.critical_gaps;
        if (!(seconds > 0))
            continue;
        const struct string_entry *place = string_table_add(&known, work_in_words(places, step, i % 2 == 1));
        if (place->index == parts.count)
            *VECTOR_PUSH(arena, &parts, struct on_path) = (struct on_path){place->text, -1, 0};
        VECTOR_ITEMS(arena, &parts, struct on_path)[place->index].seconds += seconds;
    }
    return sorted_parts(arena, &parts);
}

void critical_path_print(FILE *out, const struct time_profile *profile, size_t most_places)
{
    struct path_parts ranks = ranks_on_path(profile), places = places_on_path(profile);
    fputs("\nThe critical path runs on", out);
    for (size_t i = 0; i < smaller(ranks.count, RANKS_SHOWN); i++)
        fprintf(out, "%s %s for %s", i > 0 ? "," : "",
                plain_text(&profile->analysis->lasting, rank_label(profile->analysis, ranks.items[i].rank)),
                format_seconds(ranks.items[i].seconds).text);
    if (ranks.count > RANKS_SHOWN)
        fprintf(out, ", and on %s more", format_count((double)(ranks.count - RANKS_SHOWN)).text);
    fputs(". Its longest parts:\n", out);
    for (size_t i = 0; i < smaller(places.count, most_places); i++)
        fprintf(out, "%5s %9s  %s\n", format_percent(ratio_of(places.items[i].seconds, profile->seconds)).text,
                format_seconds(places.items[i].seconds).text,
                plain_text(&profile->analysis->lasting, places.items[i].place));
}

json_t *critical_path_json(const struct time_profile *profile)
{
    if (profile->states == NULL)
        return json_null();
    struct path_parts ranks = ranks_on_path(profile), places = places_on_path(profile);
    json_t *by_rank = json_array(), *by_place = json_array();
    double seconds = 0;
    for (const struct on_path *part = ranks.items; part < ranks.items + ranks.count; part++) {
        json_array_append_new(by_rank,
                              json_pack("{s:I, s:f}", "rank", (json_int_t)part->rank, "seconds", part->seconds));
        seconds += part->seconds;
    }
    for (size_t i = 0; i < smaller(places.count, PLACES_LISTED); i++)
        json_array_append_new(by_place, json_pack("{s:o, s:f}", "place", json_text(places.items[i].place), "seconds",
                                                  places.items[i].seconds));
    return json_pack("{s:f, s:o, s:o}", "seconds", seconds, "ranks", by_rank, "places", by_place);
}
