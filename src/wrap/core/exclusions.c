#include "wrap/core/exclusions.h"

#include "base/bytes.h"
#include "base/launcher.h"
#include "base/process_info.h"
#include "format/system_paths.h"
#include "wrap/core/environment.h"
#include "wrap/core/private_stack.h"
#include "wrap/core/regex.h"
#include "wrap/core/settings.h"
#include "wrap/core/warnings.h"

#include <errno.h>
#include <strings.h>

struct filter {
    unsigned layers; /* a bit for each; 0 if the setting is absent or invalid */
    struct regex pattern;
};

static struct filter filters[SETTINGS - SETTING_INCLUDE];
static bool has_filters;
static struct arena patterns;

/* Skips a prefix such as "posix:" or "posix,stdio:" and returns its layers. Returns all layers if there is none. */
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

/* This reads the environment because the program has not called setlocale() yet, and may never. */
static bool is_locale_utf8(void)
{
    const char *locale = environment_first((const char *const[]){"LC_ALL", "LC_CTYPE", "LANG", NULL});
    return strcasestr(locale, "UTF-8") != NULL || strcasestr(locale, "utf8") != NULL;
}

static bool compile(struct regex *pattern, enum setting setting, struct slice text)
{
    jmp_buf jump;
    if (patterns.base != NULL || arena_open(&patterns, false)) {
        if (ARENA_TRY(&patterns, jump)) {
            *pattern = regex_compile(&patterns, text, is_locale_utf8());
            return true;
        }
    }
    if (patterns.base == NULL || patterns.error == ARENA_NO_MEMORY)
        warn_of_fault("there is no memory for %s; ignored", settings_name(setting).text);
    else
        settings_complain("%s=%.100s is not a regular expression: %s; ignored", settings_name(setting).text,
                          settings.values[setting], patterns.error);
    return false;
}

void exclusions_compile(void)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const char *pattern = settings.values[SETTING_INCLUDE + i];
        size_t layer = i % (LAYERS + 1);
        unsigned layers = pattern == NULL ? 0 : layer == 0 ? take_layers(&pattern) : 1U << (layer - 1);
        if (layers != 0 && compile(&filters[i].pattern, (enum setting)(SETTING_INCLUDE + i), slice_of_string(pattern)))
            filters[i].layers = layers;
        has_filters |= filters[i].layers != 0;
    }
}

static bool matches(enum setting setting, const char *path, enum layer layer)
{
    const struct filter *general = &filters[setting - SETTING_INCLUDE], *own = general + 1 + layer;
    return ((general->layers >> layer & 1) && regex_matches(&general->pattern, path, false)) ||
           (own->layers != 0 && regex_matches(&own->pattern, path, false));
}

struct question {
    const char *path;
    enum layer layer;
    bool is_included, is_excluded;
};

static void ask_filters(void *data)
{
    struct question *question = data;
    question->is_included = matches(SETTING_INCLUDE, question->path, question->layer);
    question->is_excluded = !question->is_included && matches(SETTING_EXCLUDE, question->path, question->layer);
}

bool is_path_recorded(const char *path, enum layer layer)
{
    struct question question = {path, layer, false, false};
    if (has_filters)
        private_stack_run(ask_filters, &question);
    if (question.is_included || question.is_excluded)
        return question.is_included;
    return !is_system_path(path);
}

bool is_launcher_or_rondo(const char *path)
{
    return is_launcher_program(path) || is_launcher_daemon(path) || is_program_among(path, "rondo");
}

/* Each item must match a whole name or path, so that "ls" does not also exclude "tools". */
bool exclusions_program_is_excluded(void)
{
    static const char SEPARATORS[] = ", \t";
    bool excluded = false;
    const char *list = settings.values[SETTING_APP_EXCLUDE] != NULL ? settings.values[SETTING_APP_EXCLUDE] : "";
    for (size_t length; (length = strcspn(list += strspn(list, SEPARATORS), SEPARATORS)) > 0; list += length) {
        struct slice item = {(const uint8_t *)list, length};
        struct regex pattern;
        excluded |= slice_equal(item, slice_of_string(program_invocation_short_name));
        excluded |= compile(&pattern, SETTING_APP_EXCLUDE, item) &&
                    (regex_matches(&pattern, program_invocation_short_name, true) ||
                     regex_matches(&pattern, program_invocation_name, true));
    }
    return excluded;
}
