/* Writes the stubs of HDF5 and PnetCDF: one for each family of functions, and a small entry point for each function.
 * The generated file is compiled several times, and a PART_ macro selects the part.
 * src/wrap/interpose/libraries/entry_point.h explains the three ways of linking the entry points. */
#include "gen/function_families.h"
#include "gen/stub_body.h"

#include <stdlib.h>

/* A function, with the name of the body that its family shares. */
struct member {
    struct symbol symbol;
    bool is_first;
};

struct members {
    struct member *items;
    size_t count;
};

static struct symbol library_symbol(const struct entry *entry)
{
    struct symbol symbol = symbol_of(entry, NULL);
    if (is_async(entry)) {
        symbol.prototype = symbol.declared =
            format("const char *app_file, const char *app_func, unsigned app_line, %s, hid_t es_id", symbol.declared);
        symbol.passed = format("app_file, app_func, app_line, %s, es_id", symbol.passed);
    }
    return symbol;
}

static struct members members_of(const struct table *table)
{
    size_t room = 1;
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next)
        room++;
    struct members members = {allocate(room * sizeof *members.items), 0};
    const struct symbol *previous = NULL;
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        if (!layer_is_library(layer_named(entry->layer)))
            continue;
        struct member *member = &members.items[members.count++];
        member->symbol = library_symbol(entry);
        member->is_first = previous == NULL || !share_a_body(previous->entry, entry);
        if (!member->is_first)
            member->symbol.body = previous->body;
        previous = &member->symbol;
    }
    return members;
}

static const char *body_signature(const struct symbol *symbol)
{
    return format("PUBLIC %s rondo_traced_%s(%s)", symbol->result, symbol->body,
                  joined(symbol->declared, "const struct library_target *target"));
}

static void emit_family_body(FILE *out, struct symbol symbol)
{

    const char *real = format("((%s (*)(%s))target->real)", symbol.result, symbol.prototype);
    (void)fprintf(out,
                  "%s\n{\n    __attribute__((unused)) const bool is_async = %d;\n"
                  "    if (target->real == NULL)\n        return -1;\n"
                  "    if (!library_is_traced(target, %s))\n        return %s(%s);\n",
                  body_signature(&symbol), is_async(symbol.entry), layer_constant(symbol.entry), real, symbol.passed);
    symbol.function_id = "(enum function_id)target->function";
    emit_body(out, &symbol, real, "target->caller");
    (void)fputs("}\n\n", out);
}

static void emit_bodies(FILE *out, struct members members)
{
    (void)fputs("#include \"wrap/hdf5/capture_hdf5.h\"\n#include \"wrap/pnetcdf/capture_pnetcdf.h\"\n\n", out);
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i].is_first)
            emit_family_body(out, members.items[i].symbol);
}

static void emit_entry_point(FILE *out, const struct symbol *symbol, const char *head, const char *target)
{
    (void)fprintf(out, "%s(%s)\n{\n    return rondo_traced_%s(%s);\n}\n", head, symbol->prototype, symbol->body,
                  joined(symbol->passed, target));
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(((const struct member *)first)->symbol.name, ((const struct member *)second)->symbol.name);
}

/* The installed rondo-hooks.o exports these under the prefix rondo_entry_. The preloadable library takes the same
 * object, with that prefix cut from each name. */
static void emit_dynamic_entry_points(FILE *out, struct members members)
{
    (void)fputs("#include \"wrap/interpose/libraries/resolve_real.h\"\n\n", out);
    for (size_t i = 0; i < members.count; i++) {
        const struct symbol *symbol = &members.items[i].symbol;
        emit_entry_point(
            out, symbol, format("PUBLIC %s rondo_entry_%s", symbol->result, symbol->name),
            format("library_resolve(&(struct library_target){0}, FUNCTION_%s, __builtin_return_address(0), \"%s\")",
                   symbol->name, symbol->name));
    }
}

static void emit_entry_point_list(FILE *out, struct members members)
{
    (void)fputs("#include \"wrap/interpose/libraries/resolve_real.h\"\n\n", out);
    for (size_t i = 0; i < members.count; i++)
        (void)fprintf(out, "void rondo_entry_%s(void);\n", members.items[i].symbol.name);
    (void)fputs("const struct library_entry_point LIBRARY_ENTRY_POINTS[] = {\n", out);
    for (size_t i = 0; i < members.count; i++)
        (void)fprintf(out, "    {\"%1$s\", rondo_entry_%1$s},\n", members.items[i].symbol.name);
    (void)fprintf(out, "    {0, 0},\n};\nconst size_t LIBRARY_ENTRY_POINT_COUNT = %zu;\n", members.count);
}

static void emit_archive_entry_points(FILE *out, struct members members, enum layer layer)
{
    (void)fputs("#include \"wrap/interpose/libraries/weak_queries.h\"\n\n", out);
    for (size_t i = 0; i < members.count; i++) {
        const struct symbol *symbol = &members.items[i].symbol;
        if (layer_named(symbol->entry->layer) != layer)
            continue;
        (void)fprintf(out, "__attribute__((weak)) void __real_%s(void);\n", symbol->name);
        emit_entry_point(
            out, symbol, format("PUBLIC %s __wrap_%s", symbol->result, symbol->name),
            format("&(struct library_target){FUNCTION_%s, __builtin_return_address(0), __real_%s, &ARCHIVED}",
                   symbol->name, symbol->name));
    }
}

void emit_library_stubs(FILE *out, const struct table *table)
{
    struct members members = members_of(table);
    (void)fprintf(out, "#include \"wrap/core/call.h\"\n#include \"wrap/interpose/libraries/entry_point.h\"\n%s",
                  PREAMBLE);
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i].is_first)
            (void)fprintf(out, "%s;\n", body_signature(&members.items[i].symbol));
    (void)fputs("\n#if defined PART_hdf5\n", out);
    emit_archive_entry_points(out, members, LAYER_HDF5);
    (void)fputs("\n#elif defined PART_pnetcdf\n", out);
    emit_archive_entry_points(out, members, LAYER_PNETCDF);
    (void)fputs("\n#elif !defined PART_entry_points && !defined PART_list\n", out);
    emit_bodies(out, members);
    qsort(members.items, members.count, sizeof *members.items, compare_names);
    (void)fputs("\n#elif defined PART_entry_points\n", out);
    emit_dynamic_entry_points(out, members);
    (void)fputs("\n#else\n", out);
    emit_entry_point_list(out, members);
    (void)fputs("#endif\n", out);
}
