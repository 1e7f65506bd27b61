#include "convert/strace/apply_call.h"

#include "convert/strace/call_order.h"
#include "convert/strace/call_queue.h"
#include "convert/strace/omitted_calls.h"
#include "format/constants.h"
#include "format/system_paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

struct action {
    struct logged_job *logged;
    struct logged_thread *thread;
    struct line *line;
    int64_t *values;
    bool failed;
    struct resolved_call call;
};

static int open_flags(const struct action *action)
{
    return flags_decode(CONSTANTS(OPEN_FLAGS), action->values[D_FLAGS]);
}

static struct slot *slot_at(const struct action *action, int64_t fd)
{
    return slot_of(action->logged, action->thread->process, fd);
}

/* Returns a descriptor's open file, or NULL if it is not a file. A path that the line shows takes precedence over what
 * earlier lines implied, since the log may lack some calls. */
static struct open_file *open_file_of(struct action *action, enum detail detail)
{
    struct slot *slot = slot_at(action, action->values[detail]);
    const char *named = action->line->texts[detail];
    if (slot == NULL)
        return NULL;
    struct open_file *known = slot->open_file;
    if (named != NULL && named[0] == '\0') {
        open_file_assign(action->logged, &slot->open_file, NULL);
    } else if (named != NULL &&
               (known == NULL || (!known->keeps_name && strcmp(known->path->word->text, named) != 0))) {
        struct path *path = resolve_path(action->logged, NULL, named, (size_t)action->values[detail]);
        if (known != NULL && known->renames_before != action->logged->renames)
            known->path = path;
        else
            open_file_assign(action->logged, &slot->open_file, open_file_make(action->logged, path, -1));
    }
    return slot->open_file == NULL || slot->open_file->path->is_special ? NULL : slot->open_file;
}

/* Resolves a path argument, or returns NULL if that is impossible. It also converts the descriptor of the directory to
 * the trace's code. */
static struct path *path_of(struct action *action, enum detail detail)
{
    struct logged_process *process = action->thread->process;
    enum detail from = detail == D_PATH ? D_FD : D_OTHER_FD;
    const char *text = action->line->texts[detail], *named = action->line->texts[from];
    struct path *directory = process->directory;
    if (line_has(action->line, from) && action->values[from] != WORKING_DIRECTORY) {
        struct open_file *open_file = open_file_of(action, from);
        directory = open_file == NULL ? NULL : open_file->path;
        action->values[from] = action->values[from] >= 0 ? action->values[from] : CODE_UNKNOWN;
    } else {
        if (named != NULL && named[0] == '/') {
            directory = process->directory = resolve_path(action->logged, NULL, named, 0);
            process->knows_directory = true;
        }
        action->logged->has_guessed_directory |=
            !process->knows_directory && text != NULL && text[0] != '/' && action->line->texts[D_RESULT] == NULL;
        action->values[from] = named_encode(CONSTANTS(DESCRIPTOR_CONSTANTS), AT_FDCWD);
    }
    if (text == NULL || (text[0] != '/' && directory == NULL) || (text[0] == '\0' && action->failed))
        return NULL;
    return resolve_path(action->logged, directory, text, 1);
}

/* Orders the uses of a file descriptor, which a process's threads share in a replay too. */
static void touch_slot(struct action *action, int64_t fd, enum effect effect)
{
    struct logged_process *process = action->thread->process;
    struct slot *slot = process->first == process->last ? NULL : slot_at(action, fd);
    if (slot == NULL)
        return;
    if (slot->resource == NULL)
        slot->resource = ARENA_NEW(action->logged->arena, struct resource, 1);
    order_touch(action->logged, action->thread, slot->resource, effect, -1, 0);
}

