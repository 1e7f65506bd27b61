/* The diagnosis rules. Each has a blame_ function, a describe_ function and a row in the table at the end. struct rule
 * in findings.h says what they must do, and docs/adding-a-rule.md has an example. */
#include "analyze/diagnose/finding_text.h"

#include <inttypes.h>

static const char CPP_EXTENSIONS[] = "cpp,cc,cxx,C,hpp,hh";

/* What a call costs by being made, as the bytes that could have moved in that time. A seek on a disk, or a missed
 * read-ahead, costs more, and a sync more still. */
static const double CALL_COST = 16 << 10, LOCK_COST = 64 << 10, JUMP_COST = 1 << 20, SYNC_COST = 4 << 20;
/* What one process gets from any file system in large transfers. */
static const double MODEST_BANDWIDTH = 200e6;

static double overhead(double cost, double size)
{
    return cost / (cost + size);
}

static bool moves_data(const struct cell *cell)
{
    return (int)cell->deed < DIRECTIONS;
}

static double disk_size(const struct signs *signs)
{
    return ratio_of(signs->disk_bytes, signs->disk_transfers);
}

static double disk_share(const struct cell *cell)
{
    return fmin(1, ratio_of(cell->signs.disk_seconds, cell->usage.load.seconds));
}

static bool is_parallel(const struct diagnosis *diagnosis)
{
    return diagnosis->census->ranks > 1 && !diagnosis->census->analysis->info->is_process_tree;
}

static const char *verb_of(const struct finding *finding)
{
    return finding->chief->deed == DEED_READ ? "read" : "write";
}

static struct words mean_size(const struct transfers *transfers)
{
    return in_bytes(ratio_of(transfers->bytes[DEED_READ] + transfers->bytes[DEED_WRITE],
                             transfers->calls[DEED_READ] + transfers->calls[DEED_WRITE]));
}

/* Whether the finding's source file has one of the extensions, which tells its language. */
static bool is_from(const struct finding *finding, const char *extensions)
{
    const char *file = finding->chief->source->file, *dot = file == NULL ? NULL : strrchr(file, '.');
    return dot != NULL && is_among(dot + 1, extensions);
}

static bool is_fortran(const struct finding *finding)
{
    return is_from(finding, "f,F,for,f77,f90,F90,f95,F95,f03,F03,f08,F08");
}

static bool enough_calls(const struct thresholds *limits, const struct finding *finding)
{
    return fmax(finding->usage.load.calls, finding->signs.disk_transfers) >= limits->min_calls;
}

static bool enough_bytes_or_calls(const struct thresholds *limits, const struct finding *finding)
{
    return fmax(finding->signs.disk_bytes, finding->signs.mpiio_bytes) >= JUMP_COST ||
           finding->usage.load.calls >= limits->min_calls;
}

static double blame_chunking(const struct diagnosis *diagnosis, const struct cell *cell)
{
    double ratio = ratio_of(cell->signs.chunk_bytes, load_bytes(&cell->usage.load));
    return ratio > 1 && ratio >= diagnosis->thresholds.chunking ? 1 - 1 / ratio : 0;
}

static void describe_chunking(struct arena *arena, struct finding *finding)
{
    const struct dataset *dataset = finding->chief->dataset;
    finding->summary = FORMAT("Selections of %s cut across the %s chunks of %s, and touch %s times their own bytes",
                              dataset->selection, dataset->chunk != NULL ? dataset->chunk : "?", dataset->name,
                              in_full(ratio_of(finding->signs.chunk_bytes, load_bytes(&finding->usage.load))).text);
    finding->advice = FORMAT("Give H5Pset_chunk the shape of the selection, %s, or select whole chunks. If neither can "
                             "change, make room for all the chunks of a selection with H5Pset_chunk_cache.",
                             dataset->selection);
}

