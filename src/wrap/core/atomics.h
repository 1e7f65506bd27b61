/* Uses of an atomic that cost no more than those of a plain variable. A plain assignment to one takes a full fence. */
#pragma once

#include <stdatomic.h>

#define RELAXED(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define ACQUIRED(atomic) atomic_load_explicit(&(atomic), memory_order_acquire)
#define SET_RELAXED(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)
#define SET_RELEASED(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_release)
