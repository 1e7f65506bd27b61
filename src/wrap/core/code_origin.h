/* Whose code an address lies in. */
#pragma once

#include "base/bytes.h"
#include "wrap/interpose/elf_symbols.h"

enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_MPI,       /* does the job's I/O beneath MPI-IO calls, and its own elsewhere */
    ORIGIN_TRANSPORT, /* never does the job's I/O */
};

enum __attribute__((packed)) owner {
    OWNER_USER,
    OWNER_RUNTIME, /* a language's library or MPI's binding, which makes calls for the user's statements */
    OWNER_SYSTEM,  /* starts and ends programs and threads */
};

struct known_caller {
    const void *caller;
    enum origin origin;
    enum owner owner;
};

/* Its name is empty for the program, and NULL if no module holds the address. */
struct dl_phdr_info module_holding(const void *address);
enum owner owner_of(const struct dl_phdr_info *module);
struct known_caller origin_identify(const void *caller);
