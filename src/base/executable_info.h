/* Inspects a program's file to find out whether the tracer can be loaded into it. Both the tracer and `rondo run` use
 * this. Nothing here allocates memory. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rondo marks programs and libraries with ELF notes of this name, which `strip` does not remove. */
#define RONDO_NOTE "Rondo"
#define TRACER_NOTE_TYPE 1 /* the module holds a copy of the tracer */
#define REPLAY_NOTE_TYPE 2 /* the program is rondo-replay */
#define NOTE_HEADER(type) ".pushsection .note.rondo, \"a\", %note\n.balign 4\n.long 6, 0, " #type "\n"
#define DEFINE_RONDO_NOTE(type) __asm__(NOTE_HEADER(type) ".asciz \"" RONDO_NOTE "\"\n.balign 4\n.popsection")
_Static_assert(sizeof RONDO_NOTE == 6, "the note gives the size of its name");

#define PRELOAD_NAME "librondo-preload.so"

struct program {
    bool has_tracer;    /* the tracer is linked into it */
    bool is_static;     /* it has no dynamic loader to read LD_PRELOAD */
    bool is_privileged; /* it changes user or group, or gains capabilities, so the loader ignores LD_PRELOAD */
    bool is_foreign;    /* it is for another processor or word size */
};

/* For a script, this describes the interpreter. All fields are false if the file cannot be read. */
struct program executable_inspect(const char *path);
/* Finds a program as execvp() does. `directories` is like PATH, or NULL for the default. */
bool executable_find(const char *name, const char *directories, char path[PATH_MAX]);

struct elf_note {
    const uint8_t *data; /* NULL if there is no such note */
    size_t size;
};

struct elf_note elf_find_note(const void *notes, size_t size, const char *name, uint32_t type);