static double blame_amplification(const struct diagnosis *diagnosis, const struct cell *cell)
{
    double ratio = ratio_of(fmax(cell->signs.disk_bytes, cell->signs.mpiio_bytes), load_bytes(&cell->usage.load));
    return ratio > 1 && ratio >= diagnosis->thresholds.amplification ? (1 - 1 / ratio) * fmax(0.5, disk_share(cell))
                                                                     : 0;
}

static void describe_amplification(struct arena *arena, struct finding *finding)
{
    double asked = load_bytes(&finding->usage.load),
           moved = fmax(finding->signs.disk_bytes, finding->signs.mpiio_bytes);
    finding->summary =
        FORMAT("%s asked for %s, and the layers beneath moved %s, %s times as much", callers_in_words(arena, finding),
               in_bytes(asked).text, in_bytes(moved).text, in_full(ratio_of(moved, asked)).text);
    finding->advice = finding->chief->facts->layer == LAYER_HDF5
                          ? "Select contiguous ranges or whole chunks. Else enlarge the chunk cache "
                            "(H5Pset_chunk_cache), or shrink the sieve buffer (H5Pset_sieve_buf_size)."
                          : "Data sieving moves the gaps between the pieces too. Use the collective call, keep each "
                            "rank's data contiguous, or set the hints romio_ds_read and romio_ds_write to 'disable'.";
}

static double blame_independent(const struct diagnosis *diagnosis, const struct cell *cell)
{
    const struct signs *signs = &cell->signs;
    double size = ratio_of(signs->mpiio_bytes, fmax(signs->independent, signs->disk_transfers));
    if (!moves_data(cell) || !is_parallel(diagnosis) || signs->independent <= signs->collective ||
        cell->usage.ranks < 2 || cell->family->shared_files == 0 || size >= diagnosis->thresholds.small)
        return 0;
    return overhead(LOCK_COST, size);
}

static void describe_independent(struct arena *arena, struct finding *finding)
{
    const struct facts *facts = finding->chief->facts;
    const struct transfers *transfers = &finding->signs.of_independent;
    finding->summary =
        FORMAT("%s of %s each, by %s ranks on %s", transfers_in_words(arena, transfers, "independent MPI-IO "),
               mean_size(transfers).text, in_full((double)finding->usage.ranks).text,
               finding->all_files > 1 ? "shared files" : "a shared file");
    finding->advice = facts->layer == LAYER_HDF5
                          ? "Pass a transfer list with H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE). If it has that "
                            "already, the 'cause' in 'rondo dump' says why HDF5 did not follow it."
                          : FORMAT("Use the collective form, as in %s, with a view or a selection that lets each rank "
                                   "move all its pieces in one call.",
                                   facts->layer == LAYER_PNETCDF ? FORMAT("%s_all", facts->function->name)
                                                                 : FORMAT("MPI_File_%s_all", verb_of(finding)));
}

static double blame_random(const struct diagnosis *diagnosis, const struct cell *cell)
{
    const struct family *family = cell->family;
    const struct load *all = &family->usage.load;
    /* A seek before each access is part of it, and with stdio it does the reading. */
    if (cell->deed == DEED_SEEK && cell->usage.load.calls <= 2 * load_transfers(all) &&
        load_size(all) < diagnosis->thresholds.small && family->erratic > 0 &&
        family->erratic >= diagnosis->thresholds.random * load_transfers(all))
        return fmin(1, 2 * family->erratic / load_transfers(all));
    double erratic = ratio_of(cell->signs.erratic, cell->signs.disk_transfers);
    if (!moves_data(cell) || erratic == 0 || erratic < diagnosis->thresholds.random ||
        disk_size(&cell->signs) >= diagnosis->thresholds.small)
        return 0;
    /* In a random order, half of the accesses go backward. */
    return fmin(1, 2 * erratic) * overhead(JUMP_COST, disk_size(&cell->signs)) * disk_share(cell);
}

