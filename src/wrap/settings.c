#include "wrap/settings.h"

#include "wrap/paths.h"
#include "wrap/system.h"
#include "wrap/tracer.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct filter {
    const char *variable;
    bool set, valid;
    regex_t regex;
};

static struct filter include = {.variable = "RONDO_INCLUDE"}, exclude = {.variable = "RONDO_EXCLUDE"};

static char first_directory[PATH_MAX];

/* The first prefix that matches decides. The shared-memory files are MPICH's and UCX's own transport. */
static const struct {
    const char *prefix;
    bool included;
} PLACES[] = {
    {"/dev/shm/mpich_shar_tmp", false},
    {"/tmp/mpich_shar_tmp", false},
    {"/dev/shm/ucx_shm_", false},
    {"/dev/shm/", true},
    {"/var/tmp/", true},
    {"/dev/", false},
    {"/proc/", false},
    {"/sys/", false},
    {"/etc/", false},
    {"/boot/", false},
    {"/bin/", false},
    {"/sbin/", false},
    {"/lib/", false},
    {"/lib64/", false},
    {"/usr/bin/", false},
    {"/usr/sbin/", false},
    {"/usr/lib/", false},
    {"/usr/lib64/", false},
    {"/usr/libexec/", false},
    {"/usr/include/", false},
    {"/usr/share/", false},
    {"/usr/local/lib/", false},
    {"/usr/local/share/", false},
    {"/var/run/", false},
    {"/var/cache/", false},
};

/* NULL if unset or empty. */
static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);
    return value != NULL && *value != '\0' ? value : NULL;
}

static bool has_value(const char *variable, const char *value)
{
    const char *set = getenv(variable);
    return set != NULL && strcmp(set, value) == 0;
}

static const char *first_set(const char *const *variables)
{
    for (; *variables != NULL; variables++)
        if (value_of(*variables) != NULL)
            return value_of(*variables);
    return "";
}

void settings_note_directory(void)
{
    path_make_absolute(AT_FDCWD, ".", first_directory, sizeof first_directory);
}

/* Users mean the directory that they started the job in, wherever the program has gone since. */
static bool make_absolute(const char *name, char path[PATH_MAX])
{
    if (name[0] == '/' || first_directory[0] != '/')
        return path_make_absolute(AT_FDCWD, name, path, PATH_MAX);
    name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    return snprintf(path, PATH_MAX, "%s%s%s", first_directory, first_directory[1] == '\0' ? "" : "/", name) < PATH_MAX;
}

bool settings_disabled(void)
{
    static const char *const NEGATIVES[] = {"0", "no", "off", "false"};
    const char *value = value_of("RONDO_DISABLE");
    for (size_t i = 0; value != NULL && i < COUNT_OF(NEGATIVES); i++)
        if (strcasecmp(value, NEGATIVES[i]) == 0)
            return false;
    return value != NULL;
}

bool settings_timed(void)
{
    return !has_value("RONDO_TIMING", "none");
}

static void compile(struct filter *filter)
{
    const char *pattern = value_of(filter->variable);
    filter->set = pattern != NULL;
    filter->valid = pattern != NULL && regcomp(&filter->regex, pattern, REG_EXTENDED | REG_NOSUB) == 0;
}

void settings_compile_filters(void)
{
    compile(&include);
    compile(&exclude);
}

static bool matches(const struct filter *filter, const char *path)
{
    return filter->valid && regexec(&filter->regex, path, 0, NULL, 0) == 0;
}

bool settings_include(const char *path, enum layer layer)
{
    (void)layer;
    if (matches(&include, path))
        return true;
    if (matches(&exclude, path))
        return false;
    for (size_t i = 0; i < COUNT_OF(PLACES); i++)
        if (strncmp(path, PLACES[i].prefix, strlen(PLACES[i].prefix)) == 0)
            return PLACES[i].included;
    return true;
}

