/* The diagnosis rules. Each has a blame_ function, a describe_ function and a row in the table at the end. struct rule
 * in findings.h says what they must do, and docs/adding-a-rule.md has an example. */
#include "analyze/diagnose/finding_text.h"

#include <inttypes.h>

static const char CPP_EXTENSIONS[] = "cpp,cc,cxx,C,hpp,hh";

/* The cost model: the fixed cost of an operation, as the bytes that could have been transferred in that time. A plain
 * call costs least, then a file lock, a disk seek or missed read-ahead, and a sync. */
static const double CALL_COST = 16 << 10, LOCK_COST = 64 << 10, JUMP_COST = 1 << 20, SYNC_COST = 4 << 20;
/* The bytes per second that one process gets from any file system in large transfers. */
static const double MODEST_BANDWIDTH = 200e6;

/* Returns the fraction of a transfer's time that goes to a fixed cost. */
static double overhead(double cost, double size)
{
    return cost / (cost + size);
}

static bool moves_data(const struct call_group *group)
{
    return (int)group->op < DIRECTIONS;
}

static double disk_size(const struct access_pattern *access)
{
    return ratio_of(access->disk_bytes, access->disk_transfers);
}

/* Returns the fraction of a group's time that is spent in POSIX and stdio transfers. */
static double disk_share(const struct call_group *group)
{
    return fmin(1, ratio_of(group->access.disk_seconds, group->usage.sums.seconds));
}

static bool is_parallel(const struct diagnosis *diagnosis)
{
    return diagnosis->profile->ranks > 1 && !diagnosis->profile->analysis->info->is_process_tree;
}

static const char *verb_of(const struct finding *finding)
{
    return finding->worst->op == OP_READ ? "read" : "write";
}

static struct amount_text mean_size(const struct transfers *transfers)
{
    return format_bytes(ratio_of(transfers->bytes[OP_READ] + transfers->bytes[OP_WRITE],
                                 transfers->calls[OP_READ] + transfers->calls[OP_WRITE]));
}

/* Whether the finding's source file has one of the extensions, which tells its language. */
static bool is_from(const struct finding *finding, const char *extensions)
{
    const char *file = finding->worst->source->file, *dot = file == NULL ? NULL : strrchr(file, '.');
    return dot != NULL && is_among(dot + 1, extensions);
}

static bool is_fortran(const struct finding *finding)
{
    return is_from(finding, "f,F,for,f77,f90,F90,f95,F95,f03,F03,f08,F08");
}

static bool enough_calls(const struct thresholds *limits, const struct finding *finding)
{
    return fmax(finding->usage.sums.calls, finding->access.disk_transfers) >= limits->min_calls;
}

static bool enough_bytes_or_calls(const struct thresholds *limits, const struct finding *finding)
{
    return fmax(finding->access.disk_bytes, finding->access.mpiio_bytes) >= JUMP_COST ||
           finding->usage.sums.calls >= limits->min_calls;
}

/* A chunk that is not in HDF5's cache costs at least one transfer, so fewer transfers than chunks show that the cache
 * held the rest. That says nothing if MPI-IO may have joined transfers, or if the trace has no POSIX calls. */
static double blame_chunking(const struct diagnosis *diagnosis, const struct call_group *group)
{
    const struct access_pattern *access = &group->access;
    bool shows_misses = access->mpiio_bytes == 0 && diagnosis->profile->layers[LAYER_POSIX].calls > 0;
    double missed = shows_misses ? fmin(1, ratio_of(access->disk_transfers, access->chunks)) : 1;
    double ratio = ratio_of(missed * access->chunk_bytes, sums_bytes(&group->usage.sums));
    return ratio > 1 && ratio >= diagnosis->thresholds.chunking ? 1 - 1 / ratio : 0;
}

