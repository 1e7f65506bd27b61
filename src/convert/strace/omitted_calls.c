#include "convert/strace/omitted_calls.h"

#include "base/sort.h"
#include "model/events/function_facts.h"

#include <sys/stat.h>
#include <unistd.h>

/* Returns a descriptor's path, or NULL if no earlier line gave it. The number may not be a descriptor at all, so this
 * makes no slot for it. */
static const struct path *known_path(struct logged_job *logged, struct logged_process *process, int64_t fd)
{
    const struct open_file *open_file =
        (uint64_t)fd < slot_count(process) ? slot_of(logged, process, fd)->open_file : NULL;
    return open_file == NULL ? NULL : open_file->path;
}

static bool names_file(struct logged_job *logged, const char *path)
{
    return path[0] == '/' && !resolve_path(logged, NULL, path, 1)->is_special;
}

static bool is_file_descriptor(struct logged_job *logged, struct logged_process *process, const struct line *line,
                               enum detail detail)
{
    if (!line_has(line, detail))
        return false;
    if (line->texts[detail] != NULL)
        return names_file(logged, line->texts[detail]);
    const struct path *path = known_path(logged, process, line->values[detail]);
    return line->values[detail] == WORKING_DIRECTORY || path == &logged->unnamed_file ||
           (path != NULL && !path->is_special);
}

static bool is_on_file(struct logged_job *logged, struct logged_process *process, const struct line *line)
{
    const char *path = line->texts[D_PATH];
    if (path != NULL && path[0] == '/')
        return names_file(logged, path);
    return (line_has(line, D_PATH) && !line_has(line, D_FD)) || is_file_descriptor(logged, process, line, D_FD) ||
           is_file_descriptor(logged, process, line, D_OTHER_FD);
}

static bool is_harmless(const struct line *line)
{
    enum sort_of_call sort = line->syscall->sort;
    return sort == S_UNTRACED || sort == S_CONTROL || (sort == S_IOCTL && line->values[D_CHOICE] != IOCTL_UNKNOWN);
}

void omitted_note_call(struct logged_job *logged, struct logged_process *process, const struct line *line)
{
    /* io_uring's requests are in shared memory, so any may be on a file. A result of 0 means that there were none. */
    bool is_asynchronous = line->syscall->sort == S_ASYNCHRONOUS;
    if (is_asynchronous ? line->values[D_RESULT] <= 0 : !is_on_file(logged, process, line))
        return;
    struct string_table *names = line_has(line, D_ERROR) || is_harmless(line) ? &logged->untraced : &logged->unknown;
    ++*ITEM_OF(string_table_add(names, line_call_name(line)), uint64_t);
}

void omitted_note_unfinished(struct logged_job *logged, struct logged_process *process, const struct line *line)
{
    bool could_matter = line->syscall->sort < S_MEMORY_FILE && !is_harmless(line);
    logged->unfinished += could_matter && is_on_file(logged, process, line);
}

/* Recognises calls that succeed only on files, and not on pipes, sockets or terminals. */
static bool proves_file(const struct line *line)
{
    enum sort_of_call sort = line->syscall->sort;
    bool has_position = (sort == S_READ || sort == S_WRITE) && line_has(line, D_OFFSET) && line->values[D_OFFSET] >= 0;
    return has_position || sort == S_RESIZE || sort == S_LIST || S_ISREG(line->values[D_FILE_TYPE]) ||
           is_among(line->syscall->name, "fsync,fdatasync");
}

bool omitted_lacks_name(struct logged_job *logged, struct logged_process *process, const struct line *line)
{
    int64_t fd = line->values[D_FD];
    const char *path = line->texts[D_PATH];
    bool has_path = line_has(line, D_PATH) && !line_is_fstat(line);
    if (line_has(line, D_ERROR) || line_has(line, D_IS_ANONYMOUS))
        return false;
    if (has_path && (path == NULL || path[0] == '/'))
        return path == NULL;
    if (!line_has(line, D_FD) || fd < 0)
        return false;
    if (line->texts[D_FD] != NULL)
        return fd >= MOST_SLOTS && names_file(logged, line->texts[D_FD]);
    const struct path *known = known_path(logged, process, fd);
    if (known != NULL || has_path)
        return known == NULL || known == &logged->unnamed_file;
    /* The standard streams are often files, but rarely those that the user means to study. */
    if (fd <= STDERR_FILENO || !proves_file(line))
        return false;
    struct slot *slot = slot_of(logged, process, fd);
    if (slot != NULL)
        open_file_assign(logged, &slot->open_file, open_file_make(logged, &logged->unnamed_file, -1));
    return true;
}

static int more_frequent_first(const void *left, const void *right)
{
    const struct omitted_call *a = left, *b = right;
    return a->count != b->count ? compare_numbers(b->count, a->count) : strcmp(a->name, b->name);
}

struct omitted omitted_list(const struct string_table *names)
{
    size_t count = names->words.count;
    struct omitted omitted = {0, count, ARENA_NEW(names->arena, struct omitted_call, count + 1)};
    for (size_t i = 0; i < count; i++) {
        const struct string_entry *word = string_table_at(names, i);
        omitted.by_name[i] = (struct omitted_call){word->text, *ITEM_OF(word, uint64_t)};
        omitted.calls += omitted.by_name[i].count;
    }
    sort_items(names->arena, omitted.by_name, count, sizeof *omitted.by_name, more_frequent_first);
    return omitted;
}
