#include "convert/strace/syscall_table.h"

#include "convert/strace/ignored_syscalls.h"
#include "functions.h"
#include "model/events/function_facts.h"

enum { UNKNOWN_ROW, UNTRACED_ROW, FIRST_NAMED_ROW };

/* strace joins the halves of a 64-bit argument, so most calls of 32-bit programs differ only in name. */
static struct syscall syscalls[] = {
    [UNKNOWN_ROW] = {NULL, S_UNKNOWN, "?*", NULL, NULL},
    [UNTRACED_ROW] = {NULL, S_UNTRACED, "?*", NULL, NULL},
    {"open", S_OPEN, "pOm", "open", NULL},
    {"openat", S_OPEN, "fpOm", "openat", NULL},
    {"openat2", S_OPEN, "fph", "openat", NULL},
    {"creat", S_OPEN, "pm", "creat", NULL},
    {"close", S_CLOSE, "f", "close", NULL},
    {"dup", S_DUP, "f", "dup", NULL},
    {"dup2", S_DUP, "fg", "dup2", NULL},
    {"dup3", S_DUP, "fgO", "dup3", NULL},
    {"fcntl", S_CONTROL, "fC", "fcntl", NULL},
    {"fcntl64", S_CONTROL, "fC", "fcntl", NULL},
    {"read", S_READ, "f-c", "read", NULL},
    {"pread", S_READ, "f-co", "pread", NULL},
    {"pread64", S_READ, "f-co", "pread", NULL},
    {"readv", S_READ, "fvn", "readv", NULL},
    {"preadv", S_READ, "fvno", "preadv", NULL},
    {"preadv2", S_READ, "fvnoW", "preadv2", NULL},
    {"write", S_WRITE, "f-c", "write", NULL},
    {"pwrite", S_WRITE, "f-co", "pwrite", NULL},
    {"pwrite64", S_WRITE, "f-co", "pwrite", NULL},
    {"writev", S_WRITE, "fvn", "writev", NULL},
    {"pwritev", S_WRITE, "fvno", "pwritev", NULL},
    {"pwritev2", S_WRITE, "fvnoW", "pwritev2", NULL},
    {"sendfile", S_COPY, "fg<c", "sendfile", NULL},
    {"sendfile64", S_COPY, "fg<c", "sendfile", NULL},
    {"copy_file_range", S_COPY, "g<f>ci", "copy_file_range", NULL},
    {"splice", S_COPY, "g<f>ci", "splice", NULL},
    {"lseek", S_SEEK, "fow", "lseek", NULL},
    {"_llseek", S_SEEK, "fo>w", "lseek", NULL},
    {"oldstat", S_STAT, "ps", "stat", NULL},
    {"oldlstat", S_STAT, "ps", "lstat", NULL},
    {"oldfstat", S_STAT, "fs", "fstat", NULL},
    {"stat", S_STAT, "ps", "stat", NULL},
    {"stat64", S_STAT, "ps", "stat", NULL},
    {"lstat", S_STAT, "ps", "lstat", NULL},
    {"lstat64", S_STAT, "ps", "lstat", NULL},
    {"fstat", S_STAT, "fs", "fstat", NULL},
    {"fstat64", S_STAT, "fs", "fstat", NULL},
    {"newfstatat", S_STAT, "fpsA", "fstatat", NULL},
    {"fstatat64", S_STAT, "fpsA", "fstatat", NULL},
    {"statx", S_STAT, "fpAks", "statx", NULL},
    {"getdents", S_LIST, "f-c", "getdents64", NULL},
    {"getdents64", S_LIST, "f-c", "getdents64", NULL},
    {"truncate", S_RESIZE, "pl", "truncate", NULL},
    {"ftruncate", S_RESIZE, "fl", "ftruncate", NULL},
    {"truncate64", S_RESIZE, "pl", "truncate", NULL},
    {"ftruncate64", S_RESIZE, "fl", "ftruncate", NULL},
    {"fallocate", S_RESIZE, "fFol", "fallocate", NULL},
    {"mkdir", S_MAKE, "pm", "mkdir", NULL},
    {"mkdirat", S_MAKE, "fpm", "mkdirat", NULL},
    {"symlink", S_MAKE, "tp", "symlink", NULL},
    {"symlinkat", S_MAKE, "tfp", "symlinkat", NULL},
    {"unlink", S_REMOVE, "p", "unlink", NULL},
    {"unlinkat", S_REMOVE, "fpA", "unlinkat", NULL},
    {"rmdir", S_REMOVE, "p", "rmdir", NULL},
    {"rename", S_RENAME, "pq", "rename", NULL},
    {"renameat", S_RENAME, "fpgq", "renameat", NULL},
    {"renameat2", S_RENAME, "fpgqR", "renameat2", NULL},
    {"link", S_LINK, "pq", "link", NULL},
    {"linkat", S_LINK, "fpgqA", "linkat", NULL},
    {"access", S_USE, "pm", "access", NULL},
    {"faccessat", S_USE, "fpm", "faccessat", NULL},
    {"faccessat2", S_USE, "fpmE", "faccessat", NULL},
    {"statfs", S_USE, "p", "statfs", NULL},
    {"fstatfs", S_USE, "f", "fstatfs", NULL},
    {"statfs64", S_USE, "p", "statfs", NULL},
    {"fstatfs64", S_USE, "f", "fstatfs", NULL},
    {"chmod", S_USE, "pm", "chmod", NULL},
    {"fchmod", S_USE, "fm", "fchmod", NULL},
    {"fchmodat", S_USE, "fpm", "fchmodat", NULL},
    {"fchmodat2", S_USE, "fpmA", "fchmodat", NULL},
    {"fsync", S_USE, "f", "fsync", NULL},
    {"fdatasync", S_USE, "f", "fdatasync", NULL},
    {"syncfs", S_USE, "f", "syncfs", NULL},
    {"sync_file_range", S_USE, "foli", "sync_file_range", NULL},
    {"sync_file_range2", S_USE, "fiol", "sync_file_range", NULL},
    {"fadvise64_64", S_USE, "fola", "posix_fadvise", NULL},
    {"fadvise64", S_USE, "fola", "posix_fadvise", NULL},
    {"readahead", S_USE, "foc", "readahead", NULL},
    {"flock", S_USE, "fL", "flock", NULL},
    {"mmap", S_USE, "-lPMfo", "mmap", NULL},
    {"mmap2", S_USE, "-lPMfo", "mmap", NULL},
    {"ioctl", S_IOCTL, "fI", NULL, NULL},
    {"io_submit", S_ASYNCHRONOUS, "", NULL, NULL},
    {"io_uring_setup", S_ASYNCHRONOUS, "", NULL, NULL},
    {"io_uring_enter", S_ASYNCHRONOUS, "", NULL, NULL},
    {"memfd_create", S_MEMORY_FILE, "", NULL, NULL},
    {"fork", S_FORK, "", NULL, NULL},
    {"vfork", S_FORK, "", NULL, NULL},
    {"clone", S_FORK, "K", NULL, NULL},
    {"clone3", S_FORK, "K", NULL, NULL},
    {"execve", S_EXEC, "-x", NULL, NULL},
    {"execveat", S_EXEC, "--x", NULL, NULL},
    {"exit", S_EXIT, "", NULL, NULL},
    {"exit_group", S_EXIT, "", NULL, NULL},
    {"chdir", S_CHDIR, "p", NULL, NULL},
    {"fchdir", S_CHDIR, "f", NULL, NULL},
    {"getcwd", S_GETCWD, "p", NULL, NULL},
    {"close_range", S_CLOSE_RANGE, "fgi", NULL, NULL},
};

