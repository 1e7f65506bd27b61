/* Tells whether a code address belongs to the program, to MPI or to a runtime, by the module that holds it. */
#pragma once

#include "base/bytes.h"
#include "base/executable_info.h"
#include "wrap/interpose/loaded_modules.h"

enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_MPI,       /* its I/O is the job's only inside MPI-IO calls */
    ORIGIN_TRANSPORT, /* a network or launcher library, or librt, whose calls are never the job's */
};

enum __attribute__((packed)) owner {
    OWNER_USER,
    OWNER_RUNTIME, /* a language's library or MPI binding, which makes calls on behalf of the user's code */
    OWNER_SYSTEM,  /* the C library or the dynamic loader */
};

struct known_caller {
    const void *caller;
    enum origin origin;
    enum owner owner;
};

/* Returns the content of the module's ELF note with this name and type. */
struct elf_note module_find_note(const loaded_module *module, const char *name, uint32_t type);
/* Returns the C library's function, or NULL if the program, a sanitizer or a runtime has put its own in that place. */
void *libc_function(const char *name);
enum owner owner_of(const loaded_module *module);
struct known_caller origin_identify(const void *caller);
