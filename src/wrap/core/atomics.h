/* Short names for atomic loads and stores that cost no more than plain ones. Assigning to an atomic costs a fence. */
#pragma once

#include <stdatomic.h>

#define RELAXED(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define ACQUIRED(atomic) atomic_load_explicit(&(atomic), memory_order_acquire)
#define SET_RELAXED(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)
#define SET_RELEASED(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_release)
