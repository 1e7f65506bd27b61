/* Serialises the traced calls that use a file position which threads or processes share. The tracer must read the
 * position after each call, before another call moves it. The kernel serialises such calls anyway. */
#pragma once

#include "wrap/core/call.h"

/* call_leave() releases the lock. */
void position_lock_acquire(struct call *call);

static inline void capture_position(struct call *call)
{
    if (UNLIKELY(RELAXED(tracer.keeps_order) || call->thread->order.is_idle) && call_is_recorded(call))
        position_lock_acquire(call);
}
