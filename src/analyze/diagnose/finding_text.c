#include "analyze/diagnose/finding_text.h"

#include "analyze/times/wait_sites.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>

const char *transfers_in_words(struct arena *arena, const struct transfers *transfers, const char *kind)
{
    double reads = transfers->calls[OP_READ], writes = transfers->calls[OP_WRITE];
    const char *of_reads = FORMAT("%s %sread%s", format_count(reads).text, kind, plural(reads));
    const char *of_writes = FORMAT("%s %swrite%s", format_count(writes).text, kind, plural(writes));
    return reads == 0 ? of_writes : writes == 0 ? of_reads : FORMAT("%s and %s", of_reads, of_writes);
}

static const char *separator_before(size_t index, size_t count)
{
    return index == 0 ? "" : index + 1 == count ? " and " : ", ";
}

const char *calls_in_words(struct arena *arena, const struct finding *finding, enum io_op except)
{
    enum { NAMED_FUNCTIONS = 4 };
    const struct function_count *all = VECTOR_ITEMS(arena, &finding->functions, struct function_count);
    struct function_count shown[NAMED_FUNCTIONS + 1];
    size_t count = 0;
    for (const struct function_count *function = all; function < all + finding->functions.count; function++) {
        if (function->op == except)
            continue;
        if (count < COUNT_OF(shown))
            shown[count++] = *function;
        else
            shown[count - 1] =
                (struct function_count){"other functions", .calls = shown[count - 1].calls + function->calls};
    }
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = FORMAT("%s%s%s %sof %s", text, separator_before(i, count), format_count(shown[i].calls).text,
                      i > 0                 ? ""
                      : shown[i].calls == 1 ? "call "
                                            : "calls ",
                      shown[i].name);
    return text;
}

const char *callers_in_words(struct arena *arena, const struct finding *finding)
{
    return finding->functions.count == 1 ? finding->worst->facts->function->name
                                         : calls_in_words(arena, finding, OP_KINDS);
}

const char *files_in_words(struct arena *arena, const struct finding *finding)
{
    return FORMAT("%s%s file%s", finding->profile->files.has_overflowed ? "about " : "",
                  format_count(finding->all_files).text, plural(finding->all_files));
}

const char *ranks_in_words(struct analysis *analysis, struct rank_list ranks)
{
    enum { RUNS_SHOWN = 6 };
    struct arena *arena = &analysis->lasting;
    const struct rank_run *runs = VECTOR_ITEMS(arena, &ranks.runs, struct rank_run);
    const char *text = ranks.count == 1 ? "rank " : "ranks ";
    for (size_t i = 0; i < smaller(ranks.runs.count, RUNS_SHOWN); i++)
        text = runs[i].first == runs[i].last
                   ? FORMAT("%s%s%" PRId64, text, i > 0 ? "," : "", runs[i].first)
                   : FORMAT("%s%s%" PRId64 "-%" PRId64, text, i > 0 ? "," : "", runs[i].first, runs[i].last);
    if (ranks.runs.count > RUNS_SHOWN)
        text = FORMAT("%s,... (%s in all)", text, format_count((double)ranks.count).text);
    struct program_names programs = {0};
    for (size_t i = 0; i < ranks.runs.count; i++)
        programs_add(&programs, analysis->trace, runs[i].first, runs[i].last);
    return FORMAT("%s%s", text, programs_in_words(arena, &programs));
}

const char *cause_in_words(struct arena *arena, const struct finding *finding, size_t index)
{
    const struct stretch *stretch = &VECTOR_ITEMS(arena, &finding->stretches, struct stretch)[index];
    const char *who = finding->culprits.count > 0 && index == 0 && finding->rule == NULL
                          ? ranks_in_words(finding->profile->analysis, finding->culprits)
                          : NULL;
    if (index >= smaller(finding->stretches.count, NAMED_STRETCHES))
        return who;
    const char *what = finding->stretches.count > 1
                           ? FORMAT("%s (%s)", stretch->text, format_seconds(stretch->seconds).text)
                           : stretch->text;
    return who == NULL ? what : FORMAT("%s, %s", who, what);
}

/* A share of the run that needs an explanation if no finding gives one. */
static const double NOTABLE_SHARE = 0.1;

static const char *longest_mpi_in_words(const struct diagnosis *diagnosis)
{
    const struct time_profile *times = diagnosis->times;
    struct arena *arena = &times->analysis->lasting;
    if (times->mean[SPENT_TRANSFER] + times->mean[SPENT_WAITING] <= NOTABLE_SHARE * times->seconds)
        return "";
    struct wait_sites sites = wait_sites_gather(times, diagnosis->delays);
    const struct wait_site *site = sites.items;
    return sites.count == 0
               ? ""
               : FORMAT(" Of the MPI calls, %s at %s took longest, %s, and waited for %s of that; see 'rondo waits'.",
                        site->token->facts->function->name, site->source->text, format_seconds(site->seconds).text,
                        format_percent(ratio_of(site->waiting, site->seconds)).text);
}

static const char *longest_io_in_words(const struct io_profile *profile)
{
    struct arena *arena = &profile->analysis->lasting;
    const struct call_group *longest = NULL;
    for (size_t i = 0; i < profile->groups.count; i++)
        if (longest == NULL || profile_group(profile, i)->usage.slowest.seconds > longest->usage.slowest.seconds)
            longest = profile_group(profile, i);
    if (longest == NULL || longest->usage.slowest.seconds <= NOTABLE_SHARE * profile->seconds)
        return "";
    const struct access_pattern *access = &longest->access;
    bool waits =
        access->mpi_seconds + access->mpiio_seconds - access->seconds_beneath_mpiio > longest->usage.sums.seconds / 2;
    return FORMAT(" %s at %s took longest, %s%s.", longest->facts->function->name, longest->source->text,
                  format_seconds(longest->usage.slowest.seconds).text,
                  waits ? ", but mostly within MPI and not in the file system, as when ranks wait for each other" : "");
}

const char *no_findings_in_words(const struct diagnosis *diagnosis)
{
    struct arena *arena = &diagnosis->profile->analysis->lasting;
    return FORMAT("No findings.%s%s", longest_io_in_words(diagnosis->profile), longest_mpi_in_words(diagnosis));
}

const char *profile_in_words(const struct io_profile *profile)
{
    struct arena *arena = &profile->analysis->lasting;
    const struct usage *all = &profile->times[0];
    const struct filter *filter = profile->analysis->filter;
    const char *job = FORMAT("%s %s ran%s", format_count((double)profile->ranks).text,
                             profile->analysis->info->is_process_tree ? (profile->ranks == 1 ? "process" : "processes")
                                                                      : (profile->ranks == 1 ? "rank" : "ranks"),
                             profile->seconds > 0 ? FORMAT(" for %s", format_seconds(profile->seconds).text) : "");
    if (all->ranks == 0 && (filter->has_pattern || filter->layers != 0))
        return FORMAT("%s. No I/O call passes the filter.", job);
    if (all->ranks == 0)
        return FORMAT("%s, and made no I/O calls.", job);
    job = FORMAT("%s, read %s and wrote %s.", job, format_bytes(all->sums.bytes[OP_READ]).text,
                 format_bytes(all->sums.bytes[OP_WRITE]).text);
    return !profile->analysis->info->timed
               ? job
               : FORMAT("%s The slowest spent %s on I/O, %s of the run.", job,
                        format_seconds(all->slowest.seconds).text,
                        format_percent(fmin(1, ratio_of(all->slowest.seconds, profile->seconds))).text);
}
