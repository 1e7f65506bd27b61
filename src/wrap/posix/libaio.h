/* Records libaio. Each request of an io_submit() is a call of its own, and the first has the time of them all. */
#pragma once

#include <aio.h>
#include <stdbool.h>

/* Whether the process has the library. */
bool libaio_find(void);
/* What stands in for a function, or NULL. */
void *libaio_stub_named(const char *name);

/* A real call that is still to be made. */
struct libaio_call;
/* For the stubs. These make it unless that is done, and return as a POSIX call does. */
int libaio_submit(const struct aiocb *request, struct libaio_call *call);
int libaio_reap(struct libaio_call *call);
/* The descriptor of the first event that it gave, or -1. */
int libaio_reaped_fd(const struct libaio_call *call);

/* Generated. */
int note_libaio_read(struct aiocb *request, void *batch, int outcome, const void *caller);
int note_libaio_write(struct aiocb *request, void *batch, int outcome, const void *caller);
int note_libaio_sync(struct aiocb *request, void *batch, int outcome, const void *caller);
int note_libaio_reap(void *batch, int outcome, const void *caller);
