#include "convert/export/staging_directory.h"

#include "base/command/output_permissions.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Visits every entry of a tree, each directory after its contents. Stops at the first failure. */
static bool walk(const struct staging *staging, char *path, bool (*visit)(const struct staging *, const FTSENT *))
{
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    bool is_done = tree != NULL;
    for (const FTSENT *entry; is_done && (entry = fts_read(tree)) != NULL;)
        is_done = entry->fts_info == FTS_D || visit(staging, entry);
    if (tree != NULL)
        fts_close(tree);
    return is_done;
}

static bool remove_entry(const struct staging *staging, const FTSENT *entry)
{
    (void)staging;
    return remove(entry->fts_path) == 0;
}

static void discard(void *data)
{
    struct staging *staging = data;
    walk(staging, staging->path, remove_entry);
}

/* An existing directory may hold other files, so it keeps its mode. */
static bool make_directory(const struct staging *staging, const char *path)
{
    if (stat(path, &(struct stat){0}) == 0)
        return true;
    return mkdir(path, S_IRWXU) == 0 && permissions_follow_at(path, permissions_default(true), staging->traces);
}

struct staging *staging_open(struct analysis *analysis, const char *destination, const char *const *traces)
{
    struct staging *staging = ARENA_NEW(&analysis->lasting, struct staging, 1);
    char *path = arena_printf(&analysis->lasting, "%s/.rondo.XXXXXX", destination);
    *staging = (struct staging){analysis, traces, destination, path};
    bool is_made = true;
    for (char *slash = path; is_made && (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        is_made = make_directory(staging, path);
    }
    if (!is_made || mkdtemp(path) == NULL)
        analysis_fail(analysis, "cannot write %s: %s", destination, strerror(errno));
    analysis_defer(analysis, discard, staging);
    return staging;
}

static bool set_mode(const struct staging *staging, const FTSENT *entry)
{
    return permissions_follow_at(entry->fts_path, permissions_default(entry->fts_info == FTS_DP), staging->traces);
}

void staging_publish(struct staging *staging, const char *name)
{
    char *from = arena_printf(&staging->analysis->lasting, "%s/%s", staging->path, name);
    const char *to = arena_printf(&staging->analysis->lasting, "%s/%s", staging->destination, name);
    if (!walk(staging, from, set_mode) || rename(from, to) != 0)
        analysis_fail(staging->analysis, "cannot write %s: %s", to, strerror(errno));
}
