/* Describes another process, from /proc. This allocates nothing and makes raw system calls, so the tracer can use it,
 * and a traced replay does not record it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct process_info {
    long pid, parent;
    bool has_terminal;
    char name[16]; /* the kernel's name for it, which for a script is the script's */
};

/* Returns false if there is no such process, or it is hidden. */
bool process_describe(long pid, struct process_info *process);
/* Reads /proc/PID/`file`, as far as it fits, and ends it with two zeros. Returns the size that was read. */
size_t process_read(long pid, const char *file, char *data, size_t room);

enum shell_input { NOT_A_SHELL, SHELL_READS_INPUT, SHELL_RUNS_STRING, SHELL_RUNS_FILE };

/* Says where a shell gets its commands from. `*operand` is then the string or the file's path, in `room`. */
enum shell_input process_shell_input(long pid, char *room, size_t size, const char **operand);
/* `names` are separated by spaces, and may be NULL. The path's directory and suffix are ignored, so
 * /usr/bin/mpiexec.hydra matches "mpiexec". */
bool is_program_among(const char *path, const char *names);
