#include "analyze/flow/name_tree.h"

#include "model/events/analysis_context.h"

struct name_tree name_tree_open(struct arena *arena)
{
    return (struct name_tree){arena, .names = STRING_TABLE_OF(arena, struct file_name)};
}

/* The root has the empty path. */
struct file_name *name_at(struct name_tree *tree, const char *path)
{
    struct string_entry *entry = string_table_add(&tree->names, path);
    struct file_name *first = ITEM_OF(entry, struct file_name);
    for (struct file_name *name = first, *child = NULL; name != NULL;) {
        bool is_new = name->path == NULL;
        name->path = entry->text;
        if (child != NULL) {
            child->parent = name;
            child->next = name->children;
            name->children = child;
        }
        const char *slash = is_new ? strrchr(entry->text, '/') : NULL;
        if (slash != NULL)
            entry =
                string_table_add(&tree->names, arena_string(tree->arena, entry->text, (size_t)(slash - entry->text)));
        child = name;
        name = slash == NULL ? NULL : ITEM_OF(entry, struct file_name);
    }
    return first;
}

struct file_name *name_below(struct name_tree *tree, const struct file_name *directory, const char *component,
                             size_t length)
{
    enum { LONGEST = ARENA_SCRATCH_BYTES };
    char *path = arena_scratch(tree->arena);
    snprintf(path, LONGEST, "%s/%.*s", directory->path, (int)length, component);
    return name_at(tree, path);
}

static const char *target_of(const struct file_name *name)
{
    const char *target = name->is_changed ? name->target : name->noted_target;
    return target != NULL && *target != '\0' ? target : NULL;
}

static struct file_name *walk(struct name_tree *tree, struct file_name *from, const char *path, bool follows_last,
                              int *links_left)
{
    struct file_name *at = *path == '/' ? name_at(tree, "") : from;
    for (size_t length; *(path += strspn(path, "/")) != '\0'; path += length) {
        length = strcspn(path, "/");
        if (length <= 2 && strncmp(path, "..", length) == 0) {
            at = length == 2 && at->parent != NULL ? at->parent : at;
            continue;
        }
        struct file_name *next = name_below(tree, at, path, length);
        bool follows = target_of(next) != NULL && (follows_last || path[length] != '\0') && --*links_left >= 0;
        at = follows ? walk(tree, at, target_of(next), true, links_left) : next;
    }
    return at;
}

struct file_name *name_resolve(struct name_tree *tree, const char *path, bool follows_last)
{
    enum { MOST_LINKS = 40 };
    struct file_name *spelled = name_at(tree, path);
    bool has_link = false;
    for (const struct file_name *name = spelled; tree->has_links && name != NULL; name = name->parent)
        has_link |= target_of(name) != NULL;
    bool needs_walk = *path == '/' && (has_link || strstr(path, "/.") != NULL);
    return needs_walk ? walk(tree, NULL, path, follows_last, &(int){MOST_LINKS}) : spelled;
}

void name_note_link(struct name_tree *tree, const char *path, const char *target)
{
    struct file_name *name = name_at(tree, path);
    name->noted_target = name->noted_target == NULL || strcmp(name->noted_target, target) == 0 ? target : "";
    tree->has_links = true;
}
