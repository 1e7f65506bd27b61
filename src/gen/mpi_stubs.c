/* Writes the stubs of MPI functions, which call PMPI. */
#include "gen/stubs.h"

void emit_mpi_stubs(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/mpi/kinds.h\"\n%s", PREAMBLE);
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        if (!is_mpi(entry))
            continue;
        struct symbol symbol = symbol_of(entry, NULL);
        emit_guard(out, entry->only_if, true);
        (void)fprintf(out, "PUBLIC %s %s(%s)\n", symbol.result, symbol.name,
                      *symbol.declared == '\0' ? "void" : symbol.declared);
        emit_body(out, &symbol, entry->through != NULL ? entry->through : format("P%s", entry->name),
                  "__builtin_return_address(0)");
        emit_guard(out, entry->only_if, false);
    }
}
