#include "compress/series_periods.h"

static bool describe(struct series_period *period)
{
    const struct series_op *op = period->op, *body = op - op->back;
    if (op->length != UINT64_MAX)
        period->extent = smaller(period->extent, op->start + op->length - period->index + 1);
    period->length = op->back == 0 ? 1 : op->start - body->start;
    period->drift = op->back == 0 ? op->delta : wrapping_sub(op->before, body->before);
    return op->kind != SERIES_BLOCK;
}

bool series_period_first(const struct series *series, uint64_t position, struct series_period *period)
{
    *period =
        (struct series_period){.extent = INT64_MAX, .op = series_op_at(series, position + 1), .index = position + 1};
    return describe(period);
}

bool series_period_next(struct series_period *period)
{
    if (period->op->back == 0)
        return false;
    period->op = series_op_inside(period->op, &period->index);
    return describe(period);
}
