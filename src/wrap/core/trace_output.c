#include "wrap/core/trace_output.h"

#include "base/hash_table.h"
#include "base/launcher.h"
#include "base/raw_syscalls.h"
#include "config.h"
#include "format/related_traces.h"
#include "format/secret_masking.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/settings.h"
#include "wrap/core/trace_naming.h"
#include "wrap/core/tracer.h"
#include "wrap/core/warnings.h"
#include "wrap/spool/journal_file.h"

#include <stdio.h>
#include <sys/file.h>

enum { FINGERPRINT_BYTES = 128 }; /* these bytes include the job's start time, in nanoseconds */

static struct {
    bool is_noted;
    uint64_t stamp;
} earlier_trace;

uint64_t output_stamp(const char *path)
{
    struct stat status;
    if (raw_stat(AT_FDCWD, path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return 0;
    return hash_pair(status.st_ino, (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec);
}

void output_note_earlier_trace(void)
{
    char path[PATH_MAX];
    if (settings.values[SETTING_OUTPUT] == NULL)
        return;
    int error = errno;
    naming_from_settings(path);
    earlier_trace.stamp = output_stamp(path);
    earlier_trace.is_noted = true;
    errno = error;
}

void output_choose(struct output *output)
{
    naming_from_settings(output->path);
    output->stamp = earlier_trace.is_noted ? earlier_trace.stamp : output_stamp(output->path);
}

void output_go_beside(struct output *output, const char *trace)
{
    memmove(output->path, trace, strlen(trace) + 1);
    naming_beside(output->path);
    output->stamp = 0;
}

static void directory_of(const char *path, char directory[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    (void)snprintf(directory, PATH_MAX, "%.*s", slash == NULL ? 0 : (int)(slash - path) + 1, path);
}

static void warn_of_path(const char *wanted, int error, const char *before, const char *path, const char *after)
{
    warn_of_fault("cannot write the trace %.300s: %s%s%.300s%s", *wanted == '\0' ? "named by RONDO_OUTPUT" : wanted,
                  tracer_error_text(error), path == NULL ? "" : before, path == NULL ? "" : path,
                  path == NULL ? "" : after);
}

static int directory_problem(const char *path)
{
    char directory[PATH_MAX];
    directory_of(path, directory);
    if (*path == '\0')
        return ENAMETOOLONG;
    return path_has_type(path, S_IFCHR) || syscall(SYS_faccessat, AT_FDCWD, directory, W_OK) == 0 ? 0 : errno;
}

/* Many programs close their standard error before they end, so a warning cannot wait until then. */
void output_check(struct output *output)
{
    static struct output fallback;
    naming_make_directories(output->path);
    int error = directory_problem(output->path);
    if (error == 0)
        return;
    naming_default(fallback.path);
    if (directory_problem(fallback.path) == 0)
        warn_of_path(output->path, error, "; it goes to ", fallback.path, "");
    else
        warn_of_path(output->path, error, "; 'rondo recover ", fallback.path, ".spool -o TRACE' will make it");
    *output = fallback;
}

bool output_holds_mpi_job(const char *path)
{
    struct job job = job_at_path(path);
    return job.ranks > 0 && !job.is_tree;
}

/* The arguments come separated by zeros. */
static void finish_command(char command[OUTPUT_COMMAND_ROOM], size_t length)
{
    bool is_cut = length == OUTPUT_COMMAND_ROOM - 1;
    size_t size = secrets_mask(command, length, is_cut);
    command[size] = '\0';
    for (size_t i = 0; i + 1 < size; i++)
        if (command[i] == '\0')
            command[i] = ' ';
    if (is_cut)
        memcpy(command + smaller(strlen(command), OUTPUT_COMMAND_ROOM - sizeof "..."), "...", sizeof "...");
}

void output_read_command(char command[OUTPUT_COMMAND_ROOM])
{
    int fd = raw_open("/proc/self/cmdline", O_RDONLY);
    long length = fd < 0 ? 0 : syscall(SYS_read, fd, command, OUTPUT_COMMAND_ROOM - 1);
    if (fd >= 0)
        raw_close(fd);
    finish_command(command, length < 0 ? 0 : (size_t)length);
}

void output_join_command(char *const *argv, char command[OUTPUT_COMMAND_ROOM])
{
    size_t length = 0;
    for (; *argv != NULL && length < OUTPUT_COMMAND_ROOM - 1; argv++) {
        size_t size = smaller(strlen(*argv) + 1, OUTPUT_COMMAND_ROOM - 1 - length);
        memcpy(command + length, *argv, size);
        length += size;
    }
    finish_command(command, length);
}

static int write_file(const char *path, int flags, struct blob file)
{
    int fd = raw_open(path, O_WRONLY | flags);
    if (fd < 0)
        return errno;
    int error = raw_write_all(fd, file.data, file.size) ? 0 : errno;
    return raw_close(fd) != 0 && error == 0 ? errno : error;
}

/* A lock that another program holds must not stop this program, so this gives up after two seconds. */
static void lock_briefly(int fd)
{
    enum { ATTEMPTS = 2000, PAUSE_MICROSECONDS = 1000 };
    for (int i = 0; i < ATTEMPTS && syscall(SYS_flock, fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        raw_usleep(PAUSE_MICROSECONDS);
}

/* An unfinished trace with this job's run id is not another job's: `rondo recover` made it while this job ran. */
static bool holds_another_job(const struct output *output, uint64_t run)
{
    uint64_t stamp = output_stamp(output->path);
    if (stamp == 0 || stamp == output->stamp)
        return false;
    struct job job = job_at_path(output->path);
    return job.run != run || job.finished || run == 0;
}

bool output_avoid_other_jobs(struct output *output, uint64_t run)
{
    if (!holds_another_job(output, run))
        return false;
    do
        output_go_beside(output, output->path);
    while (holds_another_job(output, run));
    warn_user("another job has written a trace with the same name, so this one goes to %.500s", output->path);
    return true;
}

static int move_into_place(const char *temporary, const char *directory, struct output *output, uint64_t run)
{
    int fd = raw_open(directory, O_RDONLY | O_DIRECTORY);
    if (fd >= 0)
        lock_briefly(fd);
    output_avoid_other_jobs(output, run);
    int error = raw_rename(temporary, output->path) ? 0 : errno;
    if (fd >= 0)
        raw_close(fd);
    return error;
}

/* Writes a temporary file and renames it, so that an earlier trace is never half overwritten. Returns an errno. */
static int put_in_place(struct output *output, struct blob file, uint64_t run)
{
    static char directory[PATH_MAX], temporary[PATH_MAX + 32];
    /* Renaming would replace a pipe, or a device such as /dev/null. */
    struct stat status;
    bool exists = raw_stat(AT_FDCWD, output->path, &status) == 0;
    if (output->path[0] == '\0')
        return ENAMETOOLONG;
    if (exists && S_ISCHR(status.st_mode))
        return write_file(output->path, 0, file);
    if (exists && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EEXIST;
    if (!file_size_limit_allows(file.size))
        return errno;

    directory_of(output->path, directory);
    (void)snprintf(temporary, sizeof temporary, "%s.rondo.%016llx", directory,
                   (unsigned long long)hash_pair(clock_nanoseconds(CLOCK_REALTIME), (uint64_t)tracer.pid));
    int error = write_file(temporary, O_CREAT | O_EXCL, file);
    if (error == 0)
        error = move_into_place(temporary, directory, output, run);
    if (error != 0 && error != EEXIST)
        raw_unlink(temporary, 0);
    return error;
}

static uint64_t fingerprint_of(const uint8_t *start, size_t size)
{
    return hash_bytes(start, smaller(size, FINGERPRINT_BYTES), 0) | 1;
}

/* If this fails, the trace only lacks the mount points. */
static struct slice read_mount_table(struct blob room)
{
    size_t size = 0;
    int fd = room.data == NULL ? -1 : raw_open("/proc/self/mounts", O_RDONLY);
    for (long more; fd >= 0 && (more = syscall(SYS_read, fd, room.data + size, room.size - size)) > 0;)
        size += (size_t)more;
    if (fd >= 0)
        raw_close(fd);
    return (struct slice){room.data, size};
}

bool output_write(struct output *output, struct job job, struct blob streams, bool has_gaps)
{
    static struct output fallback;
    job.finished &= !has_gaps;
    job.user = naming_user();
    job.id = launcher_job_id();
    job.tracer_version = RONDO_VERSION;
    job.lossy = larger(job.lossy, settings.lossy);
    job.uid = 1 + (uint64_t)getuid();
    struct blob room = blob_make(1 << 20);
    job.mount_table = read_mount_table(room);
    struct blob file = streams.data == NULL ? NO_BLOB : container_encode(&job, streams);
    blob_free(room);
    blob_free(streams);
    naming_make_directories(output->path);
    int error = file.data == NULL ? ENOMEM : put_in_place(output, file, job.run);
    if (error == 0 && has_gaps && spool_in_use() != NULL)
        warn_of_fault("the merge failed in part, so the trace lacks some calls; 'rondo recover %.500s' has them",
                      spool_in_use());
    if (error != 0) {
        naming_default(fallback.path);
        bool saved = file.data != NULL && put_in_place(&fallback, file, job.run) == 0;
        if (saved)
            warn_of_path(output->path, error, "; it is in ", fallback.path, "");
        else
            warn_of_path(output->path, error, "; 'rondo recover ", spool_in_use(), " -o TRACE' can still make it");
        *output = saved ? fallback : *output;
        error = !saved;
    }
    output->fingerprint = error == 0 ? fingerprint_of(file.data, file.size) : 0;
    output->run = job.run;
    output->is_whole = error == 0 && !has_gaps;
    blob_free(file);
    return error == 0;
}

int output_open(const struct output *output)
{
    uint8_t start[FINGERPRINT_BYTES];
    int fd = raw_open(output->path, O_RDONLY | O_NONBLOCK);
    long size = fd < 0 ? 0 : syscall(SYS_pread64, fd, start, sizeof start, 0L);
    if (fd < 0 || (size > 0 && fingerprint_of(start, (size_t)size) == output->fingerprint))
        return fd;
    raw_close(fd);
    errno = ESTALE;
    return -1;
}
