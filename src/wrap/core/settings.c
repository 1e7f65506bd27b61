#include "wrap/core/settings.h"

#include "base/raw_syscalls.h"
#include "format/lossy_rounding.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/config_file.h"
#include "wrap/core/environment.h"
#include "wrap/core/tracer.h"
#include "wrap/core/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#define PREFIX "RONDO_"
#define TYPOGRAPHIC_QUOTES "has typographic quotes, so use straight ones or none"

enum { LARGEST_CONFIG = 256 << 10, DEFAULT_MEMORY = 64 << 20 };

struct settings settings;

static char first_directory[PATH_MAX];
static struct arena texts;
static struct {
    size_t size;
    char lines[4096]; /* each ends with a NUL */
} complaints;

/* Other parts of Rondo use these variables, so they cause no warning. */
static const char *const OTHERS[] = {"TREE", "MPI",  "MPICC", "MPICXX", "MPIFORT", "CC",
                                     "ROOT", "HOME", "DIR",   "PREFIX", "TRUST"};

void settings_complain(const char *format, ...)
{
    enum { LONGEST = 400 };
    if (complaints.size + LONGEST > sizeof complaints.lines)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(complaints.lines + complaints.size, LONGEST, format, arguments);
    va_end(arguments);
    complaints.size += strlen(complaints.lines + complaints.size) + 1;
}

void settings_warn(void)
{
    for (size_t at = 0; at < complaints.size; at += strlen(complaints.lines + at) + 1)
        warn_user("%s", complaints.lines + at);
    complaints.size = 0;
}

struct setting_name settings_name(enum setting setting)
{
    static const char *const NAMES[] = {"OUTPUT", "LOGDIR", "SPOOL",   "CONFIG",      "TIMING",  "LAYERS",
                                        "MEMORY", "LOSSY",  "DISABLE", "APP_EXCLUDE", "INCLUDE", "EXCLUDE"};
    size_t filter = setting < SETTING_INCLUDE ? 0 : setting - SETTING_INCLUDE, layer = filter % (LAYERS + 1);
    struct setting_name name = {PREFIX};
    char *end = stpcpy(name.text + strlen(PREFIX), NAMES[smaller(setting, SETTING_INCLUDE) + filter / (LAYERS + 1)]);
    if (layer > 0)
        stpcpy(stpcpy(end, "_"), layer_name((enum layer)(layer - 1)));
    for (; *end != '\0'; end++)
        *end = (char)(*end >= 'a' ? *end - 'a' + 'A' : *end);
    return name;
}

bool settings_absolute(const char *name, char path[PATH_MAX])
{
    if (name[0] == '/' || first_directory[0] != '/')
        return path_make_absolute(AT_FDCWD, name, path, PATH_MAX);
    name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    /* Resolve ".." by name, since a path through the first directory would stop working if the job removed it. */
    const char *end = first_directory + (first_directory[1] == '\0' ? 0 : strlen(first_directory));
    for (; end > first_directory && strncmp(name, "../", 3) == 0; name += 3)
        end = memrchr(first_directory, '/', (size_t)(end - first_directory));
    return snprintf(path, PATH_MAX, "%.*s/%s", (int)(end - first_directory), first_directory, name) < PATH_MAX;
}

/* Returns the three strings joined, or NULL if memory ran out. */
static char *joined(const char *first, const char *second, const char *third)
{
    size_t size = strlen(first) + strlen(second) + strlen(third) + 1;
    if ((texts.base == NULL && !arena_open(&texts, false)) || !arena_ensure(&texts, size))
        return NULL;
    char *text = arena_array(&texts, size, 1);
    stpcpy(stpcpy(stpcpy(text, first), second), third);
    return text;
}

/* Returns the index of a word in a list, ignoring letter case, or `count` if it is not there. */
static size_t find_word(const char *word, size_t length, const char *const *words, size_t count)
{
    size_t i = 0;
    while (i < count && (strncasecmp(word, words[i], length) != 0 || words[i][length] != '\0'))
        i++;
    return i;
}

/* Returns SETTINGS if there is no such setting. */
static enum setting setting_named(const char *name, size_t length)
{
    size_t skipped = strncasecmp(name, PREFIX, strlen(PREFIX)) == 0 ? strlen(PREFIX) : 0;
    enum setting setting = 0;
    for (; setting < SETTINGS; setting++) {
        struct setting_name known = settings_name(setting);
        if (find_word(name + skipped, length - skipped, &(const char *){known.text + strlen(PREFIX)}, 1) == 0)
            break;
    }
    return setting;
}

