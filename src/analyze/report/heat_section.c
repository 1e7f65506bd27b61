/* The report's heat map of bytes, by rank and time. */
#include "analyze/diagnose/mpi_heat_map.h"
#include "analyze/report/sections.h"

struct grid_data {
    struct rank_axis axis; /* must be first */
    const struct io_profile *profile;
    struct html_writer *page;
};

static const char *first_moment(const void *data, size_t column)
{
    const struct grid_data *source = data;
    return arena_printf(source->axis.arena, "%s",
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
    return arena_printf(source->axis.arena, "rank %s at %s: read %s, wrote %s, %s in calls",
                        ranks_with_programs(source->page, &source->axis, row), first_moment(source, column),
                        format_bytes(heat->bytes[OP_READ]).text, format_bytes(heat->bytes[OP_WRITE]).text,
                        format_seconds(heat->seconds).text);
}

void put_heat_map(struct html_writer *page, const struct io_profile *profile)
{
    const rondo_info *info = page->analysis->info;
    struct grid_data source = {{page->arena, info->ranks, profile->heat_rows}, profile, page};
    bool has_mpi = info->timed && mpi_heat_add(profile);
    if (!info->timed || (profile->times[0].ranks == 0 && !has_mpi)) {
        html_empty_section(page, "heat", "Heat map",
                           info->timed ? "There are no I/O calls to show." : "The trace has no times.");
        return;
    }
    html_begin_section(page, "heat", "Heat map");
    put_grid(page, &(struct grid){has_mpi ? "Bytes moved, with MPI's messages, by rank and time"
                                          : "Bytes read and written, by rank and time",
                                  {"rank", source.axis.groups, first_rank_in_group},
                                  {"time into the job", HEAT_COLUMNS, first_moment},
                                  false,
                                  format_bytes,
                                  heat_at,
                                  heat_in_words,
                                  .context = &source});
    if (!info->has_exact_times)
        html_note(page, "Times are estimates. <code>RONDO_TIMING=exact</code> places every call.");
}
