#include "analyze/diagnose/finding_text.h"

#include <inttypes.h>

const char *transfers_in_words(struct arena *arena, const struct transfers *transfers, const char *kind)
{
    double reads = transfers->calls[DEED_READ], writes = transfers->calls[DEED_WRITE];
    const char *of_reads = FORMAT("%s %sread%s", in_full(reads).text, kind, plural(reads));
    const char *of_writes = FORMAT("%s %swrite%s", in_full(writes).text, kind, plural(writes));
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
        text = FORMAT("%s%s%s %sof %s", text, separator_before(i, count), in_full(shown[i].calls).text,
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
    return FORMAT("%s%s file%s", finding->census->files.has_overflowed ? "about " : "",
                  in_full(finding->all_files).text, plural(finding->all_files));
}

const char *ranks_in_words(struct arena *arena, const struct finding *finding)
{
    enum { RUNS_SHOWN = 6 };
    const struct rank_run *runs = VECTOR_ITEMS(arena, &finding->ranks, struct rank_run);
    const char *text = finding->usage.ranks == 1 ? "rank " : "ranks ";
    for (size_t i = 0; i < smaller(finding->ranks.count, RUNS_SHOWN); i++)
        text = runs[i].first == runs[i].last
                   ? FORMAT("%s%s%" PRId64, text, i > 0 ? "," : "", runs[i].first)
                   : FORMAT("%s%s%" PRId64 "-%" PRId64, text, i > 0 ? "," : "", runs[i].first, runs[i].last);
    return finding->ranks.count > RUNS_SHOWN
               ? FORMAT("%s,... (%s in all)", text, in_full((double)finding->usage.ranks).text)
               : text;
}

const char *no_findings_in_words(const struct census *census)
{
    static const double NOTABLE_SHARE = 0.1;
    struct arena *arena = &census->analysis->lasting;
    const struct call_group *longest = NULL;
    for (size_t i = 0; i < census->groups.count; i++)
        if (longest == NULL || profile_group(census, i)->usage.slowest.seconds > longest->usage.slowest.seconds)
            longest = profile_group(census, i);
    if (longest == NULL || longest->usage.slowest.seconds <= NOTABLE_SHARE * census->seconds)
        return "No findings.";
    const struct access_pattern *access = &longest->access;
    bool waits =
        access->mpi_seconds + access->mpiio_seconds - access->seconds_beneath_mpiio > longest->usage.load.seconds / 2;
    return FORMAT("No findings. %s at %s took longest, %s%s.", longest->facts->function->name, longest->source->text,
                  in_seconds(longest->usage.slowest.seconds).text,
                  waits ? ", but mostly within MPI and not in the file system, as when ranks wait for each other" : "");
}

const char *profile_in_words(const struct census *census)
{
    struct arena *arena = &census->analysis->lasting;
    const struct usage *all = &census->times[0];
    const struct filter *filter = census->analysis->filter;
    const char *job = FORMAT("%s %s ran%s", in_full((double)census->ranks).text,
                             census->analysis->info->is_process_tree ? (census->ranks == 1 ? "process" : "processes")
                                                                     : (census->ranks == 1 ? "rank" : "ranks"),
                             census->seconds > 0 ? FORMAT(" for %s", in_seconds(census->seconds).text) : "");
    if (all->ranks == 0 && (filter->has_pattern || filter->layers != 0))
        return FORMAT("%s. No I/O call passes the filter.", job);
    if (all->ranks == 0)
        return FORMAT("%s, and made no I/O calls.", job);
    job = FORMAT("%s, read %s and wrote %s.", job, in_bytes(all->load.bytes[DEED_READ]).text,
                 in_bytes(all->load.bytes[DEED_WRITE]).text);
    return !census->analysis->info->timed
               ? job
               : FORMAT("%s The slowest spent %s on I/O, %s of the run.", job, in_seconds(all->slowest.seconds).text,
                        in_percent(fmin(1, ratio_of(all->slowest.seconds, census->seconds))).text);
}