static void describe_random(struct arena *arena, struct finding *finding)
{
    const struct signs *signs = &finding->signs;
    finding->summary =
        FORMAT("%s of %s each jump about, %s of them backward", transfers_in_words(arena, &signs->of_disk, ""),
               mean_size(&signs->of_disk).text, in_percent(ratio_of(signs->erratic, signs->disk_transfers)).text);
    finding->advice = "Sort the accesses by offset and join neighbours, or move the whole range at once and "
                      "reorder it in memory.";
}

static bool enough_transfers(const struct thresholds *limits, const struct finding *finding)
{
    return finding->signs.disk_transfers > 0 && finding->signs.disk_transfers >= limits->min_calls;
}

/* Returns how many ranks, on average, have read each byte of a family's files. */
static double copies_read(const struct family *family)
{
    return ratio_of(family->first_reads, family->read_span);
}

/* Of the bytes that other ranks have read already, only half count, since a broadcast is not free either. */
static double blame_redundant(const struct diagnosis *diagnosis, const struct cell *cell)
{
    double again = ratio_of(cell->signs.reread_bytes, cell->signs.disk_bytes), copies = copies_read(cell->family);
    double lost = again >= diagnosis->thresholds.redundant ? again : 0;
    if (is_parallel(diagnosis) && cell->usage.ranks > 1 && copies >= 1.5 &&
        1 - 1 / copies >= diagnosis->thresholds.redundant)
        lost += (1 - lost) * (1 - 1 / copies) / 2;
    return cell->deed == DEED_READ ? lost * disk_share(cell) : 0;
}

static void describe_redundant(struct arena *arena, struct finding *finding)
{
    const struct signs *signs = &finding->signs;
    double read = signs->of_disk.bytes[DEED_READ];
    bool is_own = 4 * signs->reread_bytes >= read || copies_read(finding->chief->family) < 1.5;
    finding->summary = is_own ? FORMAT("Of %s that were read, %s had been read before by the same process",
                                       in_bytes(read).text, in_bytes(signs->reread_bytes).text)
                              : FORMAT("%s were read, each byte by %s ranks", in_bytes(read).text,
                                       in_full(copies_read(finding->chief->family)).text);
    finding->advice = is_own ? "Read the data once, outside the loop, and keep it in memory."
                             : "Read the data on one rank, or one for each node, and share it with MPI_Bcast.";
}

static double blame_sync(const struct diagnosis *diagnosis, const struct cell *cell)
{
    (void)diagnosis;
    const struct signs *signs = &cell->signs;
    if (cell->deed == DEED_WRITE)
        return ratio_of(signs->synchronous, signs->disk_transfers) * overhead(SYNC_COST, disk_size(signs)) *
               disk_share(cell);
    return ratio_of(signs->repeats, cell->usage.load.calls) *
           overhead(SYNC_COST, ratio_of(signs->repeatedly_synced, signs->repeats));
}

static void describe_sync(struct arena *arena, struct finding *finding)
{
    const struct signs *signs = &finding->signs;
    const char *name = finding->chief->facts->function->name;
    bool is_flag = finding->chief->deed == DEED_WRITE;
    finding->summary = is_flag ? FORMAT("%s writes wait for the disk, since the file was opened with O_SYNC or O_DSYNC",
                                        in_full(signs->synchronous).text)
                               : FORMAT("%s, with %s written between two", calls_in_words(arena, finding, DEED_WRITE),
                                        in_bytes(ratio_of(signs->repeatedly_synced, signs->repeats)).text);
    finding->advice = is_flag ? "Open the file without that flag, and call fsync once when it is complete."
                              : FORMAT("Move %s out of the loop, and call it once when the file or checkpoint is "
                                       "complete.",
                                       name);
}

static bool enough_syncs(const struct thresholds *limits, const struct finding *finding)
{
    return finding->signs.repeats + finding->signs.synchronous >= limits->min_syncs;
}

