/* Says what a finding is, and what to do about it. */
#include "analyze/diagnose/findings.h"

#include <inttypes.h>

#define SAY(...) analysis_print(arena, __VA_ARGS__)

static const char *verb_of(const struct finding *finding)
{
    return finding->chief->deed == DEED_READ ? "read" : "write";
}

static double sum_of(const double amounts[DIRECTIONS])
{
    return amounts[DEED_READ] + amounts[DEED_WRITE];
}

/* Such as "300 writes", or "200 reads and 300 writes". */
static const char *transfers_in_words(struct arena *arena, const struct transfers *transfers, const char *kind)
{
    double reads = transfers->calls[DEED_READ], writes = transfers->calls[DEED_WRITE];
    const char *of_reads = SAY("%s %sread%s", in_full(reads).text, kind, plural(reads));
    const char *of_writes = SAY("%s %swrite%s", in_full(writes).text, kind, plural(writes));
    return reads == 0 ? of_writes : writes == 0 ? of_reads : SAY("%s and %s", of_reads, of_writes);
}

static struct words mean_size(const struct transfers *transfers)
{
    return in_bytes(ratio_of(sum_of(transfers->bytes), sum_of(transfers->calls)));
}

static const char *separator_before(size_t index, size_t count)
{
    return index == 0 ? "" : index + 1 == count ? " and " : ", ";
}

/* Such as "300 calls of lseek and 200 of fseeko". Functions that do the deed `but` are left out; it may be DEEDS. */
static const char *calls_in_words(struct arena *arena, const struct finding *finding, enum deed but)
{
    enum { NAMED_FUNCTIONS = 4 };
    const struct function_count *all = VECTOR_ITEMS(arena, &finding->functions, struct function_count);
    struct function_count shown[NAMED_FUNCTIONS + 1];
    size_t count = 0;
    for (const struct function_count *function = all; function < all + finding->functions.count; function++) {
        if (function->deed == but)
            continue;
        if (count < COUNT_OF(shown))
            shown[count++] = *function;
        else
            shown[count - 1] =
                (struct function_count){"other functions", .calls = shown[count - 1].calls + function->calls};
    }
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = SAY("%s%s%s %sof %s", text, separator_before(i, count), in_full(shown[i].calls).text,
                   i > 0                 ? ""
                   : shown[i].calls == 1 ? "call "
                                         : "calls ",
                   shown[i].name);
    return text;
}

/* The function's name, or if there are several, the calls of each. */
static const char *callers_in_words(struct arena *arena, const struct finding *finding)
{
    return finding->functions.count == 1 ? finding->chief->facts->function->name
                                         : calls_in_words(arena, finding, DEEDS);
}

static const char *files_in_words(const struct census *census, const struct finding *finding)
{
    struct arena *arena = &census->analysis->lasting;
    return SAY("%s%s file%s", census->files.has_overflowed ? "about " : "", in_full(finding->all_files).text,
               plural(finding->all_files));
}

static bool is_from(const struct finding *finding, const char *extensions)
{
    const char *file = finding->chief->source->file, *dot = file == NULL ? NULL : strrchr(file, '.');
    return dot != NULL && is_among(dot + 1, extensions);
}

static bool is_fortran(const struct finding *finding)
{
    return is_from(finding, "f,F,for,f77,f90,F90,f95,F95,f03,F03,f08,F08");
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
    if (layer == LAYER_STDIO && !is_from(finding, "cpp,cc,cxx,C,hpp,hh"))
        return is_write ? "Pass whole arrays to fwrite, in place of a call for each value."
                        : "Read whole arrays with fread, in place of a call for each value.";
    if (is_write && is_from(finding, "cpp,cc,cxx,C,hpp,hh"))
        return "Collect the output and write it in pieces of 1 MiB or more. With streams, write '\\n' in place of "
               "std::endl or std::flush, and give a larger buffer to rdbuf()->pubsetbuf().";
    return is_write ? "Collect the records in a buffer, and write it in pieces of 1 MiB or more."
                    : "Read 1 MiB or more at a time into a buffer, and take the records from there.";
}

