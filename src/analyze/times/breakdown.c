#include "analyze/times/breakdown.h"

#include "base/command/units.h"

#include <inttypes.h>

const struct rank_times *breakdown_extreme(const struct time_profile *profile, enum spent kind, bool is_greatest)
{
    const struct rank_times *best = NULL;
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct rank_times *rank = rank_times_at(profile, i);
        if (rank->admitted > 0 && (best == NULL || (is_greatest ? rank->spent[kind] > best->spent[kind]
                                                                : rank->spent[kind] < best->spent[kind])))
            best = rank;
    }
    return best;
}

void breakdown_print(FILE *out, const struct time_profile *profile)
{
    bool has_range = profile->admitted > 1;
    int width = (int)strlen(breakdown_shows(profile, SPENT_UNRECORDED) ? SPENT_TITLES[SPENT_UNRECORDED]
                                                                       : "Where the time went") +
                2;
    fprintf(out, "%-*s %5s %9s%s\n", width, "Where the time went", "share", has_range ? "mean" : "time",
            has_range ? "       min       max" : "");
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++) {
        if (!breakdown_shows(profile, kind))
            continue;
        fprintf(out, "  %-*s %5s %9s", width - 2, SPENT_TITLES[kind],
                format_percent(ratio_of(profile->mean[kind], profile->seconds)).text,
                format_seconds(profile->mean[kind]).text);
        if (has_range) {
            const struct rank_times *least = breakdown_extreme(profile, kind, false),
                                    *most = breakdown_extreme(profile, kind, true);
            fprintf(out, " %9s %9s", format_seconds(least->spent[kind]).text, format_seconds(most->spent[kind]).text);
            if (most->spent[kind] > profile->mean[kind] + 0.01 * profile->seconds)
                fprintf(out, " on rank %" PRId64, most->first_admitted);
        }
        fputc('\n', out);
    }
    if (profile->has_efficiency)
        fprintf(out, "Parallel efficiency %s = load balance %s x communication efficiency %s\n",
                format_percent(profile->efficiency.parallel).text,
                format_percent(profile->efficiency.load_balance).text,
                format_percent(profile->efficiency.communication).text);
    if (profile->analysis->info->is_filtered)
        fputs("The calls that a filter removed from this trace count as computation.\n", out);
}

json_t *breakdown_json(const struct time_profile *profile)
{
    const struct efficiency *of = &profile->efficiency;
    json_t *parts = json_object();
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        json_object_set_new(parts, SPENT_KEYS[kind], json_real(profile->mean[kind]));
    return json_pack("{s:f, s:b, s:o, s:o}", "seconds", profile->seconds, "estimated",
                     !profile->analysis->info->has_exact_times, "breakdown", parts, "efficiency",
                     !profile->has_efficiency ? json_null()
                                              : json_pack("{s:f, s:f, s:f}", "parallel", of->parallel, "load_balance",
                                                          of->load_balance, "communication", of->communication));
}