static void take_variable(const char *entry)
{
    size_t length = strcspn(entry, "="), bare = length - strlen(PREFIX);
    enum setting setting = setting_named(entry, length);
    if (setting == SETTINGS && find_word(entry + strlen(PREFIX), bare, OTHERS, COUNT_OF(OTHERS)) == COUNT_OF(OTHERS))
        settings_complain("%.*s is not a setting of this version; ignored", (int)length, entry);
    char *value = setting == SETTINGS || entry[length] != '=' ? NULL : joined(entry + length + 1, "", "");
    if (value == NULL)
        return;
    /* Spaces and quotes may be part of a path or a pattern. */
    bool is_word = setting >= SETTING_TIMING && setting <= SETTING_DISABLE;
    value = is_word ? config_unquote(value) : value;
    if (config_has_typographic_quotes(value)) {
        settings_complain("%.*s " TYPOGRAPHIC_QUOTES "; ignored", (int)length, entry);
        return;
    }
    settings.entries[setting] = joined(entry, "", "");
    settings.values[setting] = *value != '\0' ? value : NULL;
    if (*value == '\0')
        settings_complain("%.*s is empty; using the default", (int)length, entry);
}

/* Expands a leading ~, $NAME or ${NAME}, since no shell has seen the file. Returns NULL if the variable is not set. */
static const char *expand_start(const char *path)
{
    char name[128] = "HOME";
    const char *rest = path + 1;
    if (path[0] == '$') {
        size_t length = strcspn(rest + (*rest == '{'), "/}");
        (void)snprintf(name, sizeof name, "%.*s", (int)length, rest + (*rest == '{'));
        rest += (*rest == '{') + length;
        rest += *rest == '}';
    } else if (path[0] != '~' || (*rest != '/' && *rest != '\0')) {
        return path;
    }
    const char *start = environment_get(environ, name);
    return start == NULL ? NULL : joined(start, rest, "");
}

static void take_line(int line, const char *name, const char *value)
{
    enum setting setting = setting_named(name, strlen(name));
    bool is_curly = config_has_typographic_quotes(name) || config_has_typographic_quotes(value);
    const char *problem = is_curly                    ? TYPOGRAPHIC_QUOTES
                          : setting == SETTINGS       ? "is not a setting of this version"
                          : setting == SETTING_CONFIG ? "cannot be set in a file"
                          : *value == '\0'            ? "is empty"
                                                      : NULL;
    value = problem == NULL && setting < SETTING_CONFIG ? expand_start(value) : value;
    if (problem != NULL || value == NULL)
        settings_complain("%.200s, line %d: %.60s %s; ignored", settings.values[SETTING_CONFIG], line, name,
                          problem != NULL ? problem : "starts with a variable that is not set");
    else if (settings.entries[setting] == NULL || settings.values[setting] == NULL)
        settings.values[setting] = value;
}

/* Returns a problem, or NULL. The settings point into the file's text, which is therefore kept. */
static const char *read_config(const char *path)
{
    static char text[LARGEST_CONFIG + 1];
    int fd = raw_open(path, O_RDONLY);
    long size = 0, got = fd < 0 ? -1 : 1;
    while (got > 0 && size <= LARGEST_CONFIG)
        size += got = syscall(SYS_read, fd, text + size, LARGEST_CONFIG + 1 - size);
    const char *problem = got < 0 ? tracer_error_text(errno) : size > LARGEST_CONFIG ? "it is too large" : NULL;
    if (fd >= 0)
        raw_close(fd);
    if (problem != NULL)
        return problem;
    text[size] = '\0';
    if (strlen(text) != (size_t)size)
        return "it is not UTF-8 text (it has NUL bytes, as UTF-16 does), so save it as UTF-8";
    config_parse(text, take_line);
    return NULL;
}

static void take_config(void)
{
    char path[PATH_MAX];
    const char *name = settings.values[SETTING_CONFIG];
    const char *problem = settings_absolute(name, path) ? read_config(path) : "its name is too long";
    if (problem != NULL)
        settings_complain("cannot read RONDO_CONFIG %.200s: %s; ignored", name, problem);
    /* Children get the absolute path, since they may start in another directory. */
    settings.entries[SETTING_CONFIG] = joined(PREFIX "CONFIG=", path, "");
}

static void refuse(enum setting setting, const char *expected)
{
    settings_complain("%s=%.100s is not %s; ignored", settings_name(setting).text, settings.values[setting], expected);
}

