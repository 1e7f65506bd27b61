#include "gen/mpi_table.h"

#include <string.h>

/* `words` has a space on each side of each word. */
static bool is_among(const char *word, const char *words)
{
    return strstr(words, format(" %s ", word)) != NULL;
}

void drop_absent_functions(struct table *table, const char *path)
{
    struct source source = source_open(path);
    const char *present = " ";
    for (char *name; (name = source_next(&source)) != NULL;)
        present = format("%s%s ", present, trim(name));
    for (struct entry **at = &table->entries; *at != NULL;) {
        if (is_mpi(*at) && !is_among((*at)->name, present))
            *at = (*at)->next;
        else
            at = &(*at)->next;
    }
}

bool is_frequent(const struct entry *entry)
{
    if (strstr(entry->name, "_init") != NULL || strstr(entry->name, "_begin") != NULL ||
        strstr(entry->name, "_end") != NULL || strstr(entry->name, "Neighbor") != NULL)
        return false;
    if (is_among(entry->role, " collective rma read write "))
        return strstr(entry->descriptor, ":request") == NULL;
    return is_among(entry->role, " send receive exchange probe wait test request ");
}
