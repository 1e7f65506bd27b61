#include "analyze/plugin/plugin_loader.h"

#include "base/command/install_prefix.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

/* A name without a slash is one of Rondo's own plugins, or a file in the working directory. That file wins only if the
 * name has ".so" in it. */
static const char *path_of(struct plugins *plugins, const char *name)
{
    struct arena *arena = &plugins->analysis->lasting;
    bool is_bare = strchr(name, '/') == NULL, has_suffix = strstr(name, ".so") != NULL;
    const char *path = is_bare ? arena_printf(arena, "./%s", name) : name;
    char prefix[PATH_MAX];
    analysis_require(plugins->analysis, find_prefix(prefix, plugins->analysis->error));
    const char *own = arena_printf(arena, "%s/lib/rondo/%s%s", prefix, name, has_suffix ? "" : ".so");
    if (is_bare && (!has_suffix || access(path, F_OK) != 0) && access(own, F_OK) == 0)
        return own;
    if (access(path, R_OK) != 0)
        analysis_fail(plugins->analysis, "plugin %s: %s%s", name, strerror(errno),
                      is_bare ? "; those that come with Rondo are aggregate, count and matrix" : "");
    return path;
}

/* A plugin is never unloaded, since it may have given stdio a buffer or registered a handler with atexit(). */
static const rondo_plugin *entry_of(struct plugins *plugins, const char *name)
{
    struct analysis *analysis = plugins->analysis;
    void *library = dlopen(path_of(plugins, name), RTLD_NOW | RTLD_LOCAL);
    if (library == NULL)
        analysis_fail(analysis, "cannot load the plugin %s", dlerror());
    const rondo_plugin *entry = dlsym(library, "rondo_plugin_entry");
    if (entry == NULL)
        analysis_fail(analysis, "%s is no plugin: it lacks the symbol rondo_plugin_entry, which RONDO_PLUGIN() defines",
                      name);
    if (entry->abi != RONDO_PLUGIN_ABI || entry->revision < 1 || entry->revision > RONDO_PLUGIN_REVISION)
        analysis_fail(analysis, "plugin %s was built for ABI version %u.%u, and this Rondo has %u.%u; rebuild it", name,
                      entry->abi, entry->revision, RONDO_PLUGIN_ABI, RONDO_PLUGIN_REVISION);
    for (const struct plugin *other = plugins->list; other < plugins->list + plugins->count; other++)
        if (other->entry == entry)
            analysis_fail(analysis, "plugin %s is given twice", name);
    return entry;
}

static void check_arg(struct plugins *plugins, const char *arg)
{
    struct analysis *analysis = plugins->analysis;
    if (strchr(arg, '=') == NULL || arg[0] == '=')
        analysis_fail(analysis, "--arg '%s' is not of the form KEY=VALUE", arg);
    const char *key = arena_string(&analysis->lasting, arg, strcspn(arg, "=")), *known = NULL;
    for (const struct plugin *plugin = plugins->list; plugin < plugins->list + plugins->count; plugin++) {
        const char *own = plugin->entry->args;
        if (own != NULL && is_among(key, own))
            return;
        if (own != NULL)
            known = known == NULL ? own : arena_printf(&analysis->lasting, "%s,%s", known, own);
    }
    analysis_fail(analysis, "no plugin has '%s' among its .args, %s%s", key,
                  known != NULL ? "which are " : "as in RONDO_PLUGIN(.args = \"top,unit\")",
                  known != NULL ? known : "");
}

static void check(struct plugins *plugins)
{
    if (UNLIKELY(plugins->failure != NULL))
        analysis_fail(plugins->analysis, "%s", plugins->failure);
}

struct plugins *plugins_load(struct analysis *analysis, const struct plugin_options *options)
{
    struct arena *arena = &analysis->lasting;
    size_t count = 0, functions = rondo_function_count(analysis->trace);
    while (options->names[count] != NULL)
        count++;
    struct plugins *plugins = ARENA_NEW(arena, struct plugins, 1);
    *plugins = (struct plugins){analysis,
                                options,
                                .list = ARENA_NEW(arena, struct plugin, count),
                                .can_split = true,
                                .handlers = arena_array(arena, functions, sizeof(void *)),
                                .alike = ARENA_NEW(arena, uint32_t, functions)};
    for (size_t i = 0; i < functions; i++)
        plugins->alike[i] = RONDO_LEAVE_OUT;
    for (struct plugin *plugin = plugins->list; plugins->count < count; plugin++, plugins->count++) {
        const char *name = options->names[plugins->count];
        *plugin = (struct plugin){
            .all = plugins, .name = name, .entry = entry_of(plugins, name), .sums = STRING_TABLE_OF(arena, rondo_sum)};
        host_init(plugin);
        plugins->can_split &= plugin->entry->can_split;
    }
    for (const char *const *arg = options->args; *arg != NULL; arg++)
        check_arg(plugins, *arg);
    for (struct plugin *plugin = plugins->list; plugin < plugins->list + count; plugin++) {
        if (plugin->entry->begin != NULL)
            plugin->entry->begin(&plugin->host);
        check(plugins);
    }
    return plugins;
}