static bool is_off(const char *value)
{
    static const char *const NEGATIVES[] = {"0", "no", "off", "false", "n", "none"};
    return value == NULL || find_word(value, strlen(value), NEGATIVES, COUNT_OF(NEGATIVES)) < COUNT_OF(NEGATIVES);
}

static enum timing_mode parse_timing(const char *value)
{
    static const char *const MODES[] = {"histogram", "exact", "none"};
    size_t mode = find_word(value, strlen(value), MODES, COUNT_OF(MODES));
    if (mode == COUNT_OF(MODES))
        refuse(SETTING_TIMING, "histogram, exact or none");
    return mode == COUNT_OF(MODES) ? TIMING_HISTOGRAM : (enum timing_mode)mode;
}

static unsigned parse_layers(const char *list)
{
    static const char SEPARATORS[] = ",;: \t";
    const char *names[LAYERS + 2] = {[LAYERS] = "mpi-io", "all"};
    for (enum layer layer = 0; layer < LAYERS; layer++)
        names[layer] = layer_name(layer);
    unsigned layers = 0;
    for (size_t length; (length = strcspn(list += strspn(list, SEPARATORS), SEPARATORS)) > 0; list += length) {
        size_t found = find_word(list, length, names, COUNT_OF(names));
        if (found == COUNT_OF(names))
            settings_complain("RONDO_LAYERS: %.*s is not %s, %s, %s, %s, %s or %s; ignored", (int)smaller(length, 60),
                              list, names[LAYER_POSIX], names[LAYER_STDIO], names[LAYER_MPI], names[LAYER_MPIIO],
                              names[LAYER_HDF5], names[LAYER_PNETCDF]);
        else
            layers |= found == LAYERS ? 1U << LAYER_MPIIO : found > LAYERS ? ~0U : 1U << found;
    }
    return layers == 0 ? ~0U : layers | 1U << LAYER_REGION;
}

/* Reads a decimal number and the spaces after it. Returns -1 if there is none. strtod() would follow the locale. */
static double take_number(const char **text)
{
    double number = 0, place = 1;
    const char *start = *text;
    for (bool in_fraction = false; (**text >= '0' && **text <= '9') || (**text == '.' && !in_fraction); ++*text) {
        place /= in_fraction ? 10 : 1;
        in_fraction |= **text == '.';
        number = **text == '.' ? number : number * 10 + (**text - '0');
    }
    bool has_digits = strcspn(start, "0123456789") < (size_t)(*text - start);
    *text += strspn(*text, " \t");
    return has_digits ? number * place : -1;
}

static uint64_t parse_memory(const char *value)
{
    static const char *const ENDINGS[] = {"", "b", "ib"};
    double size = take_number(&value);
    const char *units = "kmgt", *unit = *value == '\0' ? NULL : strchr(units, *value | 0x20);
    value += unit != NULL;
    size *= (double)((uint64_t)1 << (unit == NULL ? 0 : 10 * (unit - units + 1)));
    if (size >= 1 && size < 0x1p62 && find_word(value, strlen(value), ENDINGS, COUNT_OF(ENDINGS)) < COUNT_OF(ENDINGS))
        return (uint64_t)size;
    refuse(SETTING_MEMORY, "a size such as 8M");
    return DEFAULT_MEMORY;
}

static uint64_t parse_lossy(const char *value)
{
    double percent = take_number(&value);
    if (percent >= 0 && percent <= 100 && strcmp(value + (*value == '%'), "") == 0)
        return (uint64_t)(percent * LOSSY_WHOLE / 100 + 1e-6);
    refuse(SETTING_LOSSY, "a percentage from 0 to 100");
    return 0;
}

void settings_load(void)
{
    settings = (struct settings){0};
    arena_close(&texts);
    path_make_absolute(AT_FDCWD, ".", first_directory, sizeof first_directory);
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++)
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) == 0)
            take_variable(*entry);
    const char *const *values = settings.values;
    if (values[SETTING_CONFIG] != NULL)
        take_config();
    settings.disabled = !is_off(values[SETTING_DISABLE]);
    settings.timing = values[SETTING_TIMING] == NULL ? TIMING_HISTOGRAM : parse_timing(values[SETTING_TIMING]);
    settings.layers = values[SETTING_LAYERS] == NULL ? ~0U : parse_layers(values[SETTING_LAYERS]);
    settings.memory = values[SETTING_MEMORY] == NULL ? DEFAULT_MEMORY : parse_memory(values[SETTING_MEMORY]);
    settings.lossy = is_off(values[SETTING_LOSSY]) ? 0 : parse_lossy(values[SETTING_LOSSY]);
}
