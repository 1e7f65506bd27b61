/* Runs Graphviz's `dot` to lay out a graph. It is run and not linked, so that Rondo works without it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Escapes and shortens text for use between the quotes of a label. */
void dot_print_text(FILE *out, struct arena *arena, const char *text);
/* `print` writes the graph in DOT. Returns the SVG, or NULL with the cause in `error`. */
const char *dot_to_svg(struct arena *arena, void (*print)(FILE *out, const void *graph), const void *graph,
                       rondo_error *error);