/* Large transfers are not blamed, because the C library passes them straight to the kernel. */
static double blame_stdio(const struct diagnosis *diagnosis, const struct cell *cell)
{
    double size = load_size(&cell->usage.load);
    if (!moves_data(cell) || cell->facts->layer != LAYER_STDIO || size >= diagnosis->thresholds.small)
        return 0;
    return size <= CALL_COST ? 0.8 : 0.25;
}

static void describe_stdio(struct arena *arena, struct finding *finding)
{
    finding->summary = FORMAT("%s go through stdio, in %s", in_bytes(load_bytes(&finding->usage.load)).text,
                              calls_in_words(arena, finding, DEEDS));
    finding->advice = "Move bulk data as binary arrays, in calls of 1 MiB or more, with POSIX, MPI-IO or HDF5. If "
                      "it must be text, put many values in each call, and see that the stream has a buffer of that "
                      "size (setvbuf).";
}

static bool enough_stdio_bytes(const struct thresholds *limits, const struct finding *finding)
{
    return load_bytes(&finding->usage.load) >= limits->stdio_volume;
}

/* Whether to judge the size of the transfers beneath the calls, and not that of the calls. This holds for calls that a
 * library splits up, and for collective calls, which may be small because their job is to join the pieces. */
static bool is_split_beneath(const struct load *load, const struct signs *signs)
{
    return signs->collective > signs->independent || signs->disk_transfers > 2 * load->calls;
}

static double blame_small(const struct thresholds *limits, const struct cell *cell)
{
    const struct load *load = &cell->usage.load;
    bool is_beneath = is_split_beneath(load, &cell->signs);
    double size = is_beneath ? disk_size(&cell->signs) : load_size(load);
    double bandwidth = is_beneath ? ratio_of(cell->signs.disk_bytes, cell->signs.disk_seconds) : load_bandwidth(load);
    double lost = fmax(overhead(CALL_COST, size), 1 - bandwidth / MODEST_BANDWIDTH);
    /* A user who raises the threshold wants to hear of every transfer below it. */
    double least = limits->small > DEFAULT_THRESHOLDS.small ? 0 : 0.5;
    if (size == 0 || size >= limits->small || lost < least)
        return 0;
    return fmax(lost, 0.5) * (cell->signs.collective > cell->signs.independent ? disk_share(cell) : 1);
}

static double blame_small_reads(const struct diagnosis *diagnosis, const struct cell *cell)
{
    return cell->deed == DEED_READ ? blame_small(&diagnosis->thresholds, cell) : 0;
}

static double blame_small_writes(const struct diagnosis *diagnosis, const struct cell *cell)
{
    return cell->deed == DEED_WRITE ? blame_small(&diagnosis->thresholds, cell) : 0;
}

static const char *advise_on_small(const struct finding *finding)
{
    bool is_write = finding->chief->deed == DEED_WRITE;
    enum layer layer = finding->chief->facts->layer;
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
    const struct load *load = &finding->usage.load;
    const struct signs *signs = &finding->signs;
    bool is_beneath = is_split_beneath(load, signs);
    struct transfers own = {{load->transfers[DEED_READ], load->transfers[DEED_WRITE]},
                            {load->bytes[DEED_READ], load->bytes[DEED_WRITE]}};
    const struct transfers *transfers = is_beneath ? &signs->of_disk : &own;
    finding->summary =
        FORMAT("%s of %s each, %s %s, at %s", transfers_in_words(arena, transfers, ""), mean_size(transfers).text,
               is_beneath ? "beneath" : "by", callers_in_words(arena, finding), in_rate(load_bandwidth(load)).text);
    finding->advice = advise_on_small(finding);
}

static double blame_misaligned(const struct diagnosis *diagnosis, const struct cell *cell)
{
    const struct signs *signs = &cell->signs;
    double share = ratio_of(signs->misaligned, signs->disk_transfers);
    if (!moves_data(cell) || share == 0 || share < diagnosis->thresholds.misaligned ||
        cell->facts->layer == LAYER_STDIO)
        return 0;
    return share * overhead(2 * signs->blocks / signs->misaligned, disk_size(signs)) * disk_share(cell);
}

