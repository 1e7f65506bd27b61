/* Lets a program name its phases (regions), so that a trace shows which calls belong to each. Regions may nest.
 *
 * The program needs no library for this: without the tracer, the functions do nothing. Compile with `pkg-config
 * --cflags rondo`, or with one of Rondo's compiler wrappers. */
#ifndef RONDO_REGION_H
#define RONDO_REGION_H

#ifdef __cplusplus
extern "C" {
#endif

/* These return 0, or -1 for a NULL name. */
__attribute__((weak, visibility("default"))) int rondo_region_begin(const char *name);
__attribute__((weak, visibility("default"))) int rondo_region_end(const char *name);

static inline int rondo_region_mark(int (*mark)(const char *), const char *name)
{
    return mark ? mark(name) : name ? 0 : -1;
}

#define rondo_region_begin(name) rondo_region_mark(rondo_region_begin, name)
#define rondo_region_end(name) rondo_region_mark(rondo_region_end, name)

#ifdef __cplusplus
}
#endif

#endif