void settings_warn(void)
{
    static const char *const KNOWN[] = {
        "RONDO_OUTPUT=", "RONDO_SPOOL=", "RONDO_TIMING=", "RONDO_DISABLE=", "RONDO_INCLUDE=", "RONDO_EXCLUDE="};
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        int length = (int)strcspn(*entry, "=");
        size_t known = 0;
        while (known < COUNT_OF(KNOWN) && strncmp(*entry, KNOWN[known], (size_t)length + 1) != 0)
            known++;
        if (known == COUNT_OF(KNOWN) && strncmp(*entry, "RONDO_", strlen("RONDO_")) == 0)
            tracer_warn("%.*s is not a setting of this version; ignored", length, *entry);
        else if (known < COUNT_OF(KNOWN) && (*entry)[length + 1] == '\0')
            tracer_warn("%.*s is empty; using the default", length, *entry);
    }
    if (value_of("RONDO_TIMING") != NULL && settings_timed() && !has_value("RONDO_TIMING", "histogram"))
        tracer_warn("RONDO_TIMING=%s is neither histogram nor none; using histogram", value_of("RONDO_TIMING"));
    if (include.set && !include.valid)
        tracer_warn("RONDO_INCLUDE is not a valid regular expression; ignored");
    if (exclude.set && !exclude.valid)
        tracer_warn("RONDO_EXCLUDE is not a valid regular expression; ignored");
}

const char *settings_spool(void)
{
    static char path[PATH_MAX];
    return value_of("RONDO_SPOOL") != NULL && make_absolute(value_of("RONDO_SPOOL"), path) ? path : NULL;
}

const char *settings_user(void)
{
    return first_set((const char *const[]){"USER", "LOGNAME", NULL});
}

const char *settings_job_id(void)
{
    return first_set((const char *const[]){"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "JOB_ID", NULL});
}

/* Writes what a % and this letter stand for. */
static void expand_letter(FILE *out, char letter)
{
    char date[32] = "";
    struct tm parts;
    time_t now = time(NULL);
    if (letter == 'd' && gmtime_r(&now, &parts) != NULL)
        (void)strftime(date, sizeof date, "%Y%m%d-%H%M%S", &parts);
    if (letter == 'p' || (letter == 'j' && *settings_job_id() == '\0'))
        (void)fprintf(out, "%ld", tracer.pid);
    else if (letter == 'u' && *settings_user() == '\0')
        (void)fprintf(out, "%u", getuid());
    else if (strchr("ujed%", letter) == NULL)
        (void)fprintf(out, "%%%c", letter);
    else
        (void)fputs(letter == 'u'   ? settings_user()
                    : letter == 'j' ? settings_job_id()
                    : letter == 'e' ? program_invocation_short_name
                    : letter == 'd' ? date
                                    : "%",
                    out);
}

static void expand(FILE *out, const char *pattern)
{
    for (; *pattern != '\0'; pattern++) {
        if (pattern[0] == '%' && pattern[1] != '\0')
            expand_letter(out, *++pattern);
        else
            (void)fputc(*pattern, out);
    }
    (void)fflush(out);
}

/* The trace is put in place by renaming, which would replace a link. Somebody else's link may be a trap. */
static void follow_own_link(char path[PATH_MAX])
{
    struct stat status;
    char target[PATH_MAX];
    if (syscall(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode) &&
        status.st_uid == geteuid() && realpath(path, target) != NULL)
        memcpy(path, target, strlen(target) + 1);
}

bool settings_output(char path[PATH_MAX], bool by_default)
{
    char *name = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&name, &length);
    if (out == NULL)
        return false;
    expand(out, !by_default && value_of("RONDO_OUTPUT") != NULL ? value_of("RONDO_OUTPUT") : "./");
    struct stat status;
    bool ends_in_slash = length > 0 && name[length - 1] == '/';
    if (ends_in_slash || (length > 0 && make_absolute(name, path) && system_stat(AT_FDCWD, path, &status) == 0 &&
                          S_ISDIR(status.st_mode)))
        expand(out, ends_in_slash ? "%e.%d.%p.rondo" : "/%e.%d.%p.rondo");
    bool fits = fclose(out) == 0 && make_absolute(name, path);
    free(name);
    if (fits)
        follow_own_link(path);
    return fits;
}
