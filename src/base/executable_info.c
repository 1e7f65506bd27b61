#include "base/executable_info.h"

#include "base/raw_syscalls.h"

#include <link.h>
#include <string.h>

enum { MOST_INTERPRETERS = 5, FIRST_LINE = 256, NOTES_ROOM = 512 };

/* The linker defines this as the running module's ELF header. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

struct elf_note elf_find_note(const void *notes, size_t size, const char *name, uint32_t type)
{
    const uint8_t *bytes = notes;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(bytes + at);
        size_t content = at + sizeof *note + ((size_t)note->n_namesz + 3) / 4 * 4;
        at = content + ((size_t)note->n_descsz + 3) / 4 * 4;
        if (at <= size && note->n_type == type && note->n_namesz > strlen(name) &&
            memcmp(note + 1, name, strlen(name) + 1) == 0)
            return (struct elf_note){bytes + content, note->n_descsz};
    }
    return (struct elf_note){NULL, 0};
}

static size_t read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    long length = syscall(SYS_pread64, fd, buffer, size, offset);
    return length < 0 ? 0 : (size_t)length;
}

static bool holds_tracer_note(int fd, const ElfW(Phdr) * segment)
{
    uint32_t notes[NOTES_ROOM / sizeof(uint32_t)];
    size_t size = segment->p_filesz < sizeof notes ? segment->p_filesz : sizeof notes;
    return elf_find_note(notes, read_at(fd, notes, size, segment->p_offset), RONDO_NOTE, TRACER_NOTE_TYPE).data;
}

/* The dynamic loader looks static, but honours LD_PRELOAD when it is run as a command. Its soname tells it apart. */
static bool has_soname(int fd, const ElfW(Phdr) * segment)
{
    ElfW(Dyn) entry;
    for (uint64_t at = 0;
         at < segment->p_filesz && read_at(fd, &entry, sizeof entry, segment->p_offset + at) == sizeof entry;
         at += sizeof entry)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

static void inspect_elf(int fd, struct program *program)
{
    ElfW(Ehdr) header;
    if (read_at(fd, &header, sizeof header, 0) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    program->is_foreign = header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != __ehdr_start.e_machine;
    program->is_static = !program->is_foreign;
    ElfW(Phdr) segment;
    for (size_t i = 0; !program->is_foreign && i < header.e_phnum &&
                       read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) == sizeof segment;
         i++) {
        if (segment.p_type == PT_INTERP ||
            (segment.p_type == PT_DYNAMIC && program->is_static && has_soname(fd, &segment)))
            program->is_static = false;
        program->has_tracer |= segment.p_type == PT_NOTE && holds_tracer_note(fd, &segment);
    }
}

static bool is_privileged(const char *path, const struct stat *status)
{
    const mode_t changes_group = S_ISGID | S_IXGRP;
    return ((status->st_mode & S_ISUID) != 0 && status->st_uid != getuid()) ||
           ((status->st_mode & changes_group) == changes_group && status->st_gid != getgid()) ||
           (getuid() != 0 && syscall(SYS_getxattr, path, "security.capability", NULL, 0) > 0);
}

/* Returns the interpreter that a script's #! line names, or NULL if the file is not a script. */
static const char *read_interpreter(int fd, char line[FIRST_LINE])
{
    line[read_at(fd, line, FIRST_LINE - 1, 0)] = '\0';
    if (strncmp(line, "#!", 2) != 0)
        return NULL;
    char *name = line + 2 + strspn(line + 2, " \t");
    name[strcspn(name, " \t\n")] = '\0';
    return name;
}

/* Opening any other type of file, such as a FIFO, could block. */
static bool is_regular(const char *path, struct stat *status)
{
    return raw_stat(AT_FDCWD, path, status) == 0 && S_ISREG(status->st_mode);
}

struct program executable_inspect(const char *path)
{
    struct program program = {0};
    char line[FIRST_LINE];
    struct stat status;
    for (int level = 0; level < MOST_INTERPRETERS && path != NULL && is_regular(path, &status); level++) {
        program = (struct program){.is_privileged = is_privileged(path, &status)};
        int fd = raw_open(path, O_RDONLY);
        if (fd < 0)
            break;
        inspect_elf(fd, &program);
        path = read_interpreter(fd, line);
        raw_close(fd);
    }
    return program;
}

bool executable_find(const char *name, const char *directories, char path[PATH_MAX])
{
    size_t name_size = strlen(name) + 1;
    const char *at = strchr(name, '/') != NULL ? "" : directories != NULL ? directories : "/bin:/usr/bin";
    for (;; at++) {
        size_t length = strcspn(at, ":"), start = length + (length > 0);
        struct stat status;
        if (start + name_size <= PATH_MAX) {
            memcpy(path, at, length);
            path[length] = '/';
            memcpy(path + start, name, name_size);
            if (is_regular(path, &status) && syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0)
                return true;
        }
        at += length;
        if (*at == '\0')
            return false;
    }
}
