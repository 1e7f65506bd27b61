/* The sections of the report, in the order of the page. */
#pragma once

#include "analyze/counters/counters.h"
#include "analyze/flow/flow.h"
#include "analyze/graph/directly_follows.h"
#include "analyze/report/page_frame.h"
#include "analyze/report/svg_charts.h"
#include "analyze/times/profile_tree.h"

enum { HEAT_ROWS = 32, HEAT_COLUMNS = 64 };

/* `times` and `tree` are NULL if the trace has no times. */
void put_breakdown(struct html_writer *page, const struct time_profile *times);
void put_findings(struct html_writer *page, const struct diagnosis *diagnosis);
void put_listed_findings(struct html_writer *page, const struct listed_finding *findings, size_t count);
/* The timeline of the steps, and the graph and the table of their files. */
void put_flow(struct html_writer *page, const struct flow *flow);
void put_rank_breakdown(struct html_writer *page, const struct time_profile *times);
void put_flame_graph(struct html_writer *page, const struct profile_tree *tree);
void put_waiting(struct html_writer *page, const struct time_profile *times);
void put_communication(struct html_writer *page, const struct diagnosis *diagnosis);
void put_summary(struct html_writer *page, const struct io_profile *profile, struct counters *counters);
void put_heat_map(struct html_writer *page, const struct io_profile *profile);
void put_layers(struct html_writer *page, const struct io_profile *profile);
void put_graph(struct html_writer *page, const struct trace_set *set, const struct mapping *mapping);
void put_loops(struct html_writer *page);
void put_datasets(struct html_writer *page, const struct io_profile *profile);
void put_files(struct html_writer *page, const struct io_profile *profile);
/* Only for a report with --file. */
void put_file_counters(struct html_writer *page, struct counters *counters);

/* Lays out a graph, and lowers *nodes, which `print` must obey, until the SVG is small. Returns NULL, after putting the
 * cause on the page, if Graphviz fails. */
const char *draw_graph(struct html_writer *page, void (*print)(FILE *, const void *), const void *graph, size_t *nodes);

static inline const char *layer_title(enum layer layer)
{
    static const char *const TITLES[LAYERS] = {
        [LAYER_POSIX] = "POSIX", [LAYER_STDIO] = "stdio",     [LAYER_MPIIO] = "MPI-IO",  [LAYER_MPI] = "MPI",
        [LAYER_HDF5] = "HDF5",   [LAYER_PNETCDF] = "PnetCDF", [LAYER_REGION] = "regions"};
    return TITLES[layer];
}

/* Returns the value, or NAN if the trace has no times. */
static inline double if_timed(const struct html_writer *page, double value)
{
    return page->analysis->info->timed ? value : NAN;
}