static void describe_chunking(struct arena *arena, struct finding *finding)
{
    const struct dataset *dataset = finding->worst->dataset;
    finding->summary =
        FORMAT("Selections of %s cut across the %s chunks of %s, and touch %s times their own bytes",
               dataset->selection, dataset->chunk != NULL ? dataset->chunk : "?", dataset->name,
               format_count(ratio_of(finding->access.chunk_bytes, sums_bytes(&finding->usage.sums))).text);
    finding->advice = FORMAT("Give H5Pset_chunk the shape of the selection, %s, or select whole chunks. If neither can "
                             "change, make room for all the chunks of a selection with H5Pset_chunk_cache.",
                             dataset->selection);
}

static double blame_amplification(const struct diagnosis *diagnosis, const struct call_group *group)
{
    double ratio = ratio_of(fmax(group->access.disk_bytes, group->access.mpiio_bytes), sums_bytes(&group->usage.sums));
    return ratio > 1 && ratio >= diagnosis->thresholds.amplification ? (1 - 1 / ratio) * fmax(0.5, disk_share(group))
                                                                     : 0;
}

static void describe_amplification(struct arena *arena, struct finding *finding)
{
    double asked = sums_bytes(&finding->usage.sums),
           moved = fmax(finding->access.disk_bytes, finding->access.mpiio_bytes);
    finding->summary =
        FORMAT("%s asked for %s, and the layers beneath moved %s, %s times as much", callers_in_words(arena, finding),
               format_bytes(asked).text, format_bytes(moved).text, format_count(ratio_of(moved, asked)).text);
    if (finding->worst->facts->layer == LAYER_HDF5)
        finding->advice = "Select contiguous ranges or whole chunks. Else enlarge the chunk cache "
                          "(H5Pset_chunk_cache), or shrink the sieve buffer (H5Pset_sieve_buf_size).";
    else if (finding->access.collective > finding->access.independent)
        finding->advice = "Collective buffering reads and writes the gaps between the pieces too. Make each call "
                          "cover one contiguous range over all ranks, for example by writing a whole record or time "
                          "step at once. The hint romio_cb_write=disable avoids the extra bytes, but may be slower.";
    else
        finding->advice = "Data sieving moves the gaps between the pieces too. Use the collective call, keep each "
                          "rank's data contiguous, or set the hints romio_ds_read and romio_ds_write to 'disable'.";
}

static double blame_independent(const struct diagnosis *diagnosis, const struct call_group *group)
{
    const struct access_pattern *access = &group->access;
    double size = ratio_of(access->mpiio_bytes, fmax(access->independent, access->disk_transfers));
    if (!moves_data(group) || !is_parallel(diagnosis) || access->independent <= access->collective ||
        group->usage.ranks < 2 || group->family->shared_files == 0 || size >= diagnosis->thresholds.small)
        return 0;
    return overhead(LOCK_COST, size);
}

static void describe_independent(struct arena *arena, struct finding *finding)
{
    const struct facts *facts = finding->worst->facts;
    const struct transfers *transfers = &finding->access.of_independent;
    finding->summary =
        FORMAT("%s of %s each, by %s ranks on %s", transfers_in_words(arena, transfers, "independent MPI-IO "),
               mean_size(transfers).text, format_count((double)finding->usage.ranks).text,
               finding->all_files > 1 ? "shared files" : "a shared file");
    finding->advice = facts->layer == LAYER_HDF5
                          ? "Pass a transfer list with H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE). If it has that "
                            "already, the 'cause' in 'rondo dump' says why HDF5 did not follow it."
                          : FORMAT("Use the collective form, as in %s, with a view or a selection that lets each rank "
                                   "move all its pieces in one call.",
                                   facts->layer == LAYER_PNETCDF ? FORMAT("%s_all", facts->function->name)
                                                                 : FORMAT("MPI_File_%s_all", verb_of(finding)));
}