static void word_small(struct arena *arena, struct finding *finding)
{
    const struct load *load = &finding->usage.load;
    const struct signs *signs = &finding->signs;
    bool is_beneath = is_split_beneath(load, signs);
    struct transfers own = {{load->transfers[DEED_READ], load->transfers[DEED_WRITE]},
                            {load->bytes[DEED_READ], load->bytes[DEED_WRITE]}};
    const struct transfers *transfers = is_beneath ? &signs->of_disk : &own;
    finding->summary =
        SAY("%s of %s each, %s %s, at %s", transfers_in_words(arena, transfers, ""), mean_size(transfers).text,
            is_beneath ? "beneath" : "by", callers_in_words(arena, finding), in_rate(load_bandwidth(load)).text);
    finding->advice = advise_on_small(finding);
}

static void word_chunking(struct arena *arena, struct finding *finding)
{
    const struct dataset *dataset = finding->chief->dataset;
    finding->summary = SAY("Selections of %s cut across the %s chunks of %s, and touch %s times their own bytes",
                           dataset->selection, dataset->chunk != NULL ? dataset->chunk : "?", dataset->name,
                           in_full(ratio_of(finding->signs.chunk_bytes, load_bytes(&finding->usage.load))).text);
    finding->advice = SAY("Give H5Pset_chunk the shape of the selection, %s, or select whole chunks. If neither can "
                          "change, make room for all the chunks of a selection with H5Pset_chunk_cache.",
                          dataset->selection);
}

static void word_amplification(struct arena *arena, struct finding *finding)
{
    double asked = load_bytes(&finding->usage.load),
           moved = fmax(finding->signs.disk_bytes, finding->signs.mpiio_bytes);
    finding->summary =
        SAY("%s asked for %s, and the layers beneath moved %s, %s times as much", callers_in_words(arena, finding),
            in_bytes(asked).text, in_bytes(moved).text, in_full(ratio_of(moved, asked)).text);
    finding->advice = finding->chief->facts->layer == LAYER_HDF5
                          ? "Select contiguous ranges or whole chunks. Else enlarge the chunk cache "
                            "(H5Pset_chunk_cache), or shrink the sieve buffer (H5Pset_sieve_buf_size)."
                          : "Data sieving moves the gaps between the pieces too. Use the collective call, keep each "
                            "rank's data contiguous, or set the hints romio_ds_read and romio_ds_write to 'disable'.";
}

static void word_independent(struct arena *arena, struct finding *finding)
{
    const struct facts *facts = finding->chief->facts;
    const struct transfers *transfers = &finding->signs.of_independent;
    finding->summary =
        SAY("%s of %s each, by %s ranks on %s", transfers_in_words(arena, transfers, "independent MPI-IO "),
            mean_size(transfers).text, in_full((double)finding->usage.ranks).text,
            finding->all_files > 1 ? "shared files" : "a shared file");
    finding->advice = facts->layer == LAYER_HDF5
                          ? "Pass a transfer list with H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE). If it has that "
                            "already, the 'cause' in 'rondo dump' says why HDF5 did not follow it."
                          : SAY("Use the collective form, as in %s, with a view or a selection that lets each rank "
                                "move all its pieces in one call.",
                                facts->layer == LAYER_PNETCDF ? SAY("%s_all", facts->function->name)
                                                              : SAY("MPI_File_%s_all", verb_of(finding)));
}

static void word_redundant(struct arena *arena, struct finding *finding)
{
    const struct signs *signs = &finding->signs;
    double read = signs->of_disk.bytes[DEED_READ];
    bool is_own = 4 * signs->reread_bytes >= read || copies_read(finding->chief->family) < 1.5;
    finding->summary = is_own ? SAY("Of %s that were read, %s had been read before by the same process",
                                    in_bytes(read).text, in_bytes(signs->reread_bytes).text)
                              : SAY("%s were read, each byte by %s ranks", in_bytes(read).text,
                                    in_full(copies_read(finding->chief->family)).text);
    finding->advice = is_own ? "Read the data once, outside the loop, and keep it in memory."
                             : "Read the data on one rank, or one for each node, and share it with MPI_Bcast.";
}

