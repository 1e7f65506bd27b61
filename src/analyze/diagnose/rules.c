#include "analyze/diagnose/rules.h"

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

static bool is_parallel(const struct census *census)
{
    return census->ranks > 1 && !census->analysis->info->is_process_tree;
}

bool is_split_beneath(const struct load *load, const struct signs *signs)
{
    return signs->collective > signs->independent || signs->disk_transfers > 2 * load->calls;
}

/* Collective calls may be as small as they like, since it is their job to join the pieces. */
static double blame_small(const struct thresholds *limits, const struct cell *cell)
{
    const struct load *load = &cell->usage.load;
    bool is_beneath = is_split_beneath(load, &cell->signs);
    double size = is_beneath ? disk_size(&cell->signs) : load_size(load);
    double bandwidth = is_beneath ? ratio_of(cell->signs.disk_bytes, cell->signs.disk_seconds) : load_bandwidth(load);
    double lost = fmax(overhead(CALL_COST, size), 1 - bandwidth / MODEST_BANDWIDTH);
    /* Whoever raises the threshold wants to hear of all that is under it. */
    double least = limits->small > DEFAULT_THRESHOLDS.small ? 0 : 0.5;
    if (size == 0 || size >= limits->small || lost < least)
        return 0;
    return fmax(lost, 0.5) * (cell->signs.collective > cell->signs.independent ? disk_share(cell) : 1);
}

static double blame_small_reads(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census;
    return cell->deed == DEED_READ ? blame_small(limits, cell) : 0;
}

static double blame_small_writes(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census;
    return cell->deed == DEED_WRITE ? blame_small(limits, cell) : 0;
}

/* The C library passes a large transfer straight on. */
static double blame_stdio(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census;
    double size = load_size(&cell->usage.load);
    if (!moves_data(cell) || cell->facts->layer != LAYER_STDIO || size >= limits->small)
        return 0;
    return size <= CALL_COST ? 0.8 : 0.25;
}

static double blame_random(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census;
    const struct family *family = cell->family;
    const struct load *all = &family->usage.load;
    /* A seek before each access is part of it, and with stdio it does the reading. */
    if (cell->deed == DEED_SEEK && cell->usage.load.calls <= 2 * load_transfers(all) &&
        load_size(all) < limits->small && family->erratic > 0 &&
        family->erratic >= limits->random * load_transfers(all))
        return fmin(1, 2 * family->erratic / load_transfers(all));
    double erratic = ratio_of(cell->signs.erratic, cell->signs.disk_transfers);
    if (!moves_data(cell) || erratic == 0 || erratic < limits->random || disk_size(&cell->signs) >= limits->small)
        return 0;
    /* In a random order, half of the accesses go backward. */
    return fmin(1, 2 * erratic) * overhead(JUMP_COST, disk_size(&cell->signs)) * disk_share(cell);
}

static double blame_misaligned(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census;
    const struct signs *signs = &cell->signs;
    double share = ratio_of(signs->misaligned, signs->disk_transfers);
    if (!moves_data(cell) || share == 0 || share < limits->misaligned || cell->facts->layer == LAYER_STDIO)
        return 0;
    return share * overhead(2 * signs->blocks / signs->misaligned, disk_size(signs)) * disk_share(cell);
}

double copies_read(const struct family *family)
{
    return ratio_of(family->first_reads, family->read_span);
}

/* A broadcast is not free, so only half of what other ranks have read already counts. */
static double blame_redundant(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    double again = ratio_of(cell->signs.reread_bytes, cell->signs.disk_bytes), copies = copies_read(cell->family);
    double lost = again >= limits->redundant ? again : 0;
    if (is_parallel(census) && cell->usage.ranks > 1 && copies >= 1.5 && 1 - 1 / copies >= limits->redundant)
        lost += (1 - lost) * (1 - 1 / copies) / 2;
    return cell->deed == DEED_READ ? lost * disk_share(cell) : 0;
}

static double blame_sync(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census, (void)limits;
    const struct signs *signs = &cell->signs;
    if (cell->deed == DEED_WRITE)
        return ratio_of(signs->synchronous, signs->disk_transfers) * overhead(SYNC_COST, disk_size(signs)) *
               disk_share(cell);
    return ratio_of(signs->repeats, cell->usage.load.calls) *
           overhead(SYNC_COST, ratio_of(signs->repeatedly_synced, signs->repeats));
}

static double blame_seeks(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census, (void)limits;
    return cell->deed == DEED_SEEK;
}

static double blame_independent(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    const struct signs *signs = &cell->signs;
    double size = ratio_of(signs->mpiio_bytes, fmax(signs->independent, signs->disk_transfers));
    if (!moves_data(cell) || !is_parallel(census) || signs->independent <= signs->collective || cell->usage.ranks < 2 ||
        cell->family->shared_files == 0 || size >= limits->small)
        return 0;
    return overhead(LOCK_COST, size);
}

static double blame_chunking(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census;
    double ratio = ratio_of(cell->signs.chunk_bytes, load_bytes(&cell->usage.load));
    return ratio > 1 && ratio >= limits->chunking ? 1 - 1 / ratio : 0;
}

