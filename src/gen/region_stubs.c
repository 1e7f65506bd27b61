/* Writes the functions of rondo/region.h, which do nothing except check their argument and get recorded. */
#include "gen/stub_body.h"

void emit_region_stubs(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/core/capture.h\"\n%s#define CHECK_NAME(name) ((name) != NULL ? 0 : -1)\n",
                  PREAMBLE);
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        if (layer_named(entry->layer) != LAYER_REGION)
            continue;
        struct symbol symbol = symbol_of(entry, NULL);
        (void)fprintf(out, "PUBLIC %s %s(%s)\n", symbol.result, symbol.name, symbol.declared);
        emit_body(out, &symbol, "CHECK_NAME", "__builtin_return_address(0)");
    }
}