static double blame_random(const struct diagnosis *diagnosis, const struct call_group *group)
{
    const struct family *family = group->family;
    const struct io_sums *all = &family->usage.sums;
    /* A seek before each access is part of that access, and in stdio the seek does the reading. */
    if (group->op == OP_SEEK && group->usage.sums.calls <= 2 * sums_transfers(all) &&
        sums_mean_size(all) < diagnosis->thresholds.small && family->erratic > 0 &&
        family->erratic >= diagnosis->thresholds.random * sums_transfers(all))
        return fmin(1, 2 * family->erratic / sums_transfers(all));
    double erratic = ratio_of(group->access.erratic, group->access.disk_transfers);
    if (!moves_data(group) || erratic == 0 || erratic < diagnosis->thresholds.random ||
        disk_size(&group->access) >= diagnosis->thresholds.small)
        return 0;
    /* In a random order, half of the accesses go backward. */
    return fmin(1, 2 * erratic) * overhead(JUMP_COST, disk_size(&group->access)) * disk_share(group);
}

static void describe_random(struct arena *arena, struct finding *finding)
{
    const struct access_pattern *access = &finding->access;
    finding->summary = FORMAT("%s of %s each jump about, %s of them backward",
                              transfers_in_words(arena, &access->of_disk, ""), mean_size(&access->of_disk).text,
                              format_percent(ratio_of(access->erratic, access->disk_transfers)).text);
    finding->advice = "Sort the accesses by offset and join neighbours, or move the whole range at once and "
                      "reorder it in memory.";
}

static bool enough_transfers(const struct thresholds *limits, const struct finding *finding)
{
    return finding->access.disk_transfers > 0 && finding->access.disk_transfers >= limits->min_calls;
}

/* Returns how many ranks, on average, have read each byte of a family's files. */
static double copies_read(const struct family *family)
{
    return ratio_of(family->first_reads, family->read_span);
}

/* Of the bytes that other ranks have read already, only half count, since a broadcast is not free either. */
static double blame_redundant(const struct diagnosis *diagnosis, const struct call_group *group)
{
    double again = ratio_of(group->access.reread_bytes, group->access.disk_bytes), copies = copies_read(group->family);
    double lost = again >= diagnosis->thresholds.redundant ? again : 0;
    if (is_parallel(diagnosis) && group->usage.ranks > 1 && copies >= 1.5 &&
        1 - 1 / copies >= diagnosis->thresholds.redundant)
        lost += (1 - lost) * (1 - 1 / copies) / 2;
    return group->op == OP_READ ? lost * disk_share(group) : 0;
}

static void describe_redundant(struct arena *arena, struct finding *finding)
{
    const struct access_pattern *access = &finding->access;
    double read = access->of_disk.bytes[OP_READ];
    bool is_own = 4 * access->reread_bytes >= read || copies_read(finding->worst->family) < 1.5;
    finding->summary = is_own ? FORMAT("Of %s that were read, %s had been read before by the same process",
                                       format_bytes(read).text, format_bytes(access->reread_bytes).text)
                              : FORMAT("%s were read, each byte by %s ranks", format_bytes(read).text,
                                       format_count(copies_read(finding->worst->family)).text);
    finding->advice = is_own ? "Read the data once, outside the loop, and keep it in memory."
                             : "Read the data on one rank, or one for each node, and share it with MPI_Bcast.";
}

static double blame_sync(const struct diagnosis *diagnosis, const struct call_group *group)
{
    (void)diagnosis;
    const struct access_pattern *access = &group->access;
    if (group->op == OP_WRITE)
        return ratio_of(access->synchronous, access->disk_transfers) * overhead(SYNC_COST, disk_size(access)) *
               disk_share(group);
    return ratio_of(access->repeats, group->usage.sums.calls) *
           overhead(SYNC_COST, ratio_of(access->repeatedly_synced, access->repeats));
}

