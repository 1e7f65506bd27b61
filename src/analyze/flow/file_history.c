/* Follows each file of a workflow through the events on its names, and adds up what each step did to it. */
#include "analyze/flow/file_events.h"
#include "analyze/flow/name_tree.h"
#include "format/mount_table.h"

#include <math.h>

struct history_builder {
    struct flow *flow;
    struct name_tree tree;
    struct vector files;
    struct table accesses; /* by file, step and direction: 1 + its place */
    struct table aliases;  /* by file and name */
};

static struct flow_file *new_file(struct history_builder *builder, struct file_name *name)
{
    name->file = ARENA_NEW(builder->flow->arena, struct flow_file, 1);
    *name->file = (struct flow_file){.path = name->path, .links = 1};
    name->is_gone = false;
    return name->file;
}

/* Emptying a file changes it under all its hard links. */
static struct flow_file *file_of(struct history_builder *builder, struct file_name *name)
{
    while (name->file != NULL && name->file->successor != NULL)
        name->file = name->file->successor;
    return name->file != NULL ? name->file : new_file(builder, name);
}

static void add_name(struct history_builder *builder, struct flow_file *file, const char *path)
{
    struct arena *arena = builder->flow->arena;
    uint64_t key = hash_pair(arena_ref(arena, file), hash_bytes(path, strlen(path), 0));
    if (strcmp(path, file->path) == 0 || table_get(arena, &builder->aliases, key) != 0)
        return;
    table_put(arena, &builder->aliases, key, true);
    *VECTOR_PUSH(arena, &file->names, const char *) = path;
}

static void set_path(struct history_builder *builder, struct flow_file *file, const char *path)
{
    const char *old = file->path, **names = VECTOR_ITEMS(builder->flow->arena, &file->names, const char *);
    file->path = path;
    for (size_t i = 0; i < file->names.count; i++) {
        if (strcmp(names[i], path) == 0) {
            names[i] = old;
            return;
        }
    }
    add_name(builder, file, old);
}

static void add_access(struct history_builder *builder, struct flow_file *file, const struct file_event *event)
{
    struct arena *arena = builder->flow->arena;
    enum io_op op = event->action == ACTION_WRITE ? OP_WRITE : OP_READ;
    uint64_t key = hash_pair(arena_ref(arena, file), (uint64_t)arena_ref(arena, event->step) << 1 | op);
    uint64_t place = table_get(arena, &builder->accesses, key);
    if (file->accesses[OP_READ].count + file->accesses[OP_WRITE].count == 0) {
        const rondo_info *info = event->step->member->info;
        size_t mount = mount_of(info, event->path);
        file->file_system = mount < info->mount_count ? info->mounts[mount].type : NULL;
        file->host = event->host;
        *VECTOR_PUSH(arena, &builder->files, struct flow_file *) = file;
    }
    if (place == 0) {
        *VECTOR_PUSH(arena, &file->accesses[op], struct flow_access) =
            (struct flow_access){event->step, .start = event->start};
        table_put(arena, &builder->accesses, key, place = file->accesses[op].count);
    }
    struct flow_access *access = &accesses_of(builder->flow, file, op)[place - 1];
    access->end = fmax(access->end, event->end);
    access->is_mapped |= event->is_mapped;
    access->layer_bytes[event->layer] += event->bytes;
    access->layer_seconds[event->layer] += event->seconds;
    file->host = file->host == event->host ? file->host : MANY_HOSTS;
    /* A mapping may be longer than its file. */
    file->size = event->is_mapped && file->size > 0 ? file->size : fmax(file->size, event->extent);
    file->printed += event->printed;
    file->size = fmax(file->size, file->printed);
    if (strstr(event->path, "/../") == NULL && strstr(event->path, "/./") == NULL)
        add_name(builder, file, event->path);
}

/* A launcher writes what its ranks print, and is not traced. A shell opens that file in the child, or just before it.
 */
