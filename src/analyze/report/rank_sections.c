/* The report's sections with a row for each rank or group of ranks: the heat map and the communication matrix. */
#include "analyze/diagnose/mpi_heat_map.h"
#include "analyze/report/sections.h"
#include "model/events/traffic_matrix.h"

#include <inttypes.h>

enum { MATRIX_GROUPS = 48 };

struct grid_data {
    struct arena *arena;
    int64_t ranks;
    size_t groups;
    const struct io_profile *profile;
    const struct traffic_cell *cells;
};

static const char *first_rank(const void *data, size_t group)
{
    const struct grid_data *source = data;
    return arena_printf(source->arena, "%" PRId64, first_rank_of(group, source->ranks, source->groups));
}

static const char *ranks_in(const struct grid_data *source, size_t group)
{
    int64_t first = first_rank_of(group, source->ranks, source->groups);
    int64_t last = first_rank_of(group + 1, source->ranks, source->groups) - 1;
    return arena_printf(source->arena, first == last ? "%" PRId64 : "%" PRId64 "-%" PRId64, first, last);
}

static const char *first_moment(const void *data, size_t column)
{
    const struct grid_data *source = data;
    return arena_printf(source->arena, "%s",
                        format_seconds(source->profile->seconds * (double)column / HEAT_COLUMNS).text);
}

static double heat_at(const void *data, size_t row, size_t column)
{
    const struct heat *heat = &((const struct grid_data *)data)->profile->heat[row * HEAT_COLUMNS + column];
    double bytes = heat->bytes[OP_READ] + heat->bytes[OP_WRITE];
    return bytes > 0 || heat->seconds > 0 ? bytes : -1;
}

static const char *heat_in_words(const void *data, size_t row, size_t column)
{
    const struct grid_data *source = data;
    const struct heat *heat = &source->profile->heat[row * HEAT_COLUMNS + column];
    return arena_printf(source->arena, "rank %s at %s: read %s, wrote %s, %s in calls", ranks_in(source, row),
                        first_moment(source, column), format_bytes(heat->bytes[OP_READ]).text,
                        format_bytes(heat->bytes[OP_WRITE]).text, format_seconds(heat->seconds).text);
}

void put_heat_map(struct html_writer *page, const struct io_profile *profile)
{
    const rondo_info *info = page->analysis->info;
    struct grid_data source = {page->arena, info->ranks, profile->heat_rows, profile, NULL};
    html_begin_section(page, "heat", "Heat map");
    bool has_mpi = info->timed && mpi_heat_add(profile);
    if (!info->timed || (profile->times[0].ranks == 0 && !has_mpi)) {
        html_note(page, info->timed ? "There are no I/O calls to show." : "The trace has no times.");
        return;
    }
    put_grid(page, &(struct grid){has_mpi ? "Bytes moved, with MPI's messages, by rank and time"
                                          : "Bytes read and written, by rank and time",
                                  {"rank", source.groups, first_rank},
                                  {"time into the job", HEAT_COLUMNS, first_moment},
                                  false,
                                  format_bytes,
                                  heat_at,
                                  heat_in_words,
                                  &source});
    if (!info->has_exact_times)
        html_note(page, "Times are estimates. <code>RONDO_TIMING=exact</code> places every call.");
}

static double traffic_at(const void *data, size_t row, size_t column)
{
    const struct grid_data *source = data;
    const struct traffic_cell *cell = &source->cells[row * source->groups + column];
    return cell->messages > 0 ? cell->bytes : -1;
}

static const char *traffic_in_words(const void *data, size_t row, size_t column)
{
    const struct grid_data *source = data;
    const struct traffic_cell *cell = &source->cells[row * source->groups + column];
    return arena_printf(source->arena, "%s to %s: %s in %s message%s", ranks_in(source, row), ranks_in(source, column),
                        format_bytes(cell->bytes).text, format_count(cell->messages).text, plural(cell->messages));
}

void put_matrix(struct html_writer *page)
{
    struct analysis *analysis = page->analysis;
    size_t groups = smaller(MATRIX_GROUPS, (uint64_t)analysis->info->ranks);
    struct grid_data source = {page->arena, analysis->info->ranks, groups, NULL, traffic_matrix(analysis, groups)};
    double messages = 0, bytes = 0;
    for (size_t i = 0; i < groups * groups; i++) {
        messages += source.cells[i].messages;
        bytes += source.cells[i].bytes;
    }
    html_begin_section(page, "matrix", "Communication");
    if (messages == 0) {
        html_note(page, "There are no point-to-point messages to show.");
        return;
    }
    put_grid(page, &(struct grid){arena_printf(page->arena, "Bytes sent point to point: %s in %s message%s",
                                               format_bytes(bytes).text, format_count(messages).text, plural(messages)),
                                  {"sender", source.groups, first_rank},
                                  {"receiver", source.groups, first_rank},
                                  true,
                                  format_bytes,
                                  traffic_at,
                                  traffic_in_words,
                                  &source});
}