static void record(struct action *action)
{
    const struct form *form = action->call.form;
    for (size_t p = 0; action->failed && p < form->layout.param_count; p++)
        if (form->details[p] == D_RESULT && form->layout.params[p].kind->coding == CODING_HANDLE)
            action->values[D_RESULT] = CODE_UNKNOWN;
    queue_add_call(action->logged, action->thread, &action->call);
    action->thread->clock = action->call.start + action->call.duration;
}

/* Records a call on the descriptor D_FD. */
static void record_on(struct action *action, struct path *path, enum effect effect, enum effect to_slot)
{
    touch_slot(action, action->values[D_FD], to_slot);
    order_touch(action->logged, action->thread, &path->resource, action->failed ? EFFECT_USE : effect,
                line_has(action->line, D_AT) ? action->values[D_AT] : -1, action->values[D_BYTES]);
    action->call.paths[D_FD] = path;
    record(action);
}

static void record_named(struct action *action, struct path *path, enum effect effect)
{
    order_touch_path(action->logged, action->thread, path, action->failed ? EFFECT_USE : effect);
    action->call.paths[D_PATH] = path;
    record(action);
}

/* Assigns the descriptor that the call returned. With threads, the line that closes the number's previous file may be
 * still to come, so that file is kept as `displaced`. */
static void assign_descriptor(struct action *action, struct open_file *open_file, bool closes_on_exec, bool replaces)
{
    struct slot *slot = slot_at(action, action->values[D_RESULT]);
    if (slot == NULL)
        return;
    open_file_assign(action->logged, &slot->displaced, replaces ? NULL : slot->open_file);
    open_file_assign(action->logged, &slot->open_file, open_file);
    slot->closes_on_exec = closes_on_exec;
    slot->since = action->call.start + action->call.duration;
    if (open_file != NULL && !open_file->path->is_special)
        touch_slot(action, action->values[D_RESULT], EFFECT_CHANGE);
}

/* With -y, an open of "a" that shows "/d/a" confirms the guess that the working directory is /d. Any other path proves
 * nothing, since it may be due to a symbolic link. */
static void confirm_directory(struct action *action, const struct path *guessed)
{
    const char *text = action->line->texts[D_PATH], *named = action->line->texts[D_RESULT];
    if (guessed != NULL && named != NULL && text[0] != '/' && text[0] != '.' && !line_has(action->line, D_FD))
        action->thread->process->knows_directory |= strcmp(named, guessed->word->text) == 0;
}

static bool apply_open(struct action *action)
{
    int flags = line_has(action->line, D_FLAGS) ? open_flags(action) : O_CREAT | O_WRONLY | O_TRUNC;
    bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    struct path *path = path_of(action, D_PATH);
    confirm_directory(action, path);
    const char *named = action->line->texts[D_RESULT];
    if (named != NULL && !is_nameless && (path == NULL || !path->is_special))
        path = named[0] == '/' ? resolve_path(action->logged, NULL, named, 1) : NULL;
    struct open_file *open_file = path == NULL || action->failed ? NULL : open_file_make(action->logged, path, 0);
    if (!action->failed)
        assign_descriptor(action, open_file, flags & O_CLOEXEC, false);
    if (path == NULL || path->is_special)
        return false;
    bool changes = !is_nameless && ((flags & O_TRUNC) || ((flags & O_CREAT) && !path->exists));
    if (open_file != NULL) {
        open_file->appends = flags & O_APPEND;
        open_file->keeps_name = is_nameless;
        path->is_directory |= (flags & O_DIRECTORY) != 0;
        path->size = (flags & (O_TRUNC | O_EXCL)) ? 0 : path->size;
        path->exists = true;
        action->values[D_IS_DIRECTORY] = path->is_directory && !is_nameless;
    }
    record_named(action, path, changes ? EFFECT_CHANGE : EFFECT_USE);
    return true;
}

