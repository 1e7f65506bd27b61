/* A call's arguments, notes and result as `rondo dump --json` has them. Most calls repeat a recent one, so the texts
 * are remembered. */
#pragma once

#include "model/call_printer.h"

struct phrasebook {
    struct phrase *recent;
    struct grammar *grammars; /* by function */
    uint8_t *misses;          /* by token, lately */
    struct buffer text;
    struct printer printer;
};

void phrasebook_open(struct phrasebook *book, struct arena *arena, const rondo_trace *trace);
/* Appends a JSON object to each, but none if there are no notes. */
void phrase_call(struct phrasebook *book, const rondo_call *call, struct buffer *args, struct buffer *notes);
/* The name of a parameter's value, or with -1 of the result. NULL if it is a number, which it then sets. Either is the
 * book's text until its next use. */
const char *phrase_value(struct phrasebook *book, const rondo_call *call, int param, int64_t *number);
