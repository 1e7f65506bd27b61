/* Records libaio. Each request of an io_submit() is recorded as a call, and the first gets the time of them all. */
#pragma once

#include <aio.h>
#include <stdbool.h>

/* Returns whether the process has loaded libaio. */
bool libaio_find(void);
/* Returns the replacement for the function with this name, or NULL. */
void *libaio_stub_named(const char *name);

/* A real call that is still to be made. */
struct libaio_call;
/* The stubs call these to make the real call, unless it has been made. They return -1 and set errno on failure. */
int libaio_submit(const struct aiocb *request, struct libaio_call *call);
int libaio_reap(struct libaio_call *call);
/* Returns the file descriptor of the first event that the call returned, or -1. */
int libaio_reaped_fd(const struct libaio_call *call);

/* These are generated from the `noted` entries of wrappers.def. */
int note_libaio_read(struct aiocb *request, void *batch, int outcome, const void *caller);
int note_libaio_write(struct aiocb *request, void *batch, int outcome, const void *caller);
int note_libaio_sync(struct aiocb *request, void *batch, int outcome, const void *caller);
int note_libaio_reap(void *batch, int outcome, const void *caller);
