#include "gen/function_families.h"

#include "config.h"

#include <ctype.h>

enum { MOST_CHOICES = 12 };

static const struct mark {
    const char *text;
    const char *choices[MOST_CHOICES + 1];
} MARKS[] = {
    {"_TYPE",
     {"_text", "_schar", "_uchar", "_short", "_ushort", "_int", "_uint", "_long", "_float", "_double", "_longlong",
      "_ulonglong"}},
    {"_NUMBER",
     {"_schar", "_uchar", "_ubyte", "_short", "_ushort", "_int", "_uint", "_long", "_float", "_double", "_longlong",
      "_ulonglong"}},
    {"_ALL", {"", "_all"}},
    {"_ACCESS", {"_put", "_get"}},
    {"_POST", {"_iput", "_bput", "_iget"}},
    {"_MULTIPLE", {"_mput", "_mget"}},
    {"_ASYNC", {"", "_async"}},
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

static const struct mark *mark_in(const char *name)
{
    for (const struct mark *mark = MARKS; mark < MARKS + sizeof MARKS / sizeof *MARKS; mark++)
        if (strstr(name, mark->text) != NULL)
            return mark;
    return NULL;
}

static const char *filled_in(const char *name, const struct mark *mark, const char *choice)
{
    const char *start = strstr(name, mark->text), *rest = start + strlen(mark->text);
    /* The asynchronous form of H5Dopen2 is H5Dopen_async. */
    if (strcmp(choice, "_async") == 0 && start > name && isdigit((unsigned char)start[-1]))
        start--;
    return format("%.*s%s%s", (int)(start - name), name, choice, rest);
}

/* Returns the new end of the list. */
static struct entry **append_members(struct entry **end, const struct entry *family, const char *name)
{
    const struct mark *mark = mark_in(name);
    if (mark != NULL) {
        for (const char *const *choice = mark->choices; *choice != NULL; choice++)
            end = append_members(end, family, filled_in(name, mark, *choice));
        return end;
    }
    struct entry *member = allocate(sizeof *member);
    *member = *family;
    member->name = name;
    if (strcmp(family->role, "move") == 0)
        member->role = strstr(name, "get_") != NULL ? "read" : "write";
    char *params = format("%s", family->descriptor);
    for (int words = 0; words < 3; words++)
        take_word(&params);
    member->descriptor = format("%s %s %s%s%s", family->layer, name, member->role, *params == '\0' ? "" : " ", params);
    *end = member;
    return &member->next;
}

void expand_families(struct table *table)
{
    struct entry **end = &table->entries;
    for (struct entry *entry = table->entries, *next; entry != NULL; entry = next) {
        enum layer layer = layer_named(entry->layer);
        next = entry->next;
        if (!layer_is_library(layer)) {
            *end = entry;
            end = &entry->next;
        } else if (is_built(layer)) {
            end = append_members(end, entry, entry->name);
        }
    }
    *end = NULL;
}

bool is_async(const struct entry *entry)
{
    return strstr(entry->name, "_async") != NULL;
}

bool share_a_body(const struct entry *first, const struct entry *second)
{
    /* Only copies of one entry point to the same text. */
    return first->params[0].name == second->params[0].name && is_async(first) == is_async(second);
}