static struct flow_step *unseen_writer(const struct flow *flow, const struct flow_file *file, double read_at)
{
    static const double CLOCK_SLACK = 1e-6;
    struct flow_step *writer = NULL;
    if (file->emptied_by->is_mpi || file->emptied_by->is_untraced)
        return file->emptied_by;
    for (size_t i = 0; i < flow->step_count; i++) {
        struct flow_step *step = flow->steps[i];
        if (step->parent == file->emptied_by && step->absorbed_by == NULL && (step->is_mpi || step->is_untraced) &&
            step->start > file->emptied_at - CLOCK_SLACK && step->start < (writer != NULL ? writer->start : read_at))
            writer = step;
    }
    return writer;
}

/* Estimated times may put a write after the read of its data, so this waits until all writes are known. */
static void infer_write(struct history_builder *builder, struct flow_file *file)
{
    if (file->emptied_by == NULL || file->accesses[OP_WRITE].count > 0 || builder->flow->may_lack_reads)
        return;
    struct flow_step *writer = unseen_writer(builder->flow, file, accesses_of(builder->flow, file, OP_READ)->start);
    if (writer != NULL)
        *VECTOR_PUSH(builder->flow->arena, &file->accesses[OP_WRITE], struct flow_access) =
            (struct flow_access){writer, file->size, .start = writer->start, .end = writer->end, .is_inferred = true};
}

static void remove_name(struct history_builder *builder, struct file_name *name, const struct file_event *event,
                        bool is_replaced)
{
    struct flow_file *file = name->file == NULL || name->is_gone ? NULL : file_of(builder, name);
    if (file != NULL && --file->links == 0)
        *(is_replaced ? &file->is_replaced : &file->is_removed) = true;
    for (size_t i = file == NULL || file->links == 0 || file->path != name->path ? 0 : file->names.count; i-- > 0;) {
        const struct file_name *other =
            name_at(&builder->tree, VECTOR_ITEMS(builder->flow->arena, &file->names, const char *)[i]);
        if (other->file == file && !other->is_gone) {
            set_path(builder, file, other->path);
            break;
        }
    }
    name->is_gone = name->is_changed = true;
    name->target = NULL;
    name->removed_by = event->step;
    name->removed_on = event->rank;
}

static bool is_within(const struct file_name *name, const struct file_name *directory)
{
    while (name != NULL && name != directory)
        name = name->parent;
    return name != NULL;
}

static void rename_name(struct history_builder *builder, struct file_name *from, struct file_name *to,
                        const struct file_event *event)
{
    bool has_file = from->file != NULL && !from->is_gone;
    for (struct file_name *child = from->children; child != NULL; child = child->next) {
        const char *component = strrchr(child->path, '/') + 1;
        if (!child->is_gone || child->children != NULL)
            rename_name(builder, child, name_below(&builder->tree, to, component, strlen(component)), event);
    }
    remove_name(builder, to, event, true);
    to->file = has_file ? file_of(builder, from) : NULL;
    to->target = from->target;
    to->is_gone = false;
    if (has_file) {
        to->file->links++;
        set_path(builder, to->file, to->path);
    }
    remove_name(builder, from, event, false);
}

static bool has_other_users(const struct flow *flow, const struct flow_file *file, const struct flow_step *step)
{
    bool has_others = file->accesses[OP_WRITE].count == 0 && file->accesses[OP_READ].count > 0;
    for (enum io_op op = 0; (int)op < DIRECTIONS; op++)
        for (size_t i = 0; i < file->accesses[op].count && !has_others; i++)
            has_others = accesses_of(flow, file, op)[i].step != step;
    return has_others;
}

/* A step that rewrites its own file, such as a checkpoint, still has one file. */
static void empty_file(struct history_builder *builder, struct file_name *name, const struct file_event *event)
{
    struct flow_file *old = name->is_gone ? new_file(builder, name) : file_of(builder, name);
    if (has_other_users(builder->flow, old, event->step)) {
        old->is_replaced = true;
        old->successor = new_file(builder, name);
        old->successor->links = old->links;
    } else if (event->step->ranks == 1) {
        old->size = old->printed = 0;
    }
    file_of(builder, name)->emptied_by = event->is_of_rank ? NULL : event->step;
    file_of(builder, name)->emptied_at = event->start;
}

