/* The report's section on communication: the MPI calls that took longest, the sizes of messages, and who sent them. */
#include "analyze/report/sections.h"
#include "analyze/times/wait_sites.h"
#include "model/events/traffic_matrix.h"

enum { MATRIX_GROUPS = 48, SITES_SHOWN = 12 };

static void put_sites(struct html_writer *page, const struct time_profile *times, struct wait_sites sites)
{
    size_t shown = smaller(sites.count, SITES_SHOWN);
    html_printf(page, "<figure><figcaption>The MPI calls that took longest</figcaption>");
    html_begin_table(page, "<Call|<Line|Calls|Mean size|Share|Mean of a rank|Most|On rank|Waiting|For rank", true);
    for (const struct wait_site *site = sites.items; site < sites.items + shown; site++) {
        html_row(page, site->token->facts->function->name);
        html_text_cell(page, site->source->text);
        html_number_cell(page, site->calls, format_count);
        html_number_cell(page, site->token->facts->function->moves_data ? ratio_of(site->bytes, site->calls) : NAN,
                         format_bytes);
        html_number_cell(page, ratio_of(site->seconds, times->seconds), format_percent);
        html_number_cell(page, site->seconds, format_seconds);
        html_number_cell(page, site->most, format_seconds);
        html_number_cell(page, site->most > site->seconds ? (double)site->most_rank : NAN, format_count);
        html_number_cell(page, ratio_of(site->waiting, site->seconds), format_percent);
        html_number_cell(page, wait_site_culprit(site) < 0 ? NAN : (double)wait_site_culprit(site), format_count);
    }
    html_end_table(page, shown, sites.count, "lines");
    html_printf(page, "</figure>");
}

static void put_sizes(struct html_writer *page, const struct traffic_totals *traffic)
{
    struct bars chart = {"Messages by size", format_count, " calls", true, .series = {"point to point", "collective"}};
    size_t end = MESSAGE_SIZES;
    while (end > 0 && traffic->messages[end - 1] + traffic->collectives[end - 1] == 0)
        end--;
    for (; chart.count < end; chart.count++)
        chart.bars[chart.count] =
            (struct bar){chart.count + 1 == MESSAGE_SIZES
                             ? "above"
                             : arena_printf(page->arena, "to %s", format_bytes(largest_message_of(chart.count)).text),
                         {traffic->messages[chart.count], traffic->collectives[chart.count]}};
    if (end > 0)
        put_bars(page, &chart);
}

struct matrix {
    struct rank_axis axis; /* must be first */
    const struct traffic_cell *cells;
};

static double traffic_at(const void *data, size_t row, size_t column)
{
    const struct matrix *matrix = data;
    const struct traffic_cell *cell = &matrix->cells[row * matrix->axis.groups + column];
    return cell->messages > 0 ? cell->bytes : -1;
}

static const char *traffic_in_words(const void *data, size_t row, size_t column)
{
    const struct matrix *matrix = data;
    const struct traffic_cell *cell = &matrix->cells[row * matrix->axis.groups + column];
    return arena_printf(matrix->axis.arena, "%s to %s: %s in %s message%s", ranks_in_group(&matrix->axis, row),
                        ranks_in_group(&matrix->axis, column), format_bytes(cell->bytes).text,
                        format_count(cell->messages).text, plural(cell->messages));
}

void put_communication(struct html_writer *page, const struct diagnosis *diagnosis)
{
    struct analysis *analysis = page->analysis;
    size_t groups = smaller(MATRIX_GROUPS, (uint64_t)analysis->info->ranks);
    struct traffic_totals traffic = traffic_add_up(analysis, groups);
    struct matrix matrix = {{page->arena, analysis->info->ranks, groups}, traffic.cells};
    struct wait_sites sites = diagnosis->times == NULL || !diagnosis->times->survey->has_mpi
                                  ? (struct wait_sites){0, NULL}
                                  : wait_sites_gather(diagnosis->times, diagnosis->delays);
    double messages = 0, bytes = 0, collectives = 0;
    for (size_t i = 0; i < groups * groups; i++) {
        messages += matrix.cells[i].messages;
        bytes += matrix.cells[i].bytes;
    }
    for (size_t size = 0; size < MESSAGE_SIZES; size++)
        collectives += traffic.collectives[size];
    if (sites.count == 0 && messages + collectives == 0) {
        html_empty_section(page, "matrix", "Communication", "There are no MPI calls to show.");
        return;
    }
    html_begin_section(page, "matrix", "Communication");
    if (sites.count > 0)
        put_sites(page, diagnosis->times, sites);
    html_printf(page, "<div class=\"figures\">");
    put_sizes(page, &traffic);
    if (messages > 0)
        put_grid(page,
                 &(struct grid){arena_printf(page->arena, "Bytes sent point to point: %s in %s message%s",
                                             format_bytes(bytes).text, format_count(messages).text, plural(messages)),
                                {"sender", groups, first_rank_in_group},
                                {"receiver", groups, first_rank_in_group},
                                true,
                                format_bytes,
                                traffic_at,
                                traffic_in_words,
                                .context = &matrix});
    html_printf(page, "</div>\n");
}
