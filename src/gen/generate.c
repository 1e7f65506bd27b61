#include "gen/generate.h"

#include "config.h"
#include "gen/function_families.h"

#include <errno.h>
#include <string.h>

static const struct output {
    const char *name;
    void (*emit)(FILE *, const struct table *);
} OUTPUTS[] = {
    {"functions.h", emit_functions},
    {"posix_stubs.c", emit_posix_stubs},
    {"hooks.c", emit_hooks},
    {"mpi_stubs.c", emit_mpi_stubs},
    {"dispatch.c", emit_dispatch},
    {"region_stubs.c", emit_region_stubs},
    {"library_stubs.c", emit_library_stubs},
    {"mpi_entry_points.def", emit_mpi_entry_points},
    {"mpi_stubs.def", emit_mpi_stub_list},
};

static bool is_built(enum layer layer)
{
#ifdef RONDO_WITHOUT_HDF5
    if (layer == LAYER_HDF5)
        return false;
#endif
#ifdef RONDO_WITHOUT_PNETCDF
    if (layer == LAYER_PNETCDF)
        return false;
#endif
    return layer < LAYERS;
}

bool read_kinds(const char *path, struct table *kinds)
{
    if (setjmp(failure) != 0)
        return false;
    parse_kinds(path, kinds);
    return true;
}

/* Removes the layers that configure turned off, and the MPI functions that the file at `path` does not list. That file
 * has a name on each line. If `path` is NULL, all MPI functions are kept. */
static void drop_absent_functions(struct table *table, const char *path)
{
    struct source source = path != NULL ? source_open(path) : (struct source){0};
    const char *present = " ";
    for (char *name; path != NULL && (name = source_next(&source)) != NULL;)
        present = format("%s%s ", present, trim(name));
    for (struct entry **at = &table->entries; *at != NULL;) {
        if (!is_built(layer_named((*at)->layer)) || (path != NULL && is_mpi(*at) && !is_among((*at)->name, present)))
            *at = (*at)->next;
        else
            at = &(*at)->next;
    }
}

/* The sources are compiled once for each MPI, with a macro for each function that it has. */
static void guard_mpi_functions(struct table *table)
{
    for (struct entry *entry = table->entries; entry != NULL; entry = entry->next)
        if (is_mpi(entry))
            entry->only_if = format("defined HAVE_%s && (%s)", entry->name, entry->only_if ? entry->only_if : "1");
}

static void write_file(const struct table *table, const char *directory, const struct output *output)
{
    struct source target = {.path = format("%s/%s", directory, output->name)};
    FILE *out = fopen(target.path, "w");
    if (out == NULL)
        fail(&target, "%s", strerror(errno));
    (void)fputs("/* Generated from wrappers.def and src/gen/kinds.def. */\n", out);
    output->emit(out, table);
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        fail(&target, "%s", strerror(errno));
}

static void write_all(struct table table, const char *wrappers, const char *directory, const char *present)
{
    parse_wrappers(wrappers, &table);
    expand_families(&table);
    /* Readers need these even for functions that this build cannot trace, since a trace may come from another build. */
    write_file(&table, directory, &(struct output){"call_meanings.def", emit_meanings});
    drop_absent_functions(&table, present);
    guard_mpi_functions(&table);
    for (size_t i = 0; i < sizeof OUTPUTS / sizeof *OUTPUTS; i++)
        write_file(&table, directory, &OUTPUTS[i]);
}

static bool try_to_write(const struct table *kinds, const char *wrappers, const char *directory, const char *present)
{
    if (setjmp(failure) != 0)
        return false;
    write_all(*kinds, wrappers, directory, present);
    return true;
}

bool generate(const struct table *kinds, const char *wrappers, const char *directory, const char *present)
{
    const void *before = latest_allocation();
    bool is_written = try_to_write(kinds, wrappers, directory, present);
    release_since(before);
    return is_written;
}
