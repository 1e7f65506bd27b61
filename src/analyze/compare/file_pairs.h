/* Decides which files of one run correspond to which of another, so that their hints and transfers can be compared.
 *
 * File families are paired if their paths agree after --map, and else if they are the only two whose paths end alike.
 * All that are left form one last pair. It holds files that were renamed, and temporary files with random names. */
#pragma once

#include "analyze/diagnose/io_profile.h"
#include "analyze/stats/trace_diff.h"

/* Arrays of this size hold the first run, A, and then the second, B. */
enum { RUNS = 2 };

struct path_maps {
    size_t count;
    const struct path_map *items;
};

struct file_pair {
    size_t index;
    const char *names[RUNS]; /* the patterns of each run's families, or NULL if it has none */
    size_t families[RUNS];
    double seconds[RUNS]; /* of all I/O on them */
};

struct file_pairs {
    struct arena *arena;
    struct path_maps maps;
    struct io_profile *profiles[RUNS];
    struct file_pair **by_family[RUNS];
    size_t family_counts[RUNS], count;
    struct file_pair *no_file, *unmatched;
};

struct file_pairs *file_pairs_match(struct arena *arena, struct io_profile *const profiles[RUNS],
                                    struct path_maps maps);
/* Prepares file_pair_of() for a rank, or for use outside a pass. Empties the arena of the run's analysis. */
void file_pairs_begin_rank(const struct file_pairs *pairs, size_t run);
/* Returns the pair of a run's file. `path` may be NULL, and `hint` is the call's token. */
struct file_pair *file_pair_of(const struct file_pairs *pairs, size_t run, const char *path, size_t hint);
/* "/out/plot_#.dat", or "/out/old.dat -> /out/new.dat" if the names differ. Returns "" for calls without a file. */
const char *file_pair_in_words(struct arena *arena, const struct file_pair *pair);
/* Returns the path with the longest matching OLD replaced by its NEW. */
const char *mapped_path(struct arena *arena, struct path_maps maps, const char *path);