/* The forms that apply_call.c chooses in special cases, such as an fcntl that duplicates a descriptor. */
static const char *const OTHER_FORMS[] = {"fcntl_dup",     "fcntl_flags",          "fcntl_lock", "copy_source",
                                          "sendfile_from", "copy_file_range_from", "splice_from"};

static const char *const PARAMS_OF_DETAILS[DETAILS] = {
    [D_FD] = "fd,dirfd,olddirfd,out",
    [D_OTHER_FD] = "newfd,newdirfd,in",
    [D_PATH] = "path,oldpath",
    [D_OTHER_PATH] = "newpath",
    [D_TEXT] = "target",
    [D_RESULT] = "return",
    [D_ERROR] = "errno",
    [D_COUNT] = "count,size,argument",
    [D_OFFSET] = "offset,start",
    [D_IN_OFFSET] = "in_offset",
    [D_OUT_OFFSET] = "out_offset",
    [D_LENGTH] = "length,nbytes",
    [D_FLAGS] = "flags,operation",
    [D_MODE] = "mode",
    [D_WHENCE] = "whence",
    [D_CHOICE] = "command,advice,mask,protection",
    [D_LOCK] = "type",
    [D_PIECES] = "iov,iovcnt",
    [D_AT] = "at",
    [D_BYTES] = "bytes",
    [D_SHORT] = "short",
    [D_FILE_SIZE] = "file_size",
    [D_IS_DIRECTORY] = "is_directory",
};

