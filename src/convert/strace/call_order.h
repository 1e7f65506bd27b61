/* Orders an imported call after other threads' conflicting calls, by the rules of format/access_order.h. */
#pragma once

#include "convert/strace/process_state.h"
#include "format/access_order.h"

/* Notes an access by the thread's next call. An offset of -1 means the whole file. */
void order_touch(struct logged_job *logged, struct logged_thread *thread, struct resource *resource, enum effect effect,
                 int64_t offset, int64_t bytes);
/* Notes an access to a path, and to the directories above it. */
void order_touch_path(struct logged_job *logged, struct logged_thread *thread, struct path *path, enum effect effect);
