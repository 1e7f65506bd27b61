/* The sections of a report, in their order. */
#pragma once

#include "analyze/counters/counters.h"
#include "analyze/diagnose/findings.h"
#include "analyze/graph/directly_follows.h"
#include "analyze/report/svg_charts.h"

enum { HEAT_ROWS = 32, HEAT_COLUMNS = 64 };

void put_findings(struct sheet *sheet, const struct diagnosis *diagnosis);
void put_summary(struct sheet *sheet, const struct census *census, struct counters *counters);
void put_heat_map(struct sheet *sheet, const struct census *census);
void put_layers(struct sheet *sheet, const struct census *census);
void put_matrix(struct sheet *sheet);
void put_graph(struct sheet *sheet, const struct mapping *mapping);
void put_loops(struct sheet *sheet);
void put_datasets(struct sheet *sheet, const struct census *census);
void put_files(struct sheet *sheet, const struct census *census);
/* For a report on chosen files. */
void put_file_counters(struct sheet *sheet, struct counters *counters);

static inline const char *layer_title(enum layer layer)
{
    static const char *const TITLES[LAYERS] = {
        [LAYER_POSIX] = "POSIX", [LAYER_STDIO] = "stdio",     [LAYER_MPIIO] = "MPI-IO",  [LAYER_MPI] = "MPI",
        [LAYER_HDF5] = "HDF5",   [LAYER_PNETCDF] = "PnetCDF", [LAYER_REGION] = "regions"};
    return TITLES[layer];
}

/* NAN if the trace has no times. */
static inline double if_timed(const struct sheet *sheet, double value)
{
    return sheet->analysis->info->timed ? value : NAN;
}
