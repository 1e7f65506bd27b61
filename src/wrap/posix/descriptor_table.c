#include "wrap/posix/descriptor_table.h"

#include "base/raw_syscalls.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/exclusions.h"
#include "wrap/core/shared_tables.h"
#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/interpose/bypass_detection.h"
#include "wrap/posix/descriptor_checks.h"
#include "wrap/posix/file_system_info.h"
#include "wrap/process/file_effects.h"

#include <string.h>

enum { STANDARD_DESCRIPTORS = 3, SIZE_CLASSES = 16 };

struct descriptor_table descriptors;

static struct {
    struct shared shared;
    uint32_t slots;                       /* handed out so far */
    struct open_file *free[SIZE_CLASSES]; /* by log2 of their size */
    uint64_t serial;
} files;

struct open_file *open_file_create(const char *path)
{
    size_t length = strlen(path);
    uint32_t size_class = 64 - (uint32_t)__builtin_clzll(sizeof(struct open_file) + length);
    struct path_keys keys;
    path_find_keys(path, &keys);
    shared_lock(&files.shared);
    struct open_file *file = files.free[size_class];
    if (file != NULL)
        files.free[size_class] = file->next_free;
    else if (shared_has_room(&files.shared))
        file = arena_array(&files.shared.arena, (size_t)1 << size_class, 1);
    if (file != NULL) {
        *file = (struct open_file){.serial = ++files.serial,
                                   .key = keys.count > 0 ? keys.keys[keys.count - 1] : UINT64_MAX,
                                   .forks = descriptors.forks,
                                   .holders = 1,
                                   .size_class = size_class};
        memcpy(file->path, path, length + 1);
    }
    shared_unlock(&files.shared);
    return file;
}

static void release(struct open_file *file)
{
    tracer.file_changes++;
    if (file == NULL || --file->holders > 0)
        return;
    file->next_free = files.free[file->size_class];
    files.free[file->size_class] = file;
}

void open_file_hold(struct open_file *file)
{
    shared_lock(&files.shared);
    file->holders++;
    shared_unlock(&files.shared);
}

void open_file_release(struct open_file *file)
{
    shared_lock(&files.shared);
    release(file);
    shared_unlock(&files.shared);
}

static struct descriptor_entry *entry_of(int fd)
{
    return &descriptors.pages[fd / DESCRIPTORS_PER_PAGE][fd % DESCRIPTORS_PER_PAGE];
}

/* Only the thread that freed a slot takes it again. So a thread's loops get the same slots whatever the others do, and
 * in a replay no slot is filled before it is free. */
static uint32_t take_slot(void)
{
    struct slots *own = &this_thread->slots;
    return own->free > 0 ? slots_reuse(own) : STANDARD_DESCRIPTORS + files.slots++;
}

static void return_slot(uint32_t slot)
{
    struct slots *own = &this_thread->slots;
    if (slot / 64 >= own->words && !shared_has_room(&files.shared))
        return;
    slots_reserve(&files.shared.arena, own, slot);
    slots_return(own, slot);
}

static void forget(int fd)
{
    struct descriptor_entry *entry = entry_of(fd);
    if (entry->state == DESCRIPTOR_RECORDED && fd >= STANDARD_DESCRIPTORS)
        return_slot(entry->slot);
    if (entry->state == DESCRIPTOR_RECORDED)
        release(entry->file);
    SET_RELEASED(entry->state, DESCRIPTOR_UNKNOWN);
}

static bool is_in_table(int fd)
{
    return (unsigned)fd < DESCRIPTORS_PER_PAGE * DESCRIPTOR_PAGES;
}

static void assign(int fd, struct open_file *file, uint32_t identity)
{
    struct arena *arena = &files.shared.arena;
    if (descriptors.pages[fd / DESCRIPTORS_PER_PAGE] == NULL)
        descriptors.pages[fd / DESCRIPTORS_PER_PAGE] = ARENA_NEW(arena, struct descriptor_entry, DESCRIPTORS_PER_PAGE);
    if (fd > descriptors.highest)
        descriptors.highest = fd;
    struct descriptor_entry *entry = entry_of(fd);
    if (file == NULL) {
        forget(fd);
        SET_RELEASED(entry->slot, identity);
        SET_RELEASED(entry->state, DESCRIPTOR_IGNORED);
        return;
    }
    file->holders++;
    /* The target of dup2 keeps its slot, which tells replay to replace that descriptor. */
    if (entry->state == DESCRIPTOR_RECORDED)
        release(entry->file);
    else
        SET_RELEASED(entry->slot, fd < STANDARD_DESCRIPTORS ? (uint32_t)fd : take_slot());
    SET_RELEASED(entry->file, file);
    SET_RELEASED(entry->state, DESCRIPTOR_RECORDED);
    file->is_standard |= fd < STANDARD_DESCRIPTORS;
}

