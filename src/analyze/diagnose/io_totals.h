/* What a group of I/O calls adds up to. Ranks are added one after another, so a group needs no room for each. */
#pragma once

#include "base/command/units.h"
#include "model/events/thread_overlap.h"

enum deed { DEED_READ, DEED_WRITE, DEED_META, DEED_SEEK, DEED_SYNC, DEED_OTHER, DEEDS };
enum { DIRECTIONS = 2 };

struct load {
    double calls, transfers[DIRECTIONS], bytes[DIRECTIONS];
    double seconds, transfer_seconds; /* shares, where a rank's threads overlap: see thread_overlap.h */
    double first, last;               /* seconds into the job */
    double thread_seconds;            /* the calls' whole durations */
};

struct doer {
    int64_t rank;
    int thread;
};

/* One rank's part of a group. The seconds are those in which any of its threads was in one of the calls. */
struct portion {
    int64_t rank;
    double seconds, bytes;
};

/* Zeroed at first. */
struct usage {
    struct load load;
    int64_t ranks;
    double rank_seconds;   /* the sum of all portions */
    struct busy_time busy; /* of the latest rank */
    struct portion latest, slowest, largest;
    uint64_t latest_file;
    struct file_sample *files; /* once there are two */
    double counted_files;      /* by files_count_in(), or 0 */
    bool has_uncounted_files;
};

void load_add(struct load *sum, const struct load *part);
/* `file` is a hash, or 0 for none. */
void usage_add(struct arena *arena, struct usage *usage, const struct load *load, struct doer doer, uint64_t file);
/* Adds the files of another group, and nothing else. */
void usage_add_files(struct arena *arena, struct usage *usage, const struct usage *other);
/* Exact if all were counted, or up to a thousand. Else within about 10%. */
double usage_files(const struct usage *usage);

static inline double load_bytes(const struct load *load)
{
    return load->bytes[DEED_READ] + load->bytes[DEED_WRITE];
}

static inline double load_transfers(const struct load *load)
{
    return load->transfers[DEED_READ] + load->transfers[DEED_WRITE];
}

static inline double load_size(const struct load *load)
{
    return ratio_of(load_bytes(load), load_transfers(load));
}

/* Of one process while it reads or writes. */
static inline double load_bandwidth(const struct load *load)
{
    return ratio_of(load_bytes(load), load->transfer_seconds);
}

/* Which of `count` equal parts of a whole holds a value. Anything outside goes to the nearest. */
static inline size_t part_holding(double value, double whole, size_t count)
{
    double part = ratio_of(value, whole) * (double)count;
    return part >= (double)count ? count - 1 : part > 0 ? (size_t)part : 0;
}

/* The share of a load that falls in one of `count` equal parts of the run, if it is spread evenly. */
static inline double load_share_in(const struct load *load, double run, size_t count, size_t part)
{
    double width = run / (double)count;
    double from = part == 0 ? load->first : fmax(load->first, width * (double)part);
    double to = part + 1 == count ? load->last : fmin(load->last, width * (double)(part + 1));
    return load->last > load->first && run > 0 ? fmax(0, to - from) / (load->last - load->first) : 1;
}
