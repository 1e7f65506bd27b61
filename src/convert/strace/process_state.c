#include "convert/strace/process_state.h"

#include "convert/strace/call_queue.h"

#include <limits.h>

static bool is_under(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* Adds a path and the directories above it. The text is absolute, has no "." or "..", and is overwritten. */
static struct path *add_path(struct logged_job *logged, char *text)
{
    struct path *first = NULL;
    for (struct path **link = &first;; link = &(*link)->parent) {
        struct string_entry *word = string_table_add(&logged->paths, text[0] == '\0' ? "/" : text);
        *link = ITEM_OF(word, struct path);
        if ((*link)->word != NULL)
            return first;
        bool is_device = is_under(text, "/dev") && !is_under(text, "/dev/shm");
        **link = (struct path){word, .size = -1,
                               .is_special = is_device || is_under(text, "/proc") || is_under(text, "/sys")};
        if (text[0] == '\0')
            return first;
        *strrchr(text, '/') = '\0';
    }
}

struct path *resolve_path(struct logged_job *logged, struct path *directory, const char *text, size_t hint)
{
    struct string_entry **recent = &logged->paths.recent[hint % COUNT_OF(logged->paths.recent)];
    if (*recent != NULL && strcmp((*recent)->text, text) == 0)
        return ITEM_OF(*recent, struct path);
    struct buffer *name = &logged->name;
    name->size = 0;
    if (text[0] != '/' && directory->parent != NULL)
        write_bytes(name, directory->word->text, strlen(directory->word->text));
    for (const char *end; *text != '\0'; text = end + (*end == '/')) {
        end = strchrnul(text, '/');
        size_t length = (size_t)(end - text);
        if (length == 2 && text[0] == '.' && text[1] == '.') {
            while (name->size > 0 && name->data[--name->size] != '/')
                continue;
        } else if (length > 1 || (length == 1 && text[0] != '.')) {
            write_bytes(name, "/", 1);
            write_bytes(name, text, length);
        }
    }
    name->size = smaller(name->size, PATH_MAX - 1);
    write_bytes(name, "", 1);
    struct path *path = add_path(logged, (char *)name->data);
    *recent = string_table_at(&logged->paths, path->word->index);
    return path;
}

struct slot *slot_of(struct logged_job *logged, struct logged_process *process, int64_t fd)
{
    if (fd < 0 || fd >= MOST_SLOTS)
        return NULL;
    if (UNLIKELY((size_t)fd >= slot_count(process))) {
        size_t more = ((size_t)fd + 1) * sizeof(struct slot) - process->slots.size;
        memset(pool_room(logged->store, &process->slots, more), 0, more);
        process->slots.size += more;
    }
    return (struct slot *)process->slots.data + fd;
}

struct open_file *open_file_make(struct logged_job *logged, struct path *path, int64_t position)
{
    struct vector *spare = &logged->spare_open_files;
    struct open_file *open_file = spare->count > 0
                                      ? VECTOR_ITEMS(logged->arena, spare, struct open_file *)[--spare->count]
                                      : ARENA_NEW(logged->arena, struct open_file, 1);
    *open_file = (struct open_file){path, position, .renames_before = logged->renames};
    return open_file;
}

void open_file_assign(struct logged_job *logged, struct open_file **holder, struct open_file *open_file)
{
    if (open_file != NULL)
        open_file->users++;
    if (*holder != NULL && --(*holder)->users == 0)
        *VECTOR_PUSH(logged->arena, &logged->spare_open_files, struct open_file *) = *holder;
    *holder = open_file;
}

static struct logged_process *start_process(struct logged_job *logged, const struct logged_process *parent)
{
    struct logged_process *process = ARENA_NEW(logged->arena, struct logged_process, 1);
    process->number = logged->last == NULL ? 0 : logged->last->number + 1;
    logged->last = *(logged->last == NULL ? &logged->first : &logged->last->next) = process;
    process->directory = parent != NULL ? parent->directory : logged->directory;
    process->knows_directory = parent != NULL ? parent->knows_directory : logged->is_directory_given;
    for (size_t fd = 0; parent != NULL && fd < slot_count(parent); fd++) {
        const struct slot *from = (const struct slot *)parent->slots.data + fd;
        if (from->open_file == NULL)
            continue;
        struct slot *to = slot_of(logged, process, (int64_t)fd);
        open_file_assign(logged, &to->open_file, from->open_file);
        to->closes_on_exec = from->closes_on_exec;
    }
    return process;
}

struct logged_thread *logged_thread_start(struct logged_job *logged, struct logged_thread *parent, bool is_thread,
                                          int64_t time)
{
    struct logged_process *process =
        parent != NULL && is_thread ? parent->process : start_process(logged, parent == NULL ? NULL : parent->process);
    struct logged_thread *thread = ARENA_NEW(logged->arena, struct logged_thread, 1);
    process->last = *(process->last == NULL ? &process->first : &process->last->next) = thread;
    process->living++;
    thread->process = process;
    thread->creator = parent;
    thread->stream_id = thread->barrier = thread->end_clock = ++logged->logical_clock;
    thread->birth = thread->clock = parent != NULL && parent->clock > time ? parent->clock : time;
    if (parent != NULL)
        thread->parent = parent->calls > 0 ? (struct mark){parent, parent->calls} : parent->parent;
    return thread;
}

void logged_thread_end(struct logged_job *logged, struct logged_thread *thread)
{
    struct logged_process *process = thread->process;
    if (thread->has_ended)
        return;
    thread->has_ended = true;
    if (thread->creator != NULL)
        thread->creator->awaited =
            larger(thread->creator->awaited, larger(thread->awaited, thread->calls > 0 ? thread->end_clock + 1 : 0));
    queue_flush(logged, thread);
    pool_release(logged->store, &thread->arguments);
    pool_release(logged->store, &thread->known_buffer);
    if (--process->living > 0)
        return;
    for (size_t fd = 0; fd < slot_count(process); fd++) {
        open_file_assign(logged, &slot_of(logged, process, (int64_t)fd)->open_file, NULL);
        open_file_assign(logged, &slot_of(logged, process, (int64_t)fd)->displaced, NULL);
    }
    pool_release(logged->store, &process->slots);
}
