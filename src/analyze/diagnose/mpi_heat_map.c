#include "analyze/diagnose/mpi_heat_map.h"

#include "analyze/diagnose/profile_rows.h"

struct heat_builder {
    const struct io_profile *profile;
    enum io_op *directions; /* by function */
    struct running_calls stack;
    struct io_sums sums; /* of the calls that are being added */
    bool has_any;
};

static enum io_op direction_of(const struct facts *facts)
{
    return (facts->flags & CALL_FETCHES) || has_role(facts->function, "receive") ? OP_READ : OP_WRITE;
}

/* Only outermost calls are added, since a call's time includes that of the calls beneath it. */
static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    (void)visit;
    struct heat_builder *builder = data;
    struct call_nesting nesting =
        nesting_in(running_calls_follow(&builder->stack, builder->profile->analysis, calls->call));
    return nesting.is_admitted && nesting.layer == LAYER_MPI && nesting.admitted_above == 0;
}

static void add_span(struct time_span span, void *data)
{
    const struct heat_builder *builder = data;
    struct io_sums part = sums_scaled(&builder->sums, span.share);
    part.first = span.from;
    part.last = span.to;
    heat_map_add(builder->profile, &part);
}

static void add(const struct like_calls *calls, void *data)
{
    struct heat_builder *builder = data;
    const struct io_profile *profile = builder->profile;
    builder->sums = (struct io_sums){.seconds = calls->seconds * (double)calls->count};
    builder->sums.bytes[builder->directions[calls->call->function->index]] =
        (double)calls->bytes * (double)calls->count;
    builder->has_any = true;
    like_calls_visit_spans(calls, profile->seconds / (double)profile->heat_columns, add_span, builder);
}

static void end(struct like_ranks ranks, void *data)
{
    heat_map_end_ranks(((struct heat_builder *)data)->profile, ranks);
}

bool mpi_heat_add(const struct io_profile *profile)
{
    struct analysis *analysis = profile->analysis;
    size_t functions = rondo_function_count(analysis->trace);
    if (profile->heat_rows == 0 || analysis->filter->layers == 0 || !filter_admits_layer(analysis->filter, "mpi"))
        return false;
    struct heat_builder builder = {profile, .directions = ARENA_NEW(&analysis->lasting, enum io_op, functions + 1)};
    for (size_t i = 0; i < functions; i++)
        builder.directions[i] = direction_of(&analysis->facts[i]);
    analysis_visit(
        analysis,
        (struct pass){{params_of_files(analysis), .has_starts = true, FILES_OF_ANY}, NULL, follow, add, end, &builder});
    return builder.has_any;
}
