#include "gen/function_families.h"

#include <ctype.h>

enum { MOST_CHOICES = 12 };

#define WIDER_TYPES                                                                                  \
    {.text = "_short"}, {.text = "_ushort"}, {.text = "_int"}, {.text = "_uint"}, {.text = "_long"}, \
        {.text = "_float"}, {.text = "_double"}, {.text = "_longlong"},                              \
    {                                                                                                \
        .text = "_ulonglong"                                                                         \
    }

/* What a mark in a family's name may stand for, and what that adds to the member's meaning. */
static const struct mark {
    const char *text;
    struct choice {
        const char *text;
        unsigned flags;
        const char *role; /* NULL if it stays the family's */
    } choices[MOST_CHOICES + 1];
} MARKS[] = {
    {"_TYPE", {{.text = "_text"}, {.text = "_schar"}, {.text = "_uchar"}, WIDER_TYPES}},
    {"_NUMBER", {{.text = "_schar"}, {.text = "_uchar"}, {.text = "_ubyte"}, WIDER_TYPES}},
    {"_ALL", {{"", 0, NULL}, {"_all", CALL_COLLECTIVE, NULL}}},
    {"_ACCESS", {{"_put", 0, "write"}, {"_get", 0, "read"}}},
    {"_POST",
     {{"_iput", CALL_NONBLOCKING, "write"}, {"_bput", CALL_NONBLOCKING, "write"}, {"_iget", CALL_NONBLOCKING, "read"}}},
    {"_MULTIPLE", {{"_mput", 0, "write"}, {"_mget", 0, "read"}}},
    {"_ASYNC", {{"", 0, NULL}, {"_async", CALL_NONBLOCKING, NULL}}},
};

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

/* Appends a member for each way to fill in the marks that are left in its name. Returns the new end of the list. */
static struct entry **append_members(struct entry **end, struct entry family)
{
    const struct mark *mark = mark_in(family.name);
    if (mark != NULL) {
        for (const struct choice *choice = mark->choices; choice->text != NULL; choice++) {
            struct entry member = family;
            member.name = filled_in(family.name, mark, choice->text);
            member.flags |= choice->flags;
            member.role = choice->role != NULL ? choice->role : family.role;
            end = append_members(end, member);
        }
        return end;
    }
    char *params = format("%s", family.descriptor);
    for (int words = 0; words < 3; words++)
        take_word(&params);
    family.descriptor =
        format("%s %s %s%s%s", family.layer, family.name, family.role, *params == '\0' ? "" : " ", params);
    *end = allocate(sizeof family);
    **end = family;
    return &(*end)->next;
}

void expand_families(struct table *table)
{
    struct entry **end = &table->entries;
    for (struct entry *entry = table->entries, *next; entry != NULL; entry = next) {
        next = entry->next;
        if (layer_is_library(layer_named(entry->layer))) {
            entry->family = entry;
            end = append_members(end, *entry);
        } else {
            *end = entry;
            end = &entry->next;
        }
    }
    *end = NULL;
}

bool is_async(const struct entry *entry)
{
    return layer_named(entry->layer) == LAYER_HDF5 && (entry->flags & CALL_NONBLOCKING);
}

bool share_a_body(const struct entry *first, const struct entry *second)
{
    return first->family == second->family && is_async(first) == is_async(second);
}