enum { NAME_ENTRIES = 2048 };

static struct form forms[MOST_FORMS];
static size_t form_count;
static struct name_entry {
    const char *name; /* NULL if the entry is free */
    size_t length;
    const struct syscall *syscall;
} by_name[NAME_ENTRIES];

static enum detail detail_of(const struct param_layout *param)
{
    char name[32] = "";
    memcpy(name, param->name.data, smaller(param->name.size, sizeof name - 1));
    if (param->kind->coding == CODING_OPEN_FILE)
        return D_FD;
    if (param->kind->coding == CODING_AMOUNT && param->is_derived && strcmp(name, "count") == 0)
        return D_BYTES;
    for (enum detail detail = 0; detail < DETAILS; detail++)
        if (PARAMS_OF_DETAILS[detail] != NULL && is_among(name, PARAMS_OF_DETAILS[detail]))
            return detail;
    return D_UNKNOWN;
}

const struct form *form_named(const char *id)
{
    for (size_t i = 0; i < form_count; i++)
        if (strcmp(forms[i].id, id) == 0)
            return &forms[i];
    return NULL;
}

static const struct form *add_form(const char *id)
{
#define AS_ENTRY(id, descriptor, ...) {#id, descriptor},
    static const struct {
        const char *id, *descriptor;
    } FUNCTIONS[] = {RONDO_FUNCTIONS(AS_ENTRY)};
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS) && form_named(id) == NULL; i++) {
        if (strcmp(FUNCTIONS[i].id, id) != 0)
            continue;
        struct form *form = &forms[form_count];
        *form = (struct form){id, slice_of_string(FUNCTIONS[i].descriptor), .index = form_count++};
        layout_parse(form->descriptor, &form->layout);
        for (size_t p = 0; p < form->layout.param_count; p++)
            form->details[p] = detail_of(&form->layout.params[p]);
    }
    return form_named(id);
}

static struct name_entry *entry_by_name(const char *name, size_t length)
{
    size_t at = (length * 131 + (uint8_t)name[0] * 977U + (uint8_t)name[length / 2] * 37U + (uint8_t)name[length - 1]);
    for (at %= NAME_ENTRIES; by_name[at].name != NULL; at = (at + 1) % NAME_ENTRIES)
        if (by_name[at].length == length && memcmp(by_name[at].name, name, length) == 0)
            break;
    return &by_name[at];
}

/* The names are separated by spaces. */
static void add_names(const char *names, const struct syscall *syscall)
{
    for (size_t length; (length = strcspn(names, " ")) > 0; names += length + (names[length] == ' '))
        *entry_by_name(names, length) = (struct name_entry){names, length, syscall};
}

void syscalls_prepare(void)
{
    if (form_count > 0)
        return;
    for (struct syscall *syscall = syscalls + FIRST_NAMED_ROW; syscall < syscalls + COUNT_OF(syscalls); syscall++) {
        syscall->form = syscall->form_id == NULL ? NULL : add_form(syscall->form_id);
        /* The C library that Rondo was built with may lack the function. */
        if (syscall->form_id == NULL || syscall->form != NULL)
            add_names(syscall->name, syscall);
    }
    add_names(UNTRACED_SYSCALLS, &syscalls[UNTRACED_ROW]);
    add_names(SYSCALLS_WITHOUT_FILES, NULL);
    for (size_t i = 0; i < COUNT_OF(OTHER_FORMS); i++)
        add_form(OTHER_FORMS[i]);
}

const struct syscall *syscall_named(const char *name, size_t length)
{
    const struct name_entry *entry = entry_by_name(name, length);
    return entry->name != NULL ? entry->syscall : &syscalls[UNKNOWN_ROW];
}

size_t syscall_index(const struct syscall *syscall)
{
    return (size_t)(syscall - syscalls);
}

const struct syscall *syscall_at(size_t index)
{
    return &syscalls[index];
}

const struct form *form_at(size_t index)
{
    return &forms[index];
}
