/* What a program's file says about how it can be traced. The command `rondo run` uses this too. Nothing allocates. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every copy of the tracer carries an ELF note of this name, which outlives `strip`. */
#define TRACER_NOTE "Rondo"
#define PRELOAD_NAME "librondo-preload.so"

struct program {
    bool has_tracer;    /* it is relinked */
    bool is_static;     /* no loader reads LD_PRELOAD */
    bool is_privileged; /* it changes user or group, or gains capabilities, so the loader ignores LD_PRELOAD */
    bool is_foreign;    /* for another processor or word size */
};

/* For a script, that of its interpreter. All false if the file cannot be read. */
struct program program_inspect(const char *path);
/* Searches a list of directories as execvp does; NULL stands for the default. A name with a slash is its own path. */
bool program_find(const char *name, const char *directories, char path[PATH_MAX]);

struct note {
    const uint8_t *data; /* NULL if there is none */
    size_t size;
};

struct note program_find_note(const void *notes, size_t size, const char *name, uint32_t type);

enum { TRACER_NOTE_TYPE = 1 };
