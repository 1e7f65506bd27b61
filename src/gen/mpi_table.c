#include "gen/mpi_table.h"

#include "config.h"

#include <string.h>

/* `words` has a space on each side of each word. */
static bool is_among(const char *word, const char *words)
{
    return strstr(words, format(" %s ", word)) != NULL;
}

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

void drop_absent_functions(struct table *table, const char *path)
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

bool is_frequent(const struct entry *entry)
{
    if ((entry->flags & (CALL_PERSISTENT | CALL_SPLIT | CALL_NEIGHBORHOOD)) ||
        (layer_named(entry->layer) == LAYER_MPIIO && strcmp(entry->role, "wait") == 0))
        return false;
    if (is_among(entry->role, " collective rma read write "))
        return strstr(entry->descriptor, ":request") == NULL;
    return is_among(entry->role, " send receive exchange probe wait test request ");
}