/* The estimated times of two ranks may put one's open after the other's removal of the file. */
static bool is_late_open(const struct file_name *name, const struct file_event *event)
{
    return event->step->is_mpi && name->removed_by == event->step && name->removed_on != event->rank;
}

static void link_name(struct history_builder *builder, struct file_name *name, const struct file_event *event)
{
    struct file_name *other = name_resolve(&builder->tree, event->other, false);
    if (other == name)
        return;
    if (event->action == ACTION_LINK) {
        other->file = file_of(builder, name);
        other->file->links++;
        other->is_gone = false;
        add_name(builder, other->file, other->path);
    } else if (!is_within(name, other) && !is_within(other, name)) {
        rename_name(builder, name, other, event);
    }
}

static void apply(struct history_builder *builder, const struct file_event *event)
{
    enum file_action action = event->action;
    struct file_name *name = name_resolve(&builder->tree, event->path, action < ACTION_REMOVE);
    if (action == ACTION_READ || action == ACTION_WRITE ||
        (action == ACTION_RUN && name->file != NULL && file_of(builder, name)->accesses[OP_WRITE].count > 0)) {
        add_access(builder, file_of(builder, name), event);
    } else if (action == ACTION_CREATE && name->is_gone && !is_late_open(name, event)) {
        new_file(builder, name);
    } else if (action == ACTION_EMPTY) {
        empty_file(builder, name, event);
    } else if (action == ACTION_RESIZE) {
        file_of(builder, name)->size = event->extent;
        file_of(builder, name)->printed = 0;
        file_of(builder, name)->emptied_by = NULL;
    } else if (action == ACTION_REMOVE) {
        remove_name(builder, name, event, false);
    } else if (action == ACTION_RENAME || action == ACTION_LINK) {
        link_name(builder, name, event);
    } else if (action == ACTION_SYMLINK) {
        name->target = event->other;
        name->is_changed = builder->tree.has_links = true;
        name->is_gone = false;
        name->file = NULL;
    }
}

static void note_link(const char *path, const char *target, void *tree)
{
    name_note_link(tree, path, target);
}

/* Bytes count in the lowest layer that was recorded, and seconds in the highest. */
static void sum_up(const struct flow *flow, struct flow_file *file)
{
    double written = 0;
    for (enum io_op op = 0; (int)op < DIRECTIONS; op++) {
        for (size_t i = 0; i < file->accesses[op].count; i++) {
            struct flow_access *access = &accesses_of(flow, file, op)[i];
            for (size_t layer = 0; layer < COUNT_OF(access->layer_bytes); layer++) {
                access->bytes = access->bytes > 0 ? access->bytes : access->layer_bytes[layer];
                access->seconds = fmax(access->seconds, access->layer_seconds[layer]);
            }
            access->step->totals.bytes[op] += access->bytes;
            access->step->totals.seconds += access->seconds;
            written += op == OP_WRITE ? access->bytes : 0;
        }
    }
    file->size = file->size > 0 ? file->size : written;
}

void files_follow(struct flow *flow)
{
    struct history_builder builder = {flow, .tree = name_tree_open(flow->arena)};
    struct vector events = file_events_collect(flow);
    for (size_t m = 0; m < flow->set->count; m++)
        visit_directory_links(flow->set->members[m].trace, note_link, &builder.tree);
    for (size_t i = 0; i < events.count; i++)
        apply(&builder, &VECTOR_ITEMS(flow->arena, &events, struct file_event)[i]);
    flow->file_count = builder.files.count;
    flow->files = VECTOR_ITEMS(flow->arena, &builder.files, struct flow_file *);
    for (size_t f = 0; f < flow->file_count; f++) {
        infer_write(&builder, flow->files[f]);
        sum_up(flow, flow->files[f]);
    }
}