static bool apply_close(struct action *action)
{
    struct slot *slot = slot_at(action, action->values[D_FD]);
    if (slot == NULL)
        return false;
    bool is_late = slot->displaced != NULL && action->call.start < slot->since;
    struct open_file *open_file = is_late ? slot->displaced : open_file_of(action, D_FD);
    bool is_file = open_file != NULL && !open_file->path->is_special;
    if (is_file)
        record_on(action, open_file->path, EFFECT_USE, EFFECT_CHANGE);
    open_file_assign(action->logged, &slot->displaced, NULL);
    if (!is_late)
        open_file_assign(action->logged, &slot->open_file, NULL);
    return is_file;
}

static bool apply_dup(struct action *action, bool closes_on_exec)
{
    struct open_file *open_file = open_file_of(action, D_FD);
    const struct slot *from = slot_at(action, action->values[D_FD]);
    if (!action->failed && action->values[D_RESULT] != action->values[D_FD])
        assign_descriptor(action, from != NULL ? from->open_file : NULL, closes_on_exec,
                          line_has(action->line, D_OTHER_FD));
    if (open_file == NULL || slot_at(action, action->values[D_OTHER_FD]) == NULL)
        return false;
    record_on(action, open_file->path, EFFECT_USE, EFFECT_USE);
    return true;
}

static bool apply_control(struct action *action)
{
    int64_t command = named_decode(CONSTANTS(COMMAND_CONSTANTS), action->values[D_CHOICE]);
    bool is_named = action->values[D_CHOICE] < 0, is_lock = line_has(action->line, D_LOCK);
    if (is_named && (command == F_DUPFD || command == F_DUPFD_CLOEXEC)) {
        action->call.form = form_named("fcntl_dup");
        return apply_dup(action, command == F_DUPFD_CLOEXEC);
    }
    struct open_file *open_file = open_file_of(action, D_FD);
    if (open_file == NULL)
        return false;
    if (!is_named) {
        omitted_note_call(action->logged, action->thread->process, action->line);
        return true;
    }
    if (command == F_SETFD && !action->failed)
        slot_at(action, action->values[D_FD])->closes_on_exec = action->values[D_COUNT] & FD_CLOEXEC;
    if (command == F_SETFL && !action->failed)
        open_file->appends = open_flags(action) & O_APPEND;
    if (is_lock || command == F_SETFL)
        action->call.form = form_named(is_lock ? "fcntl_lock" : "fcntl_flags");
    record_on(action, open_file->path, is_lock ? EFFECT_CHANGE : EFFECT_USE, EFFECT_USE);
    return true;
}

/* strace shows only the first buffers of a long iovec. The first hidden buffer is given all the remaining bytes. */
static void add_up_pieces(struct action *action)
{
    struct line *line = action->line;
    int64_t shown = 0;
    for (size_t i = 0; i < line->piece_count; i++)
        shown = wrapping_add(shown, line->pieces[i]);
    action->values[D_COUNT] = shown > action->values[D_BYTES] ? shown : action->values[D_BYTES];
    action->values[D_PIECES] =
        (int64_t)larger(smaller((uint64_t)action->values[D_PIECES], MOST_PIECES), line->piece_count);
    for (int64_t rest = wrapping_sub(action->values[D_COUNT], shown);
         (int64_t)line->piece_count < action->values[D_PIECES]; rest = 0)
        line->pieces[line->piece_count++] = rest;
}

/* An offset of -1 means the descriptor's own position, which then advances. */
static void record_transfer(struct action *action, struct open_file *open_file, int64_t offset, bool writes,
                            bool appends)
{
    struct path *path = open_file->path;
    int64_t bytes = action->values[D_BYTES], at = appends ? path->size : offset >= 0 ? offset : open_file->position;
    int64_t end = at < 0 || bytes > INT64_MAX - at ? -1 : at + bytes;
    line_set(action->line, D_AT, at);
    if (offset < 0 && bytes > 0)
        open_file->position = end;
    if (writes && bytes > 0 && path->size >= 0 && (end < 0 || end > path->size))
        path->size = end;
    record_on(action, path,
              writes                            ? EFFECT_WRITE
              : bytes < action->values[D_COUNT] ? EFFECT_QUERY_SIZE
                                                : EFFECT_READ,
              offset < 0 ? EFFECT_CHANGE : EFFECT_USE);
}

