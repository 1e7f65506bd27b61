#include "analyze/graph/activity_names.h"

#include "base/command/plain_text.h"

enum { GROUPS = 10 };

struct place_pattern {
    struct user_regex paths;
    const char *name; /* with \1 and so on for the groups */
};

static void release(void *pattern)
{
    user_regex_free(pattern);
}

static void compile(struct place_pattern *pattern, struct analysis *analysis, const char *text)
{
    const char *equals = strrchr(text, '=');
    char *regex = arena_string(&analysis->lasting, text, equals == NULL ? strlen(text) : (size_t)(equals - text));
    char cause[USER_REGEX_CAUSE_ROOM];
    if (!user_regex_compile(&pattern->paths, regex, 0, cause))
        analysis_fail(analysis, "--regex '%s': %s", regex, cause);
    analysis_defer(analysis, release, &pattern->paths);
    size_t groups = pattern->paths.regex.re_nsub;
    pattern->name = equals != NULL ? equals + 1 : groups > 0 ? "\\1" : "\\0";
    for (const char *at = pattern->name; (at = strchr(at, '\\')) != NULL; at++)
        if (at[1] >= '0' && at[1] <= '9' && (size_t)(at[1] - '0') > groups)
            analysis_fail(analysis, "--regex '%s' has no group %c", regex, at[1]);
}

void mapping_add_patterns(struct mapping *mapping, struct analysis *analysis, const char *const *texts)
{
    while (texts[mapping->pattern_count] != NULL)
        mapping->pattern_count++;
    mapping->patterns = ARENA_NEW(&analysis->lasting, struct place_pattern, mapping->pattern_count + 1);
    for (size_t i = 0; i < mapping->pattern_count; i++)
        compile(&mapping->patterns[i], analysis, texts[i]);
}

static bool write_match(const struct place_pattern *pattern, const char *path, struct buffer *out)
{
    regmatch_t groups[GROUPS];
    if (!user_regex_matches(&pattern->paths, path, GROUPS, groups))
        return false;
    for (const char *at = pattern->name; *at != '\0'; at++) {
        const regmatch_t *group = at[0] == '\\' && at[1] >= '0' && at[1] <= '9' ? &groups[*++at - '0'] : NULL;
        if (group == NULL)
            write_bytes(out, at, 1);
        else if (group->rm_so >= 0)
            write_bytes(out, path + group->rm_so, (size_t)(group->rm_eo - group->rm_so));
    }
    return true;
}

/* Only whole components match, so the prefix /p/scratch does not match /p/scratch2. */
static const struct path_map *longest_prefix(const struct mapping *mapping, const char *path)
{
    const struct path_map *best = NULL;
    for (const struct path_map *map = mapping->maps; map < mapping->maps + mapping->map_count; map++) {
        size_t length = map->old_length;
        while (length > 0 && map->old[length - 1] == '/')
            length--;
        if (strncmp(path, map->old, length) == 0 && (path[length] == '/' || path[length] == '\0') &&
            (best == NULL || map->old_length >= best->old_length))
            best = map;
    }
    return best;
}

void mapping_write_place(const struct mapping *mapping, const char *path, struct buffer *out)
{
    for (size_t i = 0; i < mapping->pattern_count; i++)
        if (write_match(&mapping->patterns[i], path, out))
            return;
    const struct path_map *map = mapping->map_count == 0 ? NULL : longest_prefix(mapping, path);
    const char *end = path;
    for (int i = 0; i < mapping->components && *end != '\0'; i++)
        end = strchrnul(end + 1, '/');
    if (map != NULL)
        write_bytes(out, map->new, strlen(map->new));
    else if (mapping->hides_numbers)
        write_masking_numbers(out, path, (size_t)(end - path), '#');
    else
        write_bytes(out, path, (size_t)(end - path));
}
