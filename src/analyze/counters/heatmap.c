#include "analyze/counters/heatmap.h"

#include "analyze/counters/counters.h"
#include "analyze/counters/rank_counters.h"

/* As in Darshan, the width of the bins is doubled until they cover the run. */
static const double NARROWEST_BIN_SECONDS = 0.1;

static const char *const NAMES[MODULES] = {
    [MOD_POSIX] = "heatmap:POSIX", [MOD_MPIIO] = "heatmap:MPIIO", [MOD_STDIO] = "heatmap:STDIO"};

/* One rank's reads or writes through one interface. */
struct traffic_row {
    int64_t bytes;
    double bins[MOST_HEATMAP_BINS];
};

struct heatmap_builder {
    struct analysis *analysis;
    const struct counting_rule *rules;
    void (*visit)(const struct heatmap *, void *);
    void *context;
    struct heatmap heatmap;
    struct traffic_row rows[MODULES][2]; /* the second index is `is_write` */
};

/* Bytes that are being divided among the bins of a row. */
struct spread {
    const struct heatmap *layout;
    struct traffic_row *row;
    double bytes;
};

static bool is_mapped(const struct facts *facts, const struct counting_rule *rule)
{
    return rule->follow != NULL && NAMES[rule->module] != NULL && (facts->classes & (RONDO_READ | RONDO_WRITE));
}

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    (void)visit;
    struct heatmap_builder *builder = data;
    const rondo_call *call = calls->call;
    return is_mapped(facts_of(builder->analysis, call), &builder->rules[call->function->index]) &&
           is_counted_call(builder->analysis, call);
}

/* The last bin also takes what came after the end of the run. */
static size_t bin_at(const struct heatmap *layout, double seconds)
{
    return (size_t)fmin(fmax(seconds / layout->bin_seconds, 0), (double)layout->bin_count - 1);
}

static void add_span(struct time_span span, void *data)
{
    const struct spread *spread = data;
    size_t bin = bin_at(spread->layout, span.from), last = bin_at(spread->layout, span.to);
    double placed = 0;
    for (; bin < last; bin++) {
        double part = ((double)(bin + 1) * spread->layout->bin_seconds - span.from) / (span.to - span.from);
        part = fmin(fmax(part, placed), 1);
        spread->row->bins[bin] += spread->bytes * span.share * (part - placed);
        placed = part;
    }
    spread->row->bins[bin] += spread->bytes * span.share * (1 - placed);
}

static void add(const struct like_calls *calls, void *data)
{
    struct heatmap_builder *builder = data;
    const struct counting_rule *rule = &builder->rules[calls->call->function->index];
    struct traffic_row *row = &builder->rows[rule->module][rule->is_write];
    int64_t each = rule->module == MOD_MPIIO ? mpiio_requested_bytes(calls->call, rule) : (int64_t)calls->bytes;
    if (each <= 0)
        return;
    add_to(&row->bytes, wrapping_mul(each, calls->count));
    like_calls_visit_spans(calls, builder->heatmap.bin_seconds, add_span,
                           &(struct spread){&builder->heatmap, row, (double)each * (double)calls->count});
}

/* Rounds the running sum and not each bin, so that no byte is lost or invented. */
static void round_row(const struct traffic_row *row, int64_t *bins, size_t count)
{
    double whole = 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        whole += row->bins[i];
    int64_t placed = 0;
    for (size_t i = 0; i < count; i++) {
        sum += row->bins[i];
        int64_t next = sum < whole && sum < (double)row->bytes ? llround(sum) : row->bytes;
        bins[i] = wrapping_sub(next, placed);
        placed = next;
    }
}

static void end(struct like_ranks ranks, void *data)
{
    struct heatmap_builder *builder = data;
    struct heatmap *heatmap = &builder->heatmap;
    for (enum module_id id = 0; id < MODULES; id++) {
        struct traffic_row *rows = builder->rows[id];
        if (rows[0].bytes == 0 && rows[1].bytes == 0)
            continue;
        heatmap->name = NAMES[id];
        round_row(&rows[0], heatmap->read, heatmap->bin_count);
        round_row(&rows[1], heatmap->written, heatmap->bin_count);
        memset(builder->rows[id], 0, sizeof builder->rows[id]);
        for (size_t i = 0; i < ranks.count; i++) {
            heatmap->rank = ranks.ranks[i];
            builder->visit(heatmap, builder->context);
        }
    }
}

static const uint32_t *params_of_transfers(struct analysis *analysis, const struct counting_rule *rules)
{
    uint32_t *params = params_of_files(analysis);
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++)
        params[i] = is_mapped(&analysis->facts[i], &rules[i])
                        ? params[i] | param_bit(rules[i].params.count) | param_bit(rules[i].params.unit)
                        : RONDO_LEAVE_OUT;
    return params;
}

void heatmaps_visit(struct analysis *analysis, void (*visit)(const struct heatmap *heatmap, void *context),
                    void *context)
{
    if (!analysis->info->timed)
        return;
    struct heatmap_builder builder = {analysis, counting_rules(analysis), visit, .context = context};
    double run = counters_run_time(analysis->info), width = NARROWEST_BIN_SECONDS;
    while (run / width > MOST_HEATMAP_BINS)
        width *= 2;
    builder.heatmap.bin_seconds = width;
    builder.heatmap.bin_count = (size_t)fmax(ceil(run / width), 1);
    struct visit_needs needs = {params_of_transfers(analysis, builder.rules), .has_starts = true, FILES_OF_ANY};
    analysis_visit(analysis, (struct pass){needs, NULL, follow, add, end, &builder});
}
