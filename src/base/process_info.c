#include "base/process_info.h"

#include "base/raw_syscalls.h"

#include <stdio.h>
#include <stdlib.h>

size_t process_read(long pid, const char *file, char *data, size_t room)
{
    char path[64];
    size_t size = 0;
    (void)snprintf(path, sizeof path, "/proc/%ld/%s", pid, file);
    int fd = raw_open(path, O_RDONLY);
    for (long more; fd >= 0 && (more = syscall(SYS_read, fd, data + size, room - 2 - size)) > 0;)
        size += (size_t)more;
    if (fd >= 0)
        raw_close(fd);
    data[size] = data[size + 1] = '\0';
    return size;
}

bool process_describe(long pid, struct process_info *process)
{
    enum { PARENT, GROUP, SESSION, TERMINAL, FIELDS };
    char line[128];
    long fields[FIELDS];
    process_read(pid, "stat", line, sizeof line);
    char *open = strchr(line, '('), *close = strrchr(line, ')');
    if (open == NULL || close == NULL || strlen(close) < sizeof ") S 1")
        return false;
    char *at = close + strlen(") S ");
    for (int i = 0; i < FIELDS; i++)
        fields[i] = strtol(at, &at, 10);
    *process = (struct process_info){.pid = pid, .parent = fields[PARENT], .has_terminal = fields[TERMINAL] != 0};
    (void)snprintf(process->name, sizeof process->name, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

static const char *next_word(const char *word)
{
    return *word == '\0' ? word : word + strlen(word) + 1;
}

enum shell_input process_shell_input(long pid, char *room, size_t size, const char **operand)
{
    process_read(pid, "cmdline", room, size);
    /* The name of a login shell starts with a dash. */
    if (!is_program_among(room + (*room == '-'), "sh ash bash dash ksh mksh zsh csh tcsh fish"))
        return NOT_A_SHELL;
    bool has_string = false;
    const char *word = next_word(room);
    for (; *word == '-' || *word == '+'; word = next_word(word)) {
        bool is_long = word[1] == '-';
        has_string |= !is_long && strchr(word, 'c') != NULL;
        if (is_long ? strcmp(word, "--rcfile") == 0 : strpbrk(word, "oO") != NULL)
            word = next_word(word);
    }
    *operand = word;
    return *word == '\0' ? SHELL_READS_INPUT : has_string ? SHELL_RUNS_STRING : SHELL_RUNS_FILE;
}

bool is_program_among(const char *path, const char *names)
{
    const char *slash = strrchr(path, '/'), *name = slash == NULL ? path : slash + 1;
    size_t length = strcspn(name, ".");
    for (size_t size; names != NULL && (size = strcspn(names, " ")) > 0; names += size + (names[size] == ' '))
        if (size == length && strncmp(name, names, length) == 0)
            return true;
    return false;
}