static void describe_sync(struct arena *arena, struct finding *finding)
{
    const struct access_pattern *access = &finding->access;
    const char *name = finding->worst->facts->function->name;
    bool is_flag = finding->worst->op == OP_WRITE;
    finding->summary = is_flag ? FORMAT("%s writes wait for the disk, since the file was opened with O_SYNC or O_DSYNC",
                                        format_count(access->synchronous).text)
                               : FORMAT("%s, with %s written between two", calls_in_words(arena, finding, OP_WRITE),
                                        format_bytes(ratio_of(access->repeatedly_synced, access->repeats)).text);
    finding->advice = is_flag ? "Open the file without that flag, and call fsync once when it is complete."
                              : FORMAT("Move %s out of the loop, and call it once when the file or checkpoint is "
                                       "complete.",
                                       name);
}

static bool enough_syncs(const struct thresholds *limits, const struct finding *finding)
{
    return finding->access.repeats + finding->access.synchronous >= limits->min_syncs;
}

/* Large transfers are not blamed, because the C library passes them straight to the kernel. */
static double blame_stdio(const struct diagnosis *diagnosis, const struct call_group *group)
{
    double size = sums_mean_size(&group->usage.sums);
    if (!moves_data(group) || group->facts->layer != LAYER_STDIO || size >= diagnosis->thresholds.small)
        return 0;
    return size <= CALL_COST ? 0.8 : 0.25;
}

static void describe_stdio(struct arena *arena, struct finding *finding)
{
    finding->summary = FORMAT("%s go through stdio, in %s", format_bytes(sums_bytes(&finding->usage.sums)).text,
                              calls_in_words(arena, finding, OP_KINDS));
    finding->advice = "Move bulk data as binary arrays, in calls of 1 MiB or more, with POSIX, MPI-IO or HDF5. If "
                      "it must be text, put many values in each call, and see that the stream has a buffer of that "
                      "size (setvbuf).";
}

static bool enough_stdio_bytes(const struct thresholds *limits, const struct finding *finding)
{
    return sums_bytes(&finding->usage.sums) >= limits->stdio_volume;
}

/* Whether to judge the size of the transfers beneath the calls, and not that of the calls. This holds for calls that a
 * library splits up, and for collective calls, which may be small because their job is to join the pieces. */
static bool is_split_beneath(const struct io_sums *sums, const struct access_pattern *access)
{
    return access->collective > access->independent || access->disk_transfers > 2 * sums->calls;
}

static double blame_small(const struct thresholds *limits, const struct call_group *group)
{
    const struct io_sums *sums = &group->usage.sums;
    bool is_beneath = is_split_beneath(sums, &group->access);
    double size = is_beneath ? disk_size(&group->access) : sums_mean_size(sums);
    double bandwidth =
        is_beneath ? ratio_of(group->access.disk_bytes, group->access.disk_seconds) : sums_bandwidth(sums);
    double lost = fmax(overhead(CALL_COST, size), 1 - bandwidth / MODEST_BANDWIDTH);
    /* A user who raises the threshold wants to hear of every transfer below it. */
    double least = limits->small > DEFAULT_THRESHOLDS.small ? 0 : 0.5;
    if (size == 0 || size >= limits->small || lost < least)
        return 0;
    return fmax(lost, 0.5) * (group->access.collective > group->access.independent ? disk_share(group) : 1);
}

static double blame_small_reads(const struct diagnosis *diagnosis, const struct call_group *group)
{
    return group->op == OP_READ ? blame_small(&diagnosis->thresholds, group) : 0;
}

static double blame_small_writes(const struct diagnosis *diagnosis, const struct call_group *group)
{
    return group->op == OP_WRITE ? blame_small(&diagnosis->thresholds, group) : 0;
}

