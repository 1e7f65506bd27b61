#include "wrap/filters.h"

#include "compress/bytes.h"
#include "wrap/settings.h"
#include "wrap/warn.h"

#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <strings.h>

struct filter {
    unsigned layers; /* none if it is not set, or not valid */
    regex_t regex;
};

static struct filter filters[SETTINGS - SETTING_INCLUDE];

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

/* Moves past a prefix such as "posix:" or "posix,stdio:", and returns its layers. All, if there is no such prefix. */
static unsigned take_layers(const char **pattern)
{
    unsigned layers = 0;
    for (const char *at = *pattern;; at++) {
        size_t length = strcspn(at, ",:");
        enum layer layer = 0;
        while (layer < LAYERS && (strncasecmp(at, layer_name(layer), length) != 0 || layer_name(layer)[length] != '\0'))
            layer++;
        at += length;
        if (layer == LAYERS || *at == '\0')
            return ~0U;
        layers |= 1U << layer;
        if (*at == ':') {
            *pattern = at + 1;
            return layers;
        }
    }
}

static bool compile(regex_t *regex, enum setting setting, const char *pattern)
{
    char cause[100];
    int error = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (error == REG_ESPACE) {
        warn_of_fault("there is no memory for %s; ignored", settings_name(setting).text);
    } else if (error != 0) {
        regerror(error, regex, cause, sizeof cause);
        settings_complain("%s=%.100s is not a regular expression: %s; ignored", settings_name(setting).text,
                          settings.values[setting], cause);
    }
    return error == 0;
}

void filters_compile(void)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const char *pattern = settings.values[SETTING_INCLUDE + i];
        size_t layer = i % (LAYERS + 1);
        unsigned layers = pattern == NULL ? 0 : layer == 0 ? take_layers(&pattern) : 1U << (layer - 1);
        if (layers != 0 && compile(&filters[i].regex, (enum setting)(SETTING_INCLUDE + i), pattern))
            filters[i].layers = layers;
    }
}

static bool matches(enum setting setting, const char *path, enum layer layer)
{
    const struct filter *general = &filters[setting - SETTING_INCLUDE], *own = general + 1 + layer;
    return ((general->layers >> layer & 1) && regexec(&general->regex, path, 0, NULL, 0) == 0) ||
           (own->layers != 0 && regexec(&own->regex, path, 0, NULL, 0) == 0);
}

bool settings_include(const char *path, enum layer layer)
{
    if (matches(SETTING_INCLUDE, path, layer))
        return true;
    if (matches(SETTING_EXCLUDE, path, layer))
        return false;
    for (size_t i = 0; i < COUNT_OF(PLACES); i++)
        if (strncmp(path, PLACES[i].prefix, strlen(PLACES[i].prefix)) == 0)
            return PLACES[i].included;
    return true;
}

bool filters_program_is_tool(void)
{
    static const char *const TOOLS[] = {"rondo", "mpiexec", "mpirun", "hydra_pmi_proxy", "hydra_bstrap_proxy",
                                        "orted", "orterun", "prte",   "prted",           "prterun",
                                        "srun",  "aprun",   "jsrun",  "slurmstepd"};
    size_t length = strcspn(program_invocation_short_name, ".");
    for (size_t i = 0; i < COUNT_OF(TOOLS); i++)
        if (strncmp(program_invocation_short_name, TOOLS[i], length) == 0 && TOOLS[i][length] == '\0')
            return true;
    return false;
}

/* Each item must match a whole name or path, so that "ls" does not also leave "tools" alone. */
bool filters_program_is_excluded(void)
{
    static const char SEPARATORS[] = ", \t";
    bool excluded = false;
    const char *list = settings.values[SETTING_APP_EXCLUDE] != NULL ? settings.values[SETTING_APP_EXCLUDE] : "";
    for (size_t length; (length = strcspn(list += strspn(list, SEPARATORS), SEPARATORS)) > 0; list += length) {
        char pattern[PATH_MAX];
        regex_t regex;
        (void)snprintf(pattern, sizeof pattern, "^(%.*s)$", (int)length, list);
        excluded |=
            slice_equal((struct slice){(const uint8_t *)list, length}, slice_of_string(program_invocation_short_name));
        if (!compile(&regex, SETTING_APP_EXCLUDE, pattern))
            continue;
        excluded |= regexec(&regex, program_invocation_short_name, 0, NULL, 0) == 0 ||
                    regexec(&regex, program_invocation_name, 0, NULL, 0) == 0;
        regfree(&regex);
    }
    return excluded;
}
