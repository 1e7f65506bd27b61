/* What the text exports (CSV, DXT and Perfetto) add to base/buffered_printer.h: a printer that fails the analysis when
 * the file cannot be written, and a cache of escaped strings. */
#pragma once

#include "base/buffered_printer.h"
#include "model/events/analysis_context.h"

#include <errno.h>

static inline void fail_export(void *analysis)
{
    analysis_fail(analysis, "cannot write the export: %s", strerror(errno));
}

static inline struct printer *export_printer(struct analysis *analysis, FILE *out)
{
    enum { BLOCK_BYTES = 1 << 16 };
    struct printer *printer = ARENA_NEW(&analysis->lasting, struct printer, 1);
    printer_start(printer, out, true);
    printer_use_block(printer, ARENA_NEW(&analysis->lasting, char, BLOCK_BYTES), BLOCK_BYTES);
    printer->on_write_error = fail_export;
    printer->context = analysis;
    return printer;
}

/* A string and its escaped form. The exports keep one for each token's file name, since the token's next call mostly
 * names the same file. It starts zeroed. */
struct escaped {
    struct buffer raw, text;
};

ALWAYS_INLINE struct slice escape_cached(struct analysis *analysis, struct escaped *last, const char *text,
                                         void (*escape)(struct buffer *out, const char *text))
{
    if (UNLIKELY(last->raw.size == 0 || strcmp((const char *)last->raw.data, text) != 0)) {
        last->raw.arena = last->text.arena = &analysis->lasting;
        last->raw.size = last->text.size = 0;
        write_bytes(&last->raw, text, strlen(text) + 1);
        buffer_room(&last->text, 1); /* so that an empty text has an address */
        escape(&last->text, text);
    }
    return buffer_slice(&last->text);
}
