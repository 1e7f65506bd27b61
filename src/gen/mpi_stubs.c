/* Writes the stubs of MPI functions, and the lists from which src/wrap/interpose/mpi makes their entry points. */

#include "gen/stub_body.h"

#include <string.h>

bool is_frequent(const struct entry *entry)
{
    if ((entry->flags & (CALL_PERSISTENT | CALL_SPLIT | CALL_NEIGHBORHOOD)) ||
        (layer_named(entry->layer) == LAYER_MPIIO && strcmp(entry->role, "wait") == 0))
        return false;
    /* MPI_Type_commit comes as often as the brief calls that make and free a datatype, but may take long. */
    if ((entry->flags & CALL_BRIEF) || strcmp(entry->name, "MPI_Type_commit") == 0)
        return !(entry->flags & CALL_LARGE_COUNT);
    if (is_among(entry->role, " collective rma read write "))
        return strstr(entry->descriptor, ":request") == NULL;
    return is_among(entry->role, " send receive exchange probe wait test request ");
}

static const char *signature(const struct symbol *symbol)
{
    const char *tail = strstr(symbol->declared, ", ...");
    int length = (int)(tail != NULL ? (size_t)(tail - symbol->declared) : strlen(symbol->declared));
    return format("int traced_%s(%.*s%sconst void *caller)", symbol->name, length, symbol->declared,
                  length == 0 ? "" : ", ");
}

static void emit_stubs(FILE *out, const struct table *table, bool frequent)
{
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        if (!is_mpi(entry) || is_frequent(entry) != frequent)
            continue;
        struct symbol symbol = symbol_of(entry, NULL);
        if (strcmp(symbol.result, "int") != 0)
            fail(&(struct source){.path = entry->name}, "an MPI function must return int");
        const char *next = format("((__typeof__(&P%s))entry_points_next[ENTRY_POINT_%s])", entry->name, entry->name);
        emit_guard(out, entry->only_if, true);
        (void)fprintf(out, "%s\n", signature(&symbol));
        emit_body(out, &symbol, entry->through != NULL ? entry->through : next, "caller");
        emit_guard(out, entry->only_if, false);
    }
}

void emit_mpi_stubs(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/interpose/mpi/entry_points.h\"\n#include \"wrap/mpi/stub_includes.h\"\n%s",
                  PREAMBLE);
    emit_stubs(out, table, true);
    (void)fputs("#include \"wrap/mpi/cold_stubs.h\"\n\n", out);
    emit_stubs(out, table, false);
}

static void emit_list(FILE *out, const struct table *table, bool is_for_one_mpi)
{
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        if (!is_mpi(entry))
            continue;
        int count = 0;
        for (int i = 0; i < entry->param_count; i++)
            count += entry->params[i].form->lines[LINE_TYPE] != NULL;
        emit_guard(out, is_for_one_mpi ? entry->only_if : NULL, true);
        (void)fprintf(out, "ENTRY_POINT(%s, %d)\n", entry->name, count);
        emit_guard(out, is_for_one_mpi ? entry->only_if : NULL, false);
    }
}

void emit_mpi_entry_points(FILE *out, const struct table *table)
{
    emit_list(out, table, false);
}

void emit_mpi_stub_list(FILE *out, const struct table *table)
{
    emit_list(out, table, true);
}