static void describe_misaligned(struct arena *arena, struct finding *finding)
{
    const struct signs *signs = &finding->signs;
    struct words block = in_bytes(ratio_of(signs->blocks, signs->misaligned));
    finding->summary = FORMAT("%s of %s begin inside a block of %s", in_full(signs->misaligned).text,
                              transfers_in_words(arena, &signs->of_disk, ""), block.text);
    finding->advice = FORMAT("Pad headers and records to multiples of %s%s.", block.text,
                             finding->chief->facts->layer == LAYER_HDF5 ? ", with H5Pset_alignment" : "");
}

/* Limits the fraction `lost` to the time by which the rank with most bytes exceeds the mean rank. Nothing can be saved
 * if the other ranks are as busy with other files, and nothing is known if the calls of some ranks are missing. */
static double blame_rank(const struct census *census, const struct usage *usage, double lost)
{
    double mean = ratio_of(census->times[0].rank_seconds, (double)census->ranks);
    double excess = census->rank_seconds[usage->largest.rank] - mean;
    return census->lacks_ranks ? 0 : fmax(0, fmin(lost, ratio_of(excess, usage->largest.seconds)));
}

static bool has_single_writer(const struct thresholds *limits, const struct cell *cell)
{
    const struct usage *writes = &cell->family->directions[DEED_WRITE];
    return cell->deed == DEED_WRITE && writes->largest.bytes >= limits->single_writer * load_bytes(&writes->load);
}

static double blame_single_writer(const struct diagnosis *diagnosis, const struct cell *cell)
{
    const struct usage *writes = &cell->family->directions[DEED_WRITE];
    if (!is_parallel(diagnosis) || !has_single_writer(&diagnosis->thresholds, cell) ||
        cell->usage.largest.rank != writes->largest.rank)
        return 0;
    return blame_rank(diagnosis->census, writes, 1 - 1 / (double)diagnosis->census->ranks);
}

/* A job may well leave its I/O to a few ranks, so only the ranks that use the files are compared. One rank that reads
 * for all is not blamed either: that is the fix for redundant reads. */
static double blame_imbalance(const struct diagnosis *diagnosis, const struct cell *cell)
{
    if (!is_parallel(diagnosis) || !moves_data(cell) || has_single_writer(&diagnosis->thresholds, cell))
        return 0;
    const struct usage *usage = &cell->family->directions[cell->deed];
    double ranks = (double)usage->ranks;
    double in_bytes = 1 - ratio_of(load_bytes(&usage->load) / ranks, usage->largest.bytes);
    double in_time = 1 - ratio_of(usage->rank_seconds / ranks, usage->largest.seconds);
    if (usage->largest.bytes == 0 || cell->usage.largest.rank != usage->largest.rank ||
        fmin(in_bytes, in_time) <= diagnosis->thresholds.imbalance)
        return 0;
    return blame_rank(diagnosis->census, usage, fmin(in_bytes, in_time));
}

