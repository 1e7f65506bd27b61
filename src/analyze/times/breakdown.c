#include "analyze/times/breakdown.h"

#include "base/command/plain_text.h"
#include "base/command/units.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>
#include <math.h>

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

static double overlap_with(const struct time_profile *profile, size_t bucket, double from, double to)
{
    return fmax(0, fmin(to, profile->bucket_seconds * (double)(bucket + 1)) -
                       fmax(from, profile->bucket_seconds * (double)bucket));
}

/* The timeline counts MPI_Init as communication, and ends where the rank calls MPI_Finalize. */
void breakdown_waiting_over_time(const struct time_profile *profile, const struct rank_times *rank,
                                 double seconds[TIMING_BUCKETS])
{
    double at_end = 0, in_io = 0, communicating[TIMING_BUCKETS], all_communicating = 0, all_io = 0;
    for (const struct own_step *own = rank->steps; own < rank->steps + rank->step_count; own++) {
        if (own->step->token == NULL || !is_main_step(own->step) || (own->step->flags & STEP_STARTING))
            continue;
        at_end += wait_of_step(own->step) == WAIT_FINALIZE ? own->times.waiting : 0;
        in_io += own->step->token->facts->layer != LAYER_MPI ? own->times.waiting : 0;
    }
    for (size_t bucket = 0; bucket < TIMING_BUCKETS; bucket++) {
        communicating[bucket] = fmin(timeline_seconds(rank, bucket, TIME_COMMUNICATING),
                                     overlap_with(profile, bucket, profile->survey->start_up, INFINITY));
        all_communicating += communicating[bucket];
        all_io += timeline_seconds(rank, bucket, TIME_IN_IO);
    }
    double in_mpi = fmax(0, rank->spent[SPENT_WAITING] - at_end - in_io);
    for (size_t bucket = 0; bucket < TIMING_BUCKETS; bucket++)
        seconds[bucket] = in_mpi * ratio_of(communicating[bucket], all_communicating) +
                          in_io * ratio_of(timeline_seconds(rank, bucket, TIME_IN_IO), all_io) +
                          overlap_with(profile, bucket, profile->seconds - at_end, profile->seconds);
}

const char *breakdown_remarks(const struct time_profile *profile)
{
    static const double NOTABLE_SHARE = 0.02;
    struct arena *arena = &profile->analysis->lasting;
    const char *text = "";
    if (profile->whole < profile->seconds)
        text = arena_printf(arena, " Shares are of the time in which the processes ran, %s on average.",
                            format_seconds(profile->whole).text);
    if (profile->tracer >= NOTABLE_SHARE * profile->whole && profile->tracer > 0)
        text = arena_printf(arena, "%s About %s of the computation is the tracer's own work.", text,
                            format_seconds(profile->tracer).text);
    if (profile->analysis->info->has_exact_times && profile->survey->has_mpi && profile->states == NULL)
        text = arena_printf(arena, "%s The waiting is estimated, since the MPI calls could not be matched.", text);
    if (profile->analysis->info->is_filtered)
        text = arena_printf(arena, "%s The calls that a filter removed from this trace count as computation.", text);
    return text + (text[0] == ' ');
}

void breakdown_print(FILE *out, const struct time_profile *profile)
{
    bool has_range = profile->admitted > 1;
    int width = (int)strlen("Where the time went") + 2;
    fprintf(out, "%-*s %5s %9s%s\n", width, "Where the time went", "share", has_range ? "mean" : "time",
            has_range ? "       min       max" : "");
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++) {
        if (!breakdown_shows(profile, kind))
            continue;
        fprintf(out, "  %-*s %5s %9s", width - 2, SPENT_TITLES[kind],
                format_percent(ratio_of(profile->mean[kind], profile->whole)).text,
                format_seconds(profile->mean[kind]).text);
        if (has_range) {
            const struct rank_times *least = breakdown_extreme(profile, kind, false),
                                    *most = breakdown_extreme(profile, kind, true);
            fprintf(out, " %9s %9s", format_seconds(least->spent[kind]).text, format_seconds(most->spent[kind]).text);
            if (breakdown_stands_out(profile, most, kind))
                fprintf(out, " on %s",
                        plain_text(&profile->analysis->lasting, rank_label(profile->analysis, most->first_admitted)));
        }
        fputc('\n', out);
    }
    if (profile->has_efficiency)
        fprintf(out, "Parallel efficiency %s = load balance %s x communication efficiency %s\n",
                format_percent(profile->efficiency.parallel).text,
                format_percent(profile->efficiency.load_balance).text,
                format_percent(profile->efficiency.communication).text);
    if (breakdown_remarks(profile)[0] != '\0')
        fprintf(out, "%s\n", breakdown_remarks(profile));
}

json_t *breakdown_json(const struct time_profile *profile)
{
    const struct efficiency *of = &profile->efficiency;
    json_t *parts = json_object();
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        json_object_set_new(parts, SPENT_KEYS[kind], json_real(profile->mean[kind]));
    return json_pack("{s:f, s:f, s:b, s:o, s:o}", "seconds", profile->seconds, "tracer_seconds", profile->tracer,
                     "estimated", !profile->analysis->info->has_exact_times, "breakdown", parts, "efficiency",
                     !profile->has_efficiency ? json_null()
                                              : json_pack("{s:f, s:f, s:f}", "parallel", of->parallel, "load_balance",
                                                          of->load_balance, "communication", of->communication));
}
