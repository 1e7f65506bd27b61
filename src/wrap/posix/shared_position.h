/* A position that threads or processes share must be asked for before another's call moves it. So traced calls that use
 * one take turns, as they do in the kernel anyway. */
#pragma once

#include "wrap/core/call.h"

/* The turn ends with the call. */
void position_take_turn(struct call *call);

static inline void capture_position(struct call *call)
{
    if (UNLIKELY(RELAXED(tracer.keeps_order)) && call_is_recorded(call))
        position_take_turn(call);
}
