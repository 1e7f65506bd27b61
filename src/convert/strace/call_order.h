/* Gives a call the edges that keep it after what other threads did to the same thing, as docs/format.md has them. */
#pragma once

#include "convert/strace/process_state.h"
#include "format/access_order.h"

/* For the thread's next call. The offset is -1 for the whole. */
void order_touch(struct tasks *tasks, struct task_thread *thread, struct subject *subject, enum effect effect,
                 int64_t offset, int64_t bytes);
/* The same for a name, which also depends on the directories above it. */
void order_touch_path(struct tasks *tasks, struct task_thread *thread, struct path *path, enum effect effect);