static double blame_amplification(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census;
    double ratio = ratio_of(fmax(cell->signs.disk_bytes, cell->signs.mpiio_bytes), load_bytes(&cell->usage.load));
    return ratio > 1 && ratio >= limits->amplification ? (1 - 1 / ratio) * fmax(0.5, disk_share(cell)) : 0;
}

/* What sharing out a rank's work could win, which is nothing if the others are as busy with other files. It
 * cannot be told where the calls of some are missing. */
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

static double blame_single_writer(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    const struct usage *writes = &cell->family->directions[DEED_WRITE];
    if (!is_parallel(census) || !has_single_writer(limits, cell) || cell->usage.largest.rank != writes->largest.rank)
        return 0;
    return blame_rank(census, writes, 1 - 1 / (double)census->ranks);
}

/* A few ranks that do the I/O for all are a design, so those are compared with one another. So is one that reads for
 * all, which is the cure for redundant reads. */
static double blame_imbalance(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    if (!is_parallel(census) || !moves_data(cell) || has_single_writer(limits, cell))
        return 0;
    const struct usage *usage = &cell->family->directions[cell->deed];
    double ranks = (double)usage->ranks;
    double in_bytes = 1 - ratio_of(load_bytes(&usage->load) / ranks, usage->largest.bytes);
    double in_time = 1 - ratio_of(usage->rank_seconds / ranks, usage->largest.seconds);
    if (usage->largest.bytes == 0 || cell->usage.largest.rank != usage->largest.rank ||
        fmin(in_bytes, in_time) <= limits->imbalance)
        return 0;
    return blame_rank(census, usage, fmin(in_bytes, in_time));
}

/* Opening, closing and removing a large file takes time because of its data. Collective calls wait for other ranks, and
 * only a few turns of that are spent on the file system. */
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

static double blame_file_per_process(const struct census *census, const struct thresholds *limits,
                                     const struct cell *cell)
{
    const struct family *family = cell->family;
    double ranks = (double)family->usage.ranks;
    if (!is_parallel(census) || ranks < 2 || 10 * family->shared_files > family->files ||
        family->opens > 2 * family->files || load_transfers(&family->usage.load) < family->files ||
        (ranks < limits->many_ranks && family->files < limits->many_files))
        return 0;
    return has_role(cell->facts->function, "open,close") ? metadata_share(cell) * (1 - 1 / ranks) : 0;
}

static double blame_metadata(const struct census *census, const struct thresholds *limits, const struct cell *cell)
{
    (void)census, (void)limits;
    return metadata_share(cell) * (1 - ratio_of((double)cell->usage.ranks, cell->usage.load.calls));
}

const struct symptom SYMPTOMS[RULES] = {
    {"hdf5-chunking", blame_chunking, RULE_CHUNKING, false, false},
    {"amplification", blame_amplification, RULE_AMPLIFICATION, false, false},
    {"independent-mpiio", blame_independent, RULE_INDEPENDENT, false, true},
    {"random-access", blame_random, RULE_RANDOM, false, true},
    {"redundant-reads", blame_redundant, RULE_REDUNDANT, false, false},
    {"excess-sync", blame_sync, RULE_SYNC, false, false},
    {"stdio-bulk", blame_stdio, RULE_STDIO, false, true},
    {"small-reads", blame_small_reads, RULE_SMALL_READS, false, true},
    {"small-writes", blame_small_writes, RULE_SMALL_WRITES, false, true},
    {"misaligned", blame_misaligned, RULE_MISALIGNED, false, false},
    {"single-writer", blame_single_writer, RULE_SINGLE_WRITER, true, false},
    {"rank-imbalance", blame_imbalance, RULE_IMBALANCE, true, false},
    {"excess-seeks", blame_seeks, RULE_SEEKS, false, false},
    {"file-per-process", blame_file_per_process, RULE_FILE_PER_PROCESS, false, false},
    {"metadata-heavy", blame_metadata, RULE_METADATA, false, false},
};

bool rule_has_enough(enum rule_id rule, const struct thresholds *limits, const struct load *load,
                     const struct signs *signs)
{
    switch (rule) {
    case RULE_SYNC:
        return signs->repeats + signs->synchronous >= limits->min_syncs;
    case RULE_RANDOM:
        return signs->disk_transfers > 0 && signs->disk_transfers >= limits->min_calls;
    case RULE_STDIO:
        return load_bytes(load) >= limits->stdio_volume;
    case RULE_AMPLIFICATION:
    case RULE_REDUNDANT:
        return fmax(signs->disk_bytes, signs->mpiio_bytes) >= JUMP_COST || load->calls >= limits->min_calls;
    case RULE_CHUNKING:
    case RULE_SINGLE_WRITER:
    case RULE_IMBALANCE:
    case RULE_FILE_PER_PROCESS:
        return true;
    default:
        return fmax(load->calls, signs->disk_transfers) >= limits->min_calls;
    }
}