static void word_sync(struct arena *arena, struct finding *finding)
{
    const struct signs *signs = &finding->signs;
    const char *name = finding->chief->facts->function->name;
    bool is_flag = finding->chief->deed == DEED_WRITE;
    finding->summary = is_flag ? SAY("%s writes wait for the disk, since the file was opened with O_SYNC or O_DSYNC",
                                     in_full(signs->synchronous).text)
                               : SAY("%s, with %s written between two", calls_in_words(arena, finding, DEED_WRITE),
                                     in_bytes(ratio_of(signs->repeatedly_synced, signs->repeats)).text);
    finding->advice = is_flag ? "Open the file without that flag, and call fsync once when it is complete."
                              : SAY("Move %s out of the loop, and call it once when the file or checkpoint is "
                                    "complete.",
                                    name);
}

static void word_ranks(struct arena *arena, struct finding *finding, const struct census *census)
{
    const struct usage *usage = &finding->chief->family->directions[finding->chief->deed];
    finding->summary =
        SAY("Rank %" PRId64 " of %s %ss %s of the %s, in %s", usage->largest.rank, in_full((double)census->ranks).text,
            verb_of(finding), in_percent(ratio_of(usage->largest.bytes, load_bytes(&usage->load))).text,
            in_bytes(load_bytes(&usage->load)).text, in_seconds(usage->largest.seconds).text);
    finding->advice =
        SAY("%s, at its own offset, with MPI_File_%s_at_all or parallel HDF5.",
            finding->rule->id == RULE_SINGLE_WRITER ? "Do not gather the data: have each rank write its part"
                                                    : "Give each rank an equal part of the bytes",
            verb_of(finding));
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

void finding_word(const struct census *census, struct finding *finding)
{
    struct arena *arena = &census->analysis->lasting;
    const struct load *load = &finding->usage.load;
    const struct signs *signs = &finding->signs;
    const struct transfers *disk = &signs->of_disk;
    switch (finding->rule->id) {
    case RULE_CHUNKING:
        word_chunking(arena, finding);
        break;
    case RULE_AMPLIFICATION:
        word_amplification(arena, finding);
        break;
    case RULE_INDEPENDENT:
        word_independent(arena, finding);
        break;
    case RULE_RANDOM:
        finding->summary = SAY("%s of %s each jump about, %s of them backward", transfers_in_words(arena, disk, ""),
                               mean_size(disk).text, in_percent(ratio_of(signs->erratic, signs->disk_transfers)).text);
        finding->advice = "Sort the accesses by offset and join neighbours, or move the whole range at once and "
                          "reorder it in memory.";
        break;
    case RULE_REDUNDANT:
        word_redundant(arena, finding);
        break;
    case RULE_SYNC:
        word_sync(arena, finding);
        break;
    case RULE_STDIO:
        finding->summary =
            SAY("%s go through stdio, in %s", in_bytes(load_bytes(load)).text, calls_in_words(arena, finding, DEEDS));
        finding->advice = "Move bulk data as binary arrays, in calls of 1 MiB or more, with POSIX, MPI-IO or HDF5. If "
                          "it must be text, put many values in each call, and see that the stream has a buffer of that "
                          "size (setvbuf).";
        break;
    case RULE_SMALL_READS:
    case RULE_SMALL_WRITES:
        word_small(arena, finding);
        break;
    case RULE_MISALIGNED:
        finding->summary =
            SAY("%s of %s begin inside a block of %s", in_full(signs->misaligned).text,
                transfers_in_words(arena, disk, ""), in_bytes(ratio_of(signs->blocks, signs->misaligned)).text);
        finding->advice = SAY("Pad headers and records to multiples of %s%s.",
                              in_bytes(ratio_of(signs->blocks, signs->misaligned)).text,
                              finding->chief->facts->layer == LAYER_HDF5 ? ", with H5Pset_alignment" : "");
        break;
    case RULE_SINGLE_WRITER:
    case RULE_IMBALANCE:
        word_ranks(arena, finding, census);
        break;
    case RULE_SEEKS:
        finding->summary = SAY("%s, for %s reads and writes", calls_in_words(arena, finding, DEEDS),
                               in_full(load_transfers(&finding->on_files)).text);
        finding->advice = is_fortran(finding) ? "Take the records in order, or many at once, without rec= or pos=."
                                              : "Keep the position in a variable and seek only when it changes, or use "
                                                "pread and pwrite, which take the offset.";
        break;
    case RULE_FILE_PER_PROCESS:
        finding->summary = SAY("%s ranks open and close %s of their own, with %s in each",
                               in_full((double)finding->usage.ranks).text, files_in_words(census, finding),
                               in_bytes(ratio_of(load_bytes(&finding->on_files), finding->all_files)).text);
        finding->advice = "Have the ranks share one file, or one for each node, through MPI-IO or parallel HDF5.";
        break;
    default:
        finding->summary = SAY("%s metadata calls on %s: %s", in_full(load->calls).text,
                               files_in_words(census, finding), calls_in_words(arena, finding, DEEDS));
        finding->advice = advise_on_metadata(finding);
    }
}

const char *finding_ranks_text(const struct census *census, const struct finding *finding)
{
    enum { RUNS_SHOWN = 6 };
    struct arena *arena = &census->analysis->lasting;
    const struct rank_run *runs = VECTOR_ITEMS(arena, &finding->ranks, struct rank_run);
    const char *text = finding->usage.ranks == 1 ? "rank " : "ranks ";
    for (size_t i = 0; i < smaller(finding->ranks.count, RUNS_SHOWN); i++)
        text = runs[i].first == runs[i].last
                   ? SAY("%s%s%" PRId64, text, i > 0 ? "," : "", runs[i].first)
                   : SAY("%s%s%" PRId64 "-%" PRId64, text, i > 0 ? "," : "", runs[i].first, runs[i].last);
    return finding->ranks.count > RUNS_SHOWN
               ? SAY("%s,... (%s in all)", text, in_full((double)finding->usage.ranks).text)
               : text;
}

const char *no_findings_in_words(const struct census *census)
{
    static const double NOTABLE_SHARE = 0.1;
    struct arena *arena = &census->analysis->lasting;
    const struct cell *longest = NULL;
    for (size_t i = 0; i < census->cells.count; i++)
        if (longest == NULL || census_cell(census, i)->usage.slowest.seconds > longest->usage.slowest.seconds)
            longest = census_cell(census, i);
    if (longest == NULL || longest->usage.slowest.seconds <= NOTABLE_SHARE * census->seconds)
        return "No findings.";
    const struct signs *signs = &longest->signs;
    bool waits =
        signs->mpi_seconds + signs->mpiio_seconds - signs->seconds_beneath_mpiio > longest->usage.load.seconds / 2;
    return SAY("No findings. %s at %s took longest, %s%s.", longest->facts->function->name, longest->source->text,
               in_seconds(longest->usage.slowest.seconds).text,
               waits ? ", but mostly within MPI and not in the file system, as when ranks wait for each other" : "");
}

const char *census_in_words(const struct census *census)
{
    struct arena *arena = &census->analysis->lasting;
    const struct usage *all = &census->times[0];
    const struct filter *filter = census->analysis->filter;
    const char *job = SAY("%s %s ran%s", in_full((double)census->ranks).text,
                          census->analysis->info->is_process_tree ? (census->ranks == 1 ? "process" : "processes")
                                                                  : (census->ranks == 1 ? "rank" : "ranks"),
                          census->seconds > 0 ? SAY(" for %s", in_seconds(census->seconds).text) : "");
    if (all->ranks == 0 && (filter->has_pattern || filter->layers != 0))
        return SAY("%s. No I/O call passes the filter.", job);
    if (all->ranks == 0)
        return SAY("%s, and made no I/O calls.", job);
    job = SAY("%s, read %s and wrote %s.", job, in_bytes(all->load.bytes[DEED_READ]).text,
              in_bytes(all->load.bytes[DEED_WRITE]).text);
    return !census->analysis->info->timed
               ? job
               : SAY("%s The slowest spent %s on I/O, %s of the run.", job, in_seconds(all->slowest.seconds).text,
                     in_percent(fmin(1, ratio_of(all->slowest.seconds, census->seconds))).text);
}
