#include "wrap/core/trace_naming.h"

#include "base/launcher.h"
#include "base/raw_syscalls.h"
#include "format/related_traces.h"
#include "format/spool/journal.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/environment.h"
#include "wrap/core/settings.h"
#include "wrap/core/tracer.h"

#include <stdio.h>

#define DEFAULT_NAME "%e.%d.%p" TRACE_SUFFIX
#define LOG_NAME "/%Y/%m/%D/%u_%e_%j_%d_%p" TRACE_SUFFIX

const char *naming_user(void)
{
    return environment_first((const char *const[]){"USER", "LOGNAME", NULL});
}

struct date {
    unsigned year, month, day, second;
};

/* Returns the date in UTC. gmtime_r() would read the time zone's file. */
static struct date today(void)
{
    uint64_t now = clock_nanoseconds(CLOCK_REALTIME) / 1000000000;
    struct date date = {1970, 1, (unsigned)(now / 86400) + 1, (unsigned)(now % 86400)};
    for (;;) {
        bool leaps = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
        unsigned days = date.month == 2 ? 28U + leaps : 30 + (date.month + date.month / 8) % 2;
        if (date.day <= days)
            return date;
        date.day -= days;
        date.year += date.month == 12;
        date.month = date.month % 12 + 1;
    }
}

/* Returns what a % and this letter stand for in a file name. */
static const char *meaning(char letter, struct date date, char room[64])
{
    const char *text = letter == 'u' ? naming_user() : letter == 'j' ? launcher_job_id() : "";
    if (*text != '\0' || letter == 'e')
        return letter == 'e' ? program_invocation_short_name : text;
    if (letter == 'd')
        (void)snprintf(room, 64, "%u%02u%02u-%02u%02u%02u", date.year, date.month, date.day, date.second / 3600,
                       date.second / 60 % 60, date.second % 60);
    else if (strchr("YmD", letter) != NULL)
        (void)snprintf(room, 64, "%02u", letter == 'Y' ? date.year : letter == 'm' ? date.month : date.day);
    else if (strchr("pju", letter) != NULL)
        (void)snprintf(room, 64, "%ld", letter == 'u' ? (long)getuid() : tracer.pid);
    else
        (void)snprintf(room, 64, letter == '%' ? "%c" : "%%%c", letter);
    return room;
}

/* Appends the expanded pattern to `name`. Returns false if the result is too long. */
static bool expand(char name[PATH_MAX], const char *pattern)
{
    struct date date = today();
    size_t length = strlen(name);
    for (; *pattern != '\0'; pattern++) {
        char room[64] = {*pattern};
        bool is_field = pattern[0] == '%' && pattern[1] != '\0';
        for (const char *at = is_field ? meaning(*++pattern, date, room) : room; *at != '\0'; at++) {
            if (length + 1 == PATH_MAX)
                return false;
            name[length++] = (char)(is_field && *at == '/' ? '_' : *at);
        }
    }
    name[length] = '\0';
    return true;
}

/* Follows the user's own symbolic links, which the final rename would replace. Another user's link may be a trap. */
static void follow_own_links(char path[PATH_MAX])
{
    enum { MOST_LINKS = 8 };
    struct stat status;
    char target[PATH_MAX];
    for (int links = 0;
         links < MOST_LINKS && syscall(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISLNK(status.st_mode) && status.st_uid == geteuid() && path_has_type(path, S_IFREG);
         links++) {
        long length = syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target);
        char *place = length > 0 && target[0] == '/' ? path : strrchr(path, '/') + 1;
        if (length <= 0 || place + length >= path + PATH_MAX)
            return;
        *(char *)mempcpy(place, target, (size_t)length) = '\0';
    }
}

static bool uses_log_directory(void)
{
    return settings.values[SETTING_OUTPUT] == NULL && settings.values[SETTING_LOGDIR] != NULL;
}

static void name_by(const char *pattern, const char *ending, char path[PATH_MAX])
{
    char name[PATH_MAX] = "";
    bool fits = expand(name, pattern) && expand(name, ending) && settings_absolute(name, path);
    if (fits && (path[strlen(path) - 1] == '/' || path_has_type(path, S_IFDIR)))
        fits = expand(path, path[strlen(path) - 1] == '/' ? DEFAULT_NAME : "/" DEFAULT_NAME);
    if (fits)
        follow_own_links(path);
    else
        path[0] = '\0';
}

void naming_default(char path[PATH_MAX])
{
    name_by(DEFAULT_NAME, "", path);
}

void naming_from_settings(char path[PATH_MAX])
{
    if (uses_log_directory())
        name_by(settings.values[SETTING_LOGDIR], LOG_NAME, path);
    else
        name_by(settings.values[SETTING_OUTPUT] != NULL ? settings.values[SETTING_OUTPUT] : DEFAULT_NAME, "", path);
}

bool naming_is_shared(void)
{
    char path[PATH_MAX];
    const char *pattern = settings.values[SETTING_OUTPUT];
    return pattern != NULL && strstr(pattern, "%p") == NULL && settings_absolute(pattern, path) &&
           !path_has_type(path, S_IFDIR);
}

bool naming_is_by_program(void)
{
    const char *pattern = settings.values[SETTING_OUTPUT];
    return pattern != NULL && strstr(pattern, "%e") != NULL && naming_is_shared();
}

void naming_beside(char path[PATH_MAX])
{
    size_t length = strlen(path);
    if (length == 0 || path_has_type(path, S_IFCHR))
        return;
    if (has_trace_suffix(path))
        path[length - strlen(TRACE_SUFFIX)] = '\0';
    if (!expand(path, ".%p" TRACE_SUFFIX))
        path[0] = '\0';
}

uint64_t naming_new_run(void)
{
    return hash_pair(clock_nanoseconds(CLOCK_REALTIME), (uint64_t)tracer.pid ^ journal_machine()) | 1;
}

/* Each directory gets the permissions of the log directory, whatever the umask, so that other users can write there. */
void naming_make_directories(const char *trace)
{
    enum { LEVELS = 3 };
    char path[PATH_MAX], *cuts[LEVELS + 1];
    struct stat top;
    (void)snprintf(path, sizeof path, "%s", trace);
    for (int i = LEVELS; i >= 0; i--) {
        cuts[i] = strrchr(path, '/');
        if (cuts[i] == NULL || !uses_log_directory())
            return;
        *cuts[i] = '\0';
    }
    if (raw_stat(AT_FDCWD, path, &top) != 0)
        return;
    for (int i = 0; i < LEVELS; i++) {
        *cuts[i] = '/';
        if (syscall(SYS_mkdirat, AT_FDCWD, path, top.st_mode & 07777) == 0)
            syscall(SYS_fchmodat, AT_FDCWD, path, top.st_mode & 07777);
    }
}