static struct descriptor lock_and_assign(int fd, struct open_file *file, uint32_t identity)
{
    shared_lock(&files.shared);
    if (is_in_table(fd) && shared_has_room(&files.shared))
        assign(fd, file, identity);
    else if (is_in_table(fd) && descriptor_get(fd).state != DESCRIPTOR_UNKNOWN)
        forget(fd);
    shared_unlock(&files.shared);
    return descriptor_get(fd);
}

struct descriptor descriptor_assign(int fd, struct open_file *file)
{
    return lock_and_assign(fd, file, 0);
}

struct descriptor descriptor_ignore(int fd, uint32_t identity)
{
    return lock_and_assign(fd, NULL, identity);
}

void descriptor_forget(int fd)
{
    if (!is_in_table(fd) || descriptor_get(fd).state == DESCRIPTOR_UNKNOWN)
        return;
    shared_lock(&files.shared);
    forget(fd);
    shared_unlock(&files.shared);
}

uint8_t libc_layers_of_path(const char *path)
{
    return (uint8_t)(is_path_recorded(path, LAYER_POSIX) << LAYER_POSIX | is_path_recorded(path, LAYER_STDIO)
                                                                              << LAYER_STDIO);
}

/* An adopted descriptor may be a duplicate of a known one, whose position it would then move. */
static void distrust_duplicates(const struct stat *adopted)
{
    shared_lock(&files.shared);
    for (int fd = 0; fd <= descriptors.highest; fd++) {
        struct descriptor other = descriptor_get(fd);
        struct stat status;
        if (other.state == DESCRIPTOR_RECORDED && !other.file->ask_kernel && raw_stat(fd, "", &status) == 0 &&
            status.st_ino == adopted->st_ino && status.st_dev == adopted->st_dev)
            other.file->ask_kernel = true;
    }
    shared_unlock(&files.shared);
}

struct descriptor descriptor_adopt(int fd, char *path, size_t room)
{
    struct stat status;
    if (raw_stat(fd, "", &status) != 0)
        return (struct descriptor){DESCRIPTOR_IGNORED, 0, NULL};
    /* An io_uring has no file type. */
    bool is_named = (is_storage(&status) || (status.st_mode & S_IFMT) == 0) && path_of_descriptor(fd, path, room);
    if (!is_named && ((status.st_mode & S_IFMT) == 0 || S_ISREG(status.st_mode)))
        bypass_check_descriptor(path);
    if (!is_named && is_storage(&status) && path[0] == '\0' && errno == ENAMETOOLONG) {
        unseen_note(NOTE_LONG_PATH, "");
        return descriptor_ignore(fd, IDENTITY_UNNAMED);
    }
    if (!is_named || !is_storage(&status))
        return descriptor_ignore(fd, file_identity(&status));
    if (status.st_nlink == 0)
        path_cut_deleted(path);
    uint8_t layers = libc_layers_of_path(path);
    if (layers == 0)
        return descriptor_ignore(fd, file_identity(&status));

    struct open_file *file = open_file_create(path);
    if (file == NULL)
        return descriptor_get(fd);
    file->ask_kernel = file->is_adopted = true;
    file->layers = layers;
    file->identity = file_identity(&status);
    file->is_directory = S_ISDIR(status.st_mode);
    long flags = syscall(SYS_fcntl, fd, F_GETFL);
    file->appends = flags & O_APPEND;
    file->is_direct = flags & O_DIRECT;
    distrust_duplicates(&status);
    struct descriptor adopted = descriptor_assign(fd, file);
    open_file_release(file);
    return adopted;
}

void descriptors_note_fork(void)
{
    descriptors.forks++;
}

/* The child is replayed with descriptors of its own. */
void descriptors_enter_child(void)
{
    for (int fd = 0; fd <= descriptors.highest; fd++) {
        struct descriptor descriptor = descriptor_get(fd);
        if (descriptor.state == DESCRIPTOR_RECORDED) {
            descriptor.file->opener = 0;
            descriptor.file->is_shared = false;
            descriptor.file->position_lock = false;
        }
    }
}

void descriptors_lock(void)
{
    shared_lock(&files.shared);
}

bool descriptors_stay_locked(void)
{
    enum { ATTEMPTS = 1000 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!atomic_flag_test_and_set(&files.shared.lock)) {
            descriptors_unlock();
            return false;
        }
        syscall(SYS_sched_yield);
    }
    return true;
}

void descriptors_unlock(void)
{
    shared_unlock(&files.shared);
}
