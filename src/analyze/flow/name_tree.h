/* The names of a workflow's files as a tree of directories, which follows symbolic links and moves whole directories.
 */
#pragma once

#include "base/command/string_table.h"

struct flow_file;
struct flow_step;

struct file_name {
    const char *path;
    struct file_name *parent, *children, *next;
    struct flow_file *file; /* stays after its removal, because an open descriptor still goes by the name */
    bool is_gone;
    const struct flow_step *removed_by;
    int64_t removed_on;       /* that step's rank */
    const char *target;       /* if it is a symbolic link */
    const char *noted_target; /* of a link that a tracer came across; "" if they disagree */
    bool is_changed;          /* the workflow has made or removed it, so that note no longer counts */
};

struct name_tree {
    struct arena *arena;
    struct string_table names;
    bool has_links;
};

struct name_tree name_tree_open(struct arena *arena);
/* Returns the entry for a path as it is spelled. */
struct file_name *name_at(struct name_tree *tree, const char *path);
/* The same after following the links in it. The last component is followed only with `follows_last`. */
struct file_name *name_resolve(struct name_tree *tree, const char *path, bool follows_last);
struct file_name *name_below(struct name_tree *tree, const struct file_name *directory, const char *component,
                             size_t length);
void name_note_link(struct name_tree *tree, const char *path, const char *target);
