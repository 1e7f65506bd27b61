/* Prints a trace's loops with more choices than rondo_print_loops() has: in full, or as an outline. */
#pragma once

#include "rondo/trace.h"

/* A place in the program from which a call was made. Whatever is unknown is NULL. */
struct code_place {
    const char *function, *file;
    int line;
    bool is_runtime; /* it is in a runtime library or a system header, and not in the user's own code */
};

struct listing_options {
    rondo_loop_filter filter;
    bool shows_requests;
    /* Stores a frame's place and then the places at which that was inlined, and returns how many it stored: from 1 to
     * `room`. If this is NULL, a place is shown as a module and an offset. */
    size_t (*find_places)(const rondo_frame *frame, struct code_place *places, size_t room, void *context);
    void *context;
    bool *is_empty; /* if set, print_outline() stores whether it had no call to show */
};

/* Prints every line. */
bool print_listing(FILE *out, const rondo_trace *trace, const struct listing_options *options, rondo_error *error);
/* Prints about a hundred lines. Each starts with OUTLINE_MARGIN characters, which may hold its share of the run. */
bool print_outline(FILE *out, const rondo_trace *trace, const struct listing_options *options, rondo_error *error);

enum { OUTLINE_MARGIN = 6 };