static bool apply_transfer(struct action *action, bool writes)
{
    struct open_file *open_file = open_file_of(action, D_FD);
    if (open_file == NULL)
        return false;
    action->values[D_BYTES] = action->values[D_RESULT] > 0 ? action->values[D_RESULT] : 0;
    if (line_has(action->line, D_PIECES))
        add_up_pieces(action);
    if (action->values[D_COUNT] < action->values[D_BYTES])
        action->values[D_COUNT] = action->values[D_BYTES];
    action->values[D_SHORT] = action->values[D_COUNT] - action->values[D_BYTES];
    bool appends = open_file->appends || (flags_decode(CONSTANTS(RW_FLAGS), action->values[D_FLAGS]) & RWF_APPEND);
    record_transfer(action, open_file, line_has(action->line, D_OFFSET) ? action->values[D_OFFSET] : -1, writes,
                    writes && appends);
    return true;
}

/* Records a copy as the tracer does: a write followed by a read named copy_source, or only a read if the destination is
 * not a file. */
static bool apply_copy(struct action *action)
{
    struct open_file *out = open_file_of(action, D_FD), *in = open_file_of(action, D_OTHER_FD);
    int64_t *values = action->values, source = values[D_OTHER_FD];
    values[D_BYTES] = values[D_RESULT] > 0 ? values[D_RESULT] : 0;
    values[D_OFFSET] = values[D_IN_OFFSET];
    if (out != NULL) {
        values[D_OTHER_FD] = in != NULL ? source : CODE_UNKNOWN;
        if (in != NULL) {
            touch_slot(action, source, EFFECT_USE);
            order_touch(action->logged, action->thread, &in->path->resource, EFFECT_READ, -1, 0);
        }
        record_transfer(action, out, line_has(action->line, D_OUT_OFFSET) ? values[D_OUT_OFFSET] : -1, true,
                        out->appends);
        action->call =
            (struct resolved_call){action->logged->copy_source, action->line, .start = action->thread->clock};
    } else {
        char id[32];
        snprintf(id, sizeof id, "%s_from", action->call.form->id);
        action->call.form = form_named(id);
    }
    values[D_FD] = source;
    if (in != NULL && (out == NULL || !action->failed))
        record_transfer(action, in, values[D_IN_OFFSET], false, false);
    return out != NULL || in != NULL;
}

static void learn_status(struct action *action, struct path *path)
{
    int64_t type = action->values[D_FILE_TYPE] & S_IFMT;
    action->values[D_IS_DIRECTORY] = type == S_IFDIR;
    if (action->failed || type != S_IFREG || !line_has(action->line, D_FILE_SIZE))
        action->values[D_FILE_SIZE] = -1;
    if (action->failed || type == 0 || type == S_IFLNK)
        return;
    path->exists = true;
    path->is_directory = type == S_IFDIR;
    path->is_special |= type != S_IFDIR && type != S_IFREG;
    if (type == S_IFREG && line_has(action->line, D_FILE_SIZE) && path->size < 0)
        path->size = action->values[D_FILE_SIZE];
}

