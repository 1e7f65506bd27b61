/* How the kinds of stdio calls are captured. */
#ifndef RONDO_WRAP_CAPTURE_STDIO_H
#define RONDO_WRAP_CAPTURE_STDIO_H

/* Before a trace is written: records the bytes that inlined calls left in buffers. The thread must not be busy. */
void capture_stdio_finish(void);
/* In the child of a fork, after files_unlock(): what the buffers hold is the parent's to record. */
void capture_stdio_forked(void);

#endif