static const char *advise_on_small(const struct finding *finding)
{
    bool is_write = finding->worst->op == OP_WRITE;
    enum layer layer = finding->worst->facts->layer;
    if (layer_is_library(layer))
        return "Select more in each call, 1 MiB or more that is contiguous in the file. With MPI, make the transfers "
               "collective.";
    if (layer == LAYER_MPIIO)
        return "Move all of a rank's pieces in one collective call, with a file view that describes them. Check that "
               "the hints romio_cb_read and romio_cb_write are not 'disable'.";
    if (is_fortran(finding))
        return "Transfer whole arrays in one unformatted statement, best with access='stream', and do not flush after "
               "each record.";
    if (layer == LAYER_STDIO && !is_from(finding, CPP_EXTENSIONS))
        return is_write ? "Pass whole arrays to fwrite, in place of a call for each value."
                        : "Read whole arrays with fread, in place of a call for each value.";
    if (is_write && is_from(finding, CPP_EXTENSIONS))
        return "Collect the output and write it in pieces of 1 MiB or more. With streams, write '\\n' in place of "
               "std::endl or std::flush, and give a larger buffer to rdbuf()->pubsetbuf().";
    return is_write ? "Collect the records in a buffer, and write it in pieces of 1 MiB or more."
                    : "Read 1 MiB or more at a time into a buffer, and take the records from there.";
}

static void describe_small(struct arena *arena, struct finding *finding)
{
    const struct io_sums *sums = &finding->usage.sums;
    const struct access_pattern *access = &finding->access;
    bool is_beneath = is_split_beneath(sums, access);
    struct transfers own = {{sums->transfers[OP_READ], sums->transfers[OP_WRITE]},
                            {sums->bytes[OP_READ], sums->bytes[OP_WRITE]}};
    const struct transfers *transfers = is_beneath ? &access->of_disk : &own;
    finding->summary =
        FORMAT("%s of %s each, %s %s, at %s", transfers_in_words(arena, transfers, ""), mean_size(transfers).text,
               is_beneath ? "beneath" : "by", callers_in_words(arena, finding), format_rate(sums_bandwidth(sums)).text);
    finding->advice = advise_on_small(finding);
}

static double blame_misaligned(const struct diagnosis *diagnosis, const struct call_group *group)
{
    const struct access_pattern *access = &group->access;
    double share = ratio_of(access->misaligned, access->disk_transfers);
    if (!moves_data(group) || share == 0 || share < diagnosis->thresholds.misaligned ||
        group->facts->layer == LAYER_STDIO)
        return 0;
    return share * overhead(2 * access->blocks / access->misaligned, disk_size(access)) * disk_share(group);
}

static void describe_misaligned(struct arena *arena, struct finding *finding)
{
    const struct access_pattern *access = &finding->access;
    struct amount_text block = format_bytes(ratio_of(access->blocks, access->misaligned));
    finding->summary = FORMAT("%s of %s begin inside a block of %s", format_count(access->misaligned).text,
                              transfers_in_words(arena, &access->of_disk, ""), block.text);
    finding->advice = FORMAT("Pad headers and records to multiples of %s%s.", block.text,
                             finding->worst->facts->layer == LAYER_HDF5 ? ", with H5Pset_alignment" : "");
}

/* Limits the fraction `lost` to the time by which the rank with most bytes exceeds the mean rank. Nothing can be saved
 * if the other ranks are as busy with other files, and nothing is known if the calls of some ranks are missing. */
static double blame_rank(const struct io_profile *profile, const struct usage *usage, double lost)
{
    double mean = ratio_of(profile->times[0].rank_seconds, (double)profile->ranks);
    double excess = profile->rank_seconds[usage->largest.rank] - mean;
    return profile->lacks_ranks ? 0 : fmax(0, fmin(lost, ratio_of(excess, usage->largest.seconds)));
}

static bool has_single_writer(const struct thresholds *limits, const struct call_group *group)
{
    const struct usage *writes = &group->family->directions[OP_WRITE];
    return group->op == OP_WRITE && writes->largest.bytes >= limits->single_writer * sums_bytes(&writes->sums);
}

static double blame_single_writer(const struct diagnosis *diagnosis, const struct call_group *group)
{
    const struct usage *writes = &group->family->directions[OP_WRITE];
    if (!is_parallel(diagnosis) || !has_single_writer(&diagnosis->thresholds, group) ||
        group->usage.largest.rank != writes->largest.rank)
        return 0;
    return blame_rank(diagnosis->profile, writes, 1 - 1 / (double)diagnosis->profile->ranks);
}