/* Updates what is known of a call's file, and returns the effect by which the call must be ordered. */
static enum effect update_file(struct action *action, struct path *path, struct open_file *open_file)
{
    const int64_t *values = action->values;
    switch (action->line->syscall->sort) {
    case S_SEEK:
        if (open_file != NULL)
            open_file->position = values[D_RESULT];
        if (values[D_WHENCE] != named_encode(CONSTANTS(WHENCE_CONSTANTS), SEEK_END))
            return EFFECT_USE;
        path->size = wrapping_sub(values[D_RESULT], values[D_OFFSET]);
        return EFFECT_QUERY_SIZE;
    case S_STAT:
        learn_status(action, path);
        return EFFECT_USE;
    case S_LIST:
        return EFFECT_QUERY_SIZE;
    case S_RESIZE:
        path->size = line_has(action->line, D_OFFSET) ? -1 : values[D_LENGTH];
        return EFFECT_CHANGE;
    case S_MAKE:
        path->exists = true;
        path->is_directory = line_has(action->line, D_MODE);
        return EFFECT_CHANGE;
    case S_REMOVE:
        path->exists = path->is_directory = false;
        path->size = 0;
        return EFFECT_CHANGE;
    default:
        return strcmp(action->line->syscall->name, "flock") == 0 ? EFFECT_CHANGE : EFFECT_USE;
    }
}

/* Recognises the mappings of libraries and locales. Every program has those, and any recorded mapping makes a trace
 * incomplete. */
static bool is_loading(const struct action *action, const struct open_file *open_file)
{
    return line_has(action->line, D_IS_LOADER) || (strncmp(action->line->syscall->name, "mmap", strlen("mmap")) == 0 &&
                                                   is_system_path(open_file->path->word->text));
}

static bool apply_to_one_file(struct action *action)
{
    enum sort_of_call sort = action->line->syscall->sort;
    /* An anonymous mapping is no call on a file, and so is not counted as skipped. */
    if (line_has(action->line, D_IS_ANONYMOUS))
        return true;
    bool is_fstat = line_is_fstat(action->line);
    action->call.form = is_fstat ? action->logged->fstat : action->call.form;
    if (line_has(action->line, D_PATH) && !is_fstat) {
        struct path *path = path_of(action, D_PATH);
        if (path == NULL || path->is_special)
            return false;
        record_named(action, path, action->failed ? EFFECT_USE : update_file(action, path, NULL));
        return true;
    }
    struct open_file *open_file = open_file_of(action, D_FD);
    if (open_file == NULL)
        return action->values[D_FD] < 0;
    if (is_loading(action, open_file))
        return false;
    record_on(action, open_file->path, action->failed ? EFFECT_USE : update_file(action, open_file->path, open_file),
              sort == S_SEEK || sort == S_LIST ? EFFECT_CHANGE : EFFECT_USE);
    return true;
}

static bool apply_to_two_files(struct action *action, bool moves)
{
    struct path *from = path_of(action, D_PATH), *to = path_of(action, D_OTHER_PATH);
    if (from == NULL || to == NULL || from->is_special || to->is_special)
        return false;
    if (!action->failed && from != to) {
        *to = (struct path){to->word, to->parent, to->resource, from->size, true, from->is_directory, false};
        from->exists = !moves;
        from->size = moves ? 0 : from->size;
        action->logged->renames += moves;
    }
    order_touch_path(action->logged, action->thread, to, action->failed ? EFFECT_USE : EFFECT_CHANGE);
    action->call.paths[D_OTHER_PATH] = to;
    record_named(action, from, moves ? EFFECT_CHANGE : EFFECT_READ);
    return true;
}

static void drop_descriptors(struct action *action, bool is_exec)
{
    enum { ONLY_ON_EXEC = 4 };
    uint64_t last = is_exec ? UINT64_MAX : (uint64_t)action->values[D_OTHER_FD];
    for (uint64_t fd = (uint64_t)action->values[D_FD]; fd < slot_count(action->thread->process) && fd <= last; fd++) {
        struct slot *slot = slot_at(action, (int64_t)fd);
        if (action->values[D_FLAGS] & ONLY_ON_EXEC)
            slot->closes_on_exec = true;
        else if (!is_exec || slot->closes_on_exec)
            open_file_assign(action->logged, &slot->open_file, NULL);
    }
}

void apply_missing_exec(struct logged_job *logged, struct logged_thread *thread)
{
    drop_descriptors(&(struct action){logged, thread, .values = (int64_t[DETAILS]){0}}, true);
}

