#include "analyze/times/wait_sites.h"

#include "analyze/source/source_lines.h"
#include "base/sort.h"

#include <math.h>

struct gatherer {
    const struct time_profile *profile;
    struct arena *scratch;
    struct vector sites;
    size_t *site_of; /* by token: 1 + the index of its site, or 0 */
};

static struct wait_site *site_of(const struct gatherer *gatherer, const struct token_facts *token)
{
    size_t place = token == NULL ? 0 : gatherer->site_of[token - gatherer->profile->survey->tokens];
    return place == 0
               ? NULL
               : &VECTOR_ITEMS(&gatherer->profile->analysis->lasting, &gatherer->sites, struct wait_site)[place - 1];
}

static bool is_listed(const struct step *step)
{
    return step->token != NULL && !(step->flags & (STEP_STARTING | STEP_HIDDEN)) &&
           (layer_is_mpi(step->token->facts->layer) || wait_of_step(step) == WAIT_LOCK);
}

static void add_steps(struct gatherer *gatherer)
{
    const struct time_profile *profile = gatherer->profile;
    struct analysis *analysis = profile->analysis;
    struct table places = {0};
    for (size_t i = 0; i < profile->steps.count; i++) {
        const struct step *step = step_at(profile, i);
        if (!is_listed(step))
            continue;
        if (site_of(gatherer, step->token) == NULL) {
            const rondo_source *source = source_lines_locate(analysis, step->token->site);
            uint64_t key = hash_bytes(source->text, strlen(source->text), step->token->facts->function->index);
            if (table_get(gatherer->scratch, &places, key) == 0) {
                *VECTOR_PUSH(&analysis->lasting, &gatherer->sites, struct wait_site) =
                    (struct wait_site){source, .token = step->token};
                table_put(gatherer->scratch, &places, key, gatherer->sites.count);
            }
            gatherer->site_of[step->token - profile->survey->tokens] = table_get(gatherer->scratch, &places, key);
        }
        struct wait_site *site = site_of(gatherer, step->token);
        site->calls += step->all.calls;
        site->bytes += step->all.bytes;
        site->seconds += (step->all.seconds + step->all.spin) / (double)analysis->info->ranks;
        site->waiting += waiting_at(&step->all) / (double)analysis->info->ranks;
    }
}

static void find_slowest_ranks(const struct gatherer *gatherer, struct wait_site *sites)
{
    double *own_seconds = ARENA_NEW(gatherer->scratch, double, gatherer->sites.count + 1);
    for (size_t r = 0; r < gatherer->profile->ranks.count; r++) {
        const struct rank_times *rank = rank_times_at(gatherer->profile, r);
        const struct own_step *first = rank->steps, *end = first + rank->step_count;
        for (const struct own_step *own = first; own < end; own++) {
            struct wait_site *site = is_listed(own->step) ? site_of(gatherer, own->step->token) : NULL;
            double sum = site == NULL ? 0 : (own_seconds[site - sites] += own->times.seconds + own->times.spin);
            if (site != NULL && sum > site->most) {
                site->most = sum;
                site->most_rank = rank->ranks.ranks[0];
            }
        }
        for (const struct own_step *own = first; own < end; own++)
            if (site_of(gatherer, own->step->token) != NULL)
                own_seconds[site_of(gatherer, own->step->token) - sites] = 0;
    }
}

static void find_causes(const struct gatherer *gatherer, struct delays delays)
{
    const struct delay *end = delays.items + delays.count;
    for (const struct delay *delay = delays.items; delay < end; delay++) {
        struct wait_site *site = site_of(gatherer, delay->waits_in);
        if (site != NULL && (site->delay == NULL || delay->seconds > site->delay->seconds))
            site->delay = delay;
    }
    for (const struct delay *delay = delays.items; delay < end; delay++) {
        struct wait_site *site = site_of(gatherer, delay->waits_in);
        if (site != NULL && delay->culprit == site->delay->culprit)
            site->of_culprit += delay->seconds;
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct wait_site *a = left, *b = right;
    return compare_descending(a->seconds, b->seconds);
}

struct wait_sites wait_sites_gather(const struct time_profile *profile, struct delays delays)
{
    struct analysis *analysis = profile->analysis;
    arena_reset(&analysis->arena);
    struct gatherer gatherer = {profile, &analysis->arena,
                                .site_of = ARENA_NEW(&analysis->arena, size_t, rondo_index_count(analysis->trace) + 1)};
    add_steps(&gatherer);
    struct wait_sites sites = {gatherer.sites.count,
                               VECTOR_ITEMS(&analysis->lasting, &gatherer.sites, struct wait_site)};
    find_slowest_ranks(&gatherer, sites.items);
    find_causes(&gatherer, delays);
    for (size_t i = 0; i < sites.count; i++)
        sites.items[i].most = fmax(sites.items[i].most, sites.items[i].seconds);
    sort_items(&analysis->arena, sites.items, sites.count, sizeof *sites.items, longest_first);
    return sites;
}

int64_t wait_site_culprit(const struct wait_site *site)
{
    bool is_known = site->delay != NULL && site->delay->culprit != NULL && 2 * site->of_culprit >= site->waiting;
    return is_known ? (int64_t)site->delay->culprit->ranks.ranks[0] : -1;
}