/* A job may well leave its I/O to a few ranks, so only the ranks that use the files are compared. One rank that reads
 * for all is not blamed either: that is the fix for redundant reads. */
static double blame_imbalance(const struct diagnosis *diagnosis, const struct call_group *group)
{
    if (!is_parallel(diagnosis) || !moves_data(group) || has_single_writer(&diagnosis->thresholds, group))
        return 0;
    const struct usage *usage = &group->family->directions[group->op];
    double ranks = (double)usage->ranks;
    double by_bytes = 1 - ratio_of(sums_bytes(&usage->sums) / ranks, usage->largest.bytes);
    double by_time = 1 - ratio_of(usage->rank_seconds / ranks, usage->largest.seconds);
    if (usage->largest.bytes == 0 || group->usage.largest.rank != usage->largest.rank ||
        fmin(by_bytes, by_time) <= diagnosis->thresholds.imbalance)
        return 0;
    return blame_rank(diagnosis->profile, usage, fmin(by_bytes, by_time));
}

static void describe_busiest_rank(struct arena *arena, struct finding *finding, const char *remedy)
{
    const struct usage *usage = &finding->worst->family->directions[finding->worst->op];
    finding->summary = FORMAT("Rank %" PRId64 " of %s %ss %s of the %s, in %s", usage->largest.rank,
                              format_count((double)finding->profile->ranks).text, verb_of(finding),
                              format_percent(ratio_of(usage->largest.bytes, sums_bytes(&usage->sums))).text,
                              format_bytes(sums_bytes(&usage->sums)).text, format_seconds(usage->largest.seconds).text);
    finding->advice =
        FORMAT("%s, at its own offset, with MPI_File_%s_at_all or parallel HDF5.", remedy, verb_of(finding));
}

static void describe_single_writer(struct arena *arena, struct finding *finding)
{
    describe_busiest_rank(arena, finding, "Do not gather the data: have each rank write its part");
}

static void describe_imbalance(struct arena *arena, struct finding *finding)
{
    describe_busiest_rank(arena, finding, "Give each rank an equal part of the bytes");
}

static double blame_seeks(const struct diagnosis *diagnosis, const struct call_group *group)
{
    (void)diagnosis;
    return group->op == OP_SEEK;
}

static void describe_seeks(struct arena *arena, struct finding *finding)
{
    finding->summary = FORMAT("%s, for %s reads and writes", calls_in_words(arena, finding, OP_KINDS),
                              format_count(sums_transfers(&finding->on_files)).text);
    finding->advice = is_fortran(finding) ? "Take the records in order, or many at once, without rec= or pos=."
                                          : "Keep the position in a variable and seek only when it changes, or use "
                                            "pread and pwrite, which take the offset.";
}

/* Returns the fraction of a group's time that is metadata overhead. Opening, closing or removing a large file takes
 * time because of its data, which is not overhead. Nor is the time that a collective call waits for other ranks, so an
 * MPI-IO call counts for at most three times what it spends in the file system. Locks have a rule of their own. */
static double metadata_share(const struct call_group *group)
{
    const struct io_sums *all = &group->family->usage.sums;
    if (group->op != OP_META || has_role(group->facts->function, "lock"))
        return 0;
    double waiting =
        group->access.mpi_seconds + fmax(0, group->access.mpiio_seconds - 3 * group->access.seconds_beneath_mpiio);
    return overhead(JUMP_COST, ratio_of(sums_bytes(all), all->calls - sums_transfers(all))) *
           fmax(0, 1 - ratio_of(waiting, group->usage.sums.seconds));
}