static void apply_to_process(struct action *action)
{
    struct logged_process *process = action->thread->process;
    enum sort_of_call sort = action->line->syscall->sort;
    const char *command = action->line->texts[D_TEXT], *text = action->line->texts[D_PATH];
    if (sort == S_EXEC && command != NULL)
        process->command = arena_string(action->logged->arena, command, smaller(strlen(command), 2047));
    if (action->logged->command == NULL)
        action->logged->command = process->command;
    if (sort == S_EXEC || sort == S_CLOSE_RANGE) {
        drop_descriptors(action, sort == S_EXEC);
        return;
    }
    struct open_file *open_file = line_has(action->line, D_FD) ? open_file_of(action, D_FD) : NULL;
    struct path *path = text != NULL ? path_of(action, D_PATH) : open_file != NULL ? open_file->path : NULL;
    process->directory = path != NULL ? path : process->directory;
    process->knows_directory |= path != NULL && (text == NULL || text[0] == '/');
}

/* Returns false if the call is on a pipe, a socket, a device or an unknown descriptor. */
static bool apply(struct action *action)
{
    enum sort_of_call sort = action->line->syscall->sort;
    switch (sort) {
    case S_OPEN:
        return apply_open(action);
    case S_CLOSE:
        return apply_close(action);
    case S_DUP:
        return apply_dup(action, open_flags(action) & O_CLOEXEC);
    case S_CONTROL:
        return apply_control(action);
    case S_READ:
    case S_WRITE:
        return apply_transfer(action, sort == S_WRITE);
    case S_COPY:
        return apply_copy(action);
    case S_RENAME:
    case S_LINK:
        return apply_to_two_files(action, sort == S_RENAME);
    default:
        return apply_to_one_file(action);
    }
}

static void apply_or_count(struct action *action)
{
    struct logged_job *logged = action->logged;
    bool lacks_name = omitted_lacks_name(logged, action->thread->process, action->line);
    if (apply(action))
        return;
    logged->unnamed += lacks_name;
    logged->skipped += !lacks_name;
    if (lacks_name && action->line->syscall->sort == S_OPEN)
        assign_descriptor(action, open_file_make(logged, &logged->unnamed_file, -1), open_flags(action) & O_CLOEXEC,
                          true);
}

static void apply_counted(struct action *action)
{
    int64_t request = action->line->syscall->sort == S_IOCTL && !action->failed ? action->values[D_CHOICE] : -1;
    bool sets = request == IOCTL_SETS_CLOSE_ON_EXEC;
    struct slot *slot = sets || request == IOCTL_CLEARS_CLOSE_ON_EXEC ? slot_at(action, action->values[D_FD]) : NULL;
    if (slot != NULL)
        slot->closes_on_exec = sets;
    omitted_note_call(action->logged, action->thread->process, action->line);
}

void apply_call(struct logged_job *logged, struct logged_thread *thread, struct line *line, int64_t start)
{
    /* Keeps the clock far from overflow, whatever a log says. */
    static const int64_t LATEST = (int64_t)1 << 56;
    start = (int64_t)smaller((uint64_t)(start > thread->clock ? start : thread->clock), LATEST);
    struct action action = {
        logged,
        thread,
        line,
        line->values,
        line_has(line, D_ERROR),
        {line->syscall->form, line, .start = start, (int64_t)smaller((uint64_t)line->duration, LATEST)}};
    logged->has_durations |= line->has_duration;
    if (line->syscall->form != NULL)
        apply_or_count(&action);
    else if (line->syscall->sort < S_MEMORY_FILE)
        apply_counted(&action);
    else if (!action.failed && line->syscall->sort == S_MEMORY_FILE)
        assign_descriptor(&action, open_file_make(logged, &logged->memory_file, -1), false, false);
    else if (!action.failed)
        apply_to_process(&action);
}
