/* Writes values as text or JSON. Output collects in a small buffer, since stdio costs more per call than a field does.
 */
#pragma once

#include "format/descriptor.h"
#include "rondo/trace.h"

struct printer {
    FILE *out;
    struct buffer *buffer; /* takes the output if there is no file */
    bool json;
    size_t used;
    char data[2048];
};

static inline void printer_start(struct printer *printer, FILE *out, rondo_style style)
{
    printer->out = out;
    printer->json = style == RONDO_JSON;
    printer->used = 0;
}

void printer_flush(struct printer *printer);
/* Flushes, and passes the bytes on at once. */
void printer_pass(struct printer *printer, const void *data, size_t size);

static inline void put_char(struct printer *printer, char letter)
{
    if (UNLIKELY(printer->used == sizeof printer->data))
        printer_flush(printer);
    printer->data[printer->used++] = letter;
}

static inline void put_bytes(struct printer *printer, const void *data, size_t size)
{
    if (UNLIKELY(size > sizeof printer->data - printer->used)) {
        printer_pass(printer, data, size);
        return;
    }
    memcpy(printer->data + printer->used, data, size);
    printer->used += size;
}

static inline void put_text(struct printer *printer, const char *text)
{
    put_bytes(printer, text, strlen(text));
}

void put_unsigned(struct printer *printer, uint64_t value);
void put_signed(struct printer *printer, int64_t value);
/* The inside of a quoted string. */
void put_escaped(struct printer *printer, struct slice text);
/* One decoded integer of a kind, by name where it has one. */
void put_value(struct printer *printer, const struct kind *kind, int64_t value);

void put_string(struct printer *printer, const char *text);
/* A call's arguments, without brackets around them. */
void put_args(struct printer *printer, const rondo_call *call);
/* Whether a derived parameter can appear among the arguments or the notes. */
bool may_be_shown(const rondo_param *param);
/* If it has any: the opening, which ends in a brace, and the rest of a JSON object. */
void put_json_notes(struct printer *printer, const rondo_call *call, const char *opening);
void put_param(struct printer *printer, const rondo_call *call, int index);
void put_result(struct printer *printer, const rondo_call *call);

/* The names of a status's columns. A completion has a request before them. */
enum { STATUS_MEMBERS = 3 };
extern const char *const STATUS_MEMBER_NAMES[STATUS_MEMBERS];