static double blame_file_per_process(const struct diagnosis *diagnosis, const struct call_group *group)
{
    const struct family *family = group->family;
    double ranks = (double)family->usage.ranks;
    if (!is_parallel(diagnosis) || ranks < 2 || 10 * family->shared_files > family->files ||
        family->opens > 2 * family->files || sums_transfers(&family->usage.sums) < family->files ||
        (ranks < diagnosis->thresholds.many_ranks && family->files < diagnosis->thresholds.many_files))
        return 0;
    return has_role(group->facts->function, "open,close") ? metadata_share(group) * (1 - 1 / ranks) : 0;
}

static void describe_file_per_process(struct arena *arena, struct finding *finding)
{
    finding->summary = FORMAT("%s ranks open and close %s of their own, with %s in each",
                              format_count((double)finding->usage.ranks).text, files_in_words(arena, finding),
                              format_bytes(ratio_of(sums_bytes(&finding->on_files), finding->all_files)).text);
    finding->advice = "Have the ranks share one file, or one for each node, through MPI-IO or parallel HDF5.";
}

static double blame_metadata(const struct diagnosis *diagnosis, const struct call_group *group)
{
    (void)diagnosis;
    return metadata_share(group) * (1 - ratio_of((double)group->usage.ranks, group->usage.sums.calls));
}

static const char *advise_on_metadata(const struct finding *finding)
{
    const rondo_function *function = finding->worst->facts->function;
    if (layer_is_library(finding->worst->facts->layer))
        return "Keep files and datasets open, and use fewer and larger ones. With MPI and HDF5, call "
               "H5Pset_all_coll_metadata_ops and H5Pset_coll_metadata_write.";
    if (has_role(function, "stat,list"))
        return "Ask once and remember the answer. If all ranks need it, ask on one and use MPI_Bcast.";
    const struct family *family = finding->worst->family;
    double sharers = family->shared_files > 0 ? (double)family->usage.ranks : 1;
    return has_role(function, "open,close") && family->opens > 3 * family->files * sharers
               ? "Open the file once, outside the loop, and keep it open."
               : "Keep the records in a few large files, in place of many small ones.";
}

static void describe_metadata(struct arena *arena, struct finding *finding)
{
    finding->summary = FORMAT("%s metadata calls on %s: %s", format_count(finding->usage.sums.calls).text,
                              files_in_words(arena, finding), calls_in_words(arena, finding, OP_KINDS));
    finding->advice = advise_on_metadata(finding);
}

/* The order is from the most specific rule to the most general. Where two rules blame the same calls, the finding of
 * the earlier one is reported as the cause of the other. */
const struct rule RULES[] = {
    {"hdf5-chunking", blame_chunking, describe_chunking, .is_enough = NULL},
    {"amplification", blame_amplification, describe_amplification, .is_enough = enough_bytes_or_calls},
    {"independent-mpiio", blame_independent, describe_independent, .is_enough = enough_calls, .spares_bursts = true},
    {"random-access", blame_random, describe_random, .is_enough = enough_transfers, .spares_bursts = true,
     .seeks_are_secondary = true},
    {"redundant-reads", blame_redundant, describe_redundant, .is_enough = enough_bytes_or_calls},
    {"excess-sync", blame_sync, describe_sync, .is_enough = enough_syncs},
    {"stdio-bulk", blame_stdio, describe_stdio, .is_enough = enough_stdio_bytes, .spares_bursts = true},
    {"small-reads", blame_small_reads, describe_small, .is_enough = enough_calls, .spares_bursts = true},
    {"small-writes", blame_small_writes, describe_small, .is_enough = enough_calls, .spares_bursts = true},
    {"misaligned", blame_misaligned, describe_misaligned, .is_enough = enough_calls},
    {"single-writer", blame_single_writer, describe_single_writer, .blames_one_rank = true},
    {"rank-imbalance", blame_imbalance, describe_imbalance, .blames_one_rank = true},
    {"excess-seeks", blame_seeks, describe_seeks, .is_enough = enough_calls},
    {"file-per-process", blame_file_per_process, describe_file_per_process, .is_enough = NULL},
    {"metadata-heavy", blame_metadata, describe_metadata, .is_enough = enough_calls},
    {0},
};