static void describe_busiest_rank(struct arena *arena, struct finding *finding, const char *remedy)
{
    const struct usage *usage = &finding->chief->family->directions[finding->chief->deed];
    finding->summary = FORMAT("Rank %" PRId64 " of %s %ss %s of the %s, in %s", usage->largest.rank,
                              in_full((double)finding->census->ranks).text, verb_of(finding),
                              in_percent(ratio_of(usage->largest.bytes, load_bytes(&usage->load))).text,
                              in_bytes(load_bytes(&usage->load)).text, in_seconds(usage->largest.seconds).text);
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

static double blame_seeks(const struct diagnosis *diagnosis, const struct cell *cell)
{
    (void)diagnosis;
    return cell->deed == DEED_SEEK;
}

static void describe_seeks(struct arena *arena, struct finding *finding)
{
    finding->summary = FORMAT("%s, for %s reads and writes", calls_in_words(arena, finding, DEEDS),
                              in_full(load_transfers(&finding->on_files)).text);
    finding->advice = is_fortran(finding) ? "Take the records in order, or many at once, without rec= or pos=."
                                          : "Keep the position in a variable and seek only when it changes, or use "
                                            "pread and pwrite, which take the offset.";
}

/* Returns the fraction of a group's time that is metadata overhead. Opening, closing or removing a large file takes
 * time because of its data, which is not overhead. Nor is the time that a collective call waits for other ranks, so an
 * MPI-IO call counts for at most three times what it spends in the file system. */
static double metadata_share(const struct cell *cell)
{
    const struct load *all = &cell->family->usage.load;
    if (cell->deed != DEED_META)
        return 0;
    double waiting =
        cell->signs.mpi_seconds + fmax(0, cell->signs.mpiio_seconds - 3 * cell->signs.seconds_beneath_mpiio);
    return overhead(JUMP_COST, ratio_of(load_bytes(all), all->calls - load_transfers(all))) *
           fmax(0, 1 - ratio_of(waiting, cell->usage.load.seconds));
}

static double blame_file_per_process(const struct diagnosis *diagnosis, const struct cell *cell)
{
    const struct family *family = cell->family;
    double ranks = (double)family->usage.ranks;
    if (!is_parallel(diagnosis) || ranks < 2 || 10 * family->shared_files > family->files ||
        family->opens > 2 * family->files || load_transfers(&family->usage.load) < family->files ||
        (ranks < diagnosis->thresholds.many_ranks && family->files < diagnosis->thresholds.many_files))
        return 0;
    return has_role(cell->facts->function, "open,close") ? metadata_share(cell) * (1 - 1 / ranks) : 0;
}

static void describe_file_per_process(struct arena *arena, struct finding *finding)
{
    finding->summary = FORMAT("%s ranks open and close %s of their own, with %s in each",
                              in_full((double)finding->usage.ranks).text, files_in_words(arena, finding),
                              in_bytes(ratio_of(load_bytes(&finding->on_files), finding->all_files)).text);
    finding->advice = "Have the ranks share one file, or one for each node, through MPI-IO or parallel HDF5.";
}

static double blame_metadata(const struct diagnosis *diagnosis, const struct cell *cell)
{
    (void)diagnosis;
    return metadata_share(cell) * (1 - ratio_of((double)cell->usage.ranks, cell->usage.load.calls));
}

static const char *advise_on_metadata(const struct finding *finding)
{
    const rondo_function *function = finding->chief->facts->function;
    if (layer_is_library(finding->chief->facts->layer))
        return "Keep files and datasets open, and use fewer and larger ones. With MPI and HDF5, call "
               "H5Pset_all_coll_metadata_ops and H5Pset_coll_metadata_write.";
    if (has_role(function, "stat,list"))
        return "Ask once and remember the answer. If all ranks need it, ask on one and use MPI_Bcast.";
    const struct family *family = finding->chief->family;
    double sharers = family->shared_files > 0 ? (double)family->usage.ranks : 1;
    return has_role(function, "open,close") && family->opens > 3 * family->files * sharers
               ? "Open the file once, outside the loop, and keep it open."
               : "Keep the records in a few large files, in place of many small ones.";
}

static void describe_metadata(struct arena *arena, struct finding *finding)
{
    finding->summary = FORMAT("%s metadata calls on %s: %s", in_full(finding->usage.load.calls).text,
                              files_in_words(arena, finding), calls_in_words(arena, finding, DEEDS));
    finding->advice = advise_on_metadata(finding);
}

/* The order is from the most specific rule to the most general. Where two rules blame the same calls, the finding of
 * the earlier one is reported as the cause of the other. */
const struct symptom SYMPTOMS[] = {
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