void plugins_begin_rank(struct plugins *plugins, int64_t rank)
{
    plugins->stage = STAGE_RANK;
    for (struct plugin *plugin = plugins->list; plugin < plugins->list + plugins->count; plugin++) {
        plugin->sums_of_rank = STRING_TABLE_OF(&plugins->analysis->arena, rondo_sum);
        plugin->emitted = (struct buffer){.arena = &plugins->analysis->arena};
        if (plugin->entry->rank_begin != NULL)
            plugin->entry->rank_begin(&plugin->host, rank);
        check(plugins);
    }
}

void plugins_handle(const rondo_event *event, void *data)
{
    struct plugins *plugins = data;
    for (const struct handler *at = plugins->handlers[event->call->function->index]; at != NULL; at = at->next) {
        at->handle(&at->plugin->host, event);
        check(plugins);
    }
}

void plugins_end_rank(struct plugins *plugins, int64_t rank, struct buffer *out)
{
    for (struct plugin *plugin = plugins->list; plugin < plugins->list + plugins->count; plugin++) {
        if (plugin->entry->rank_end != NULL)
            plugin->entry->rank_end(&plugin->host, rank);
        check(plugins);
        write_unsigned(out, plugin->sums_of_rank.words.count);
        for (size_t i = 0; i < plugin->sums_of_rank.words.count; i++) {
            const struct string_entry *word = string_table_at(&plugin->sums_of_rank, i);
            write_text(out, word->text);
            write_bytes(out, word->item, sizeof(rondo_sum));
        }
        write_slice(out, buffer_slice(&plugin->emitted));
    }
}

static void merge_plugin(struct plugin *plugin, int64_t rank, struct input *in)
{
    for (size_t left = read_count(in); left > 0; left--) {
        rondo_sum *sum = ITEM_OF(string_table_add(&plugin->sums, read_text(in)), rondo_sum), more;
        memcpy(&more, read_bytes(in, sizeof more).data, sizeof more);
        sum_add(sum, more.count, more.bytes, more.seconds);
    }
    struct buffer aligned = {.arena = &plugin->all->analysis->arena};
    for (struct input emitted = input_of(in->arena, read_slice(in)); emitted.at < emitted.end;) {
        struct slice data = read_slice(&emitted);
        aligned.size = 0;
        write_bytes(&aligned, data.data, data.size);
        plugin->entry->merge(&plugin->host, rank, aligned.data, data.size);
        check(plugin->all);
    }
}

void plugins_merge(struct plugins *plugins, int64_t rank, struct input *in)
{
    plugins->stage = STAGE_MERGE;
    for (size_t i = 0; i < plugins->count; i++)
        merge_plugin(&plugins->list[i], rank, in);
}

void plugins_end(struct plugins *plugins)
{
    plugins->stage = STAGE_END;
    for (struct plugin *plugin = plugins->list; plugin < plugins->list + plugins->count; plugin++) {
        if (plugin->entry->end != NULL)
            plugin->entry->end(&plugin->host);
        check(plugins);
    }
}

static void scan_rank(struct analysis *analysis, int64_t rank, struct buffer *out, void *data)
{
    struct plugins *plugins = data;
    plugins_begin_rank(plugins, rank);
    if (plugins->takes_calls) {
        struct events *events = events_open(analysis, rank, NEEDS_ALL | plugins->call_needs);
        for (const rondo_event *event; (event = events_next(events)) != NULL;)
            plugins_handle(event, plugins);
    } else {
        events_visit_loops(analysis, rank, plugins->loop_needs, plugins->alike, plugins_handle, plugins);
    }
    plugins_end_rank(plugins, rank, out);
}

static void merge_rank(struct analysis *analysis, int64_t rank, struct input *in, void *plugins)
{
    (void)analysis;
    plugins_merge(plugins, rank, in);
}

void plugins_run(struct analysis *analysis, const struct plugin_options *options)
{
    struct plugins *plugins = plugins_load(analysis, options);
    if (analysis_distribute(analysis, &(struct rank_task){scan_rank, merge_rank, plugins, !plugins->can_split}))
        plugins_end(plugins);
}
