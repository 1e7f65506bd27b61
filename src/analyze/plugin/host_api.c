/* The functions of rondo_host, which a plugin calls. They must not jump out through the plugin's code, so they only
 * record a mistake, and plugin_loader.c reports it once the plugin has returned. */
#include "analyze/plugin/plugin_loader.h"
#include "analyze/source/source_lines.h"
#include "base/sort.h"
#include "functions.h"

#include <fnmatch.h>

static const char *const CLASS_NAMES[] = {"io",          "read",           "write",     "metadata",
                                          "collective",  "point-to-point", "one-sided", "blocking",
                                          "nonblocking", "completion"};

static struct plugin *plugin_of(rondo_host *host)
{
    return (struct plugin *)host;
}

static struct arena *arena_of(rondo_host *host)
{
    return &plugin_of(host)->all->analysis->lasting;
}

static void fail(rondo_host *host, const char *message)
{
    struct plugins *plugins = plugin_of(host)->all;
    if (plugins->failure == NULL)
        plugins->failure = arena_printf(arena_of(host), "plugin %s: %s", plugin_of(host)->name,
                                        message != NULL ? message : "it failed");
}

static bool require(rondo_host *host, bool holds, const char *message)
{
    if (!holds)
        fail(host, message);
    return holds;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static unsigned class_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(CLASS_NAMES); i++)
        if (strcmp(name, CLASS_NAMES[i]) == 0)
            return 1U << i;
    return 0;
}

/* One item of a selector. */
struct choice {
    const char *pattern, *role;
    enum layer layer;
    unsigned class;
};

static struct choice parse_choice(rondo_host *host, const char *item)
{
    const char *layer = after(item, "layer:"), *class = after(item, "class:");
    struct choice choice = {strchr(item, ':') == NULL ? item : NULL, after(item, "role:"),
                            layer == NULL ? LAYERS : layer_named(layer), class == NULL ? 0 : class_named(class)};
    if (choice.pattern == NULL && choice.role == NULL && choice.layer == LAYERS && choice.class == 0)
        fail(host,
             arena_printf(arena_of(host), "'%s' is no function, layer, class or role; see <rondo/plugin.h>", item));
    return choice;
}

/* A trace may well lack a function, but a name that Rondo never traces is probably a typing error. */
static void warn_if_unknown(const struct choice *choice, const char *item)
{
#define AS_DESCRIPTOR(id, descriptor, ...) descriptor,
    static const char *const DESCRIPTORS[] = {RONDO_FUNCTIONS(AS_DESCRIPTOR)};
    bool is_known = choice->pattern == NULL && choice->role == NULL;
    for (size_t i = 0; i < COUNT_OF(DESCRIPTORS) && !is_known; i++) {
        char name[128] = "", role[32] = "";
        is_known = sscanf(DESCRIPTORS[i], "%*s %127s %31s", name, role) == 2 &&
                   (choice->role != NULL ? strcmp(choice->role, role) : fnmatch(choice->pattern, name, 0)) == 0;
    }
    if (!is_known)
        fprintf(stderr, "rondo: a plugin asks for '%s', which matches nothing that 'rondo functions' lists\n", item);
}

static bool is_chosen(const struct choice *choice, const struct facts *facts)
{
    return (choice->pattern != NULL && fnmatch(choice->pattern, facts->function->name, 0) == 0) ||
           (choice->role != NULL && strcmp(choice->role, facts->function->role) == 0) ||
           (choice->layer != LAYERS && choice->layer == facts->layer) || (choice->class & facts->classes);
}

/* Adds the parameters that a word of `alike` stands for. Returns false if batches cannot agree in that parameter. */
static bool add_alike(struct plugins *plugins, const struct facts *facts, const char *word, uint32_t *alike)
{
    int param = param_named(facts->function, word);
    if (strcmp(word, "file") == 0) {
        *alike |= param_bit(facts->file);
    } else if (strcmp(word, "dataset") == 0) {
        *alike |= param_bit(facts->file) | param_bit(facts->dataset);
    } else if (strcmp(word, "peer") == 0) {
        *alike |= events_peer_params(facts);
        plugins->loop_needs |= NEEDS_MESSAGES;
    } else if (strcmp(word, "type_size") == 0) {
        *alike |= param_bit(facts->datatype) | param_bit(facts->unit);
        plugins->loop_needs |= NEEDS_MESSAGES;
    } else if (param >= 0) {
        *alike |= param_bit(param);
        return rondo_param_can_be_alike(&facts->function->params[param]);
    }
    return true;
}

static void attach(struct plugin *plugin, size_t function, const char *alike, rondo_handler *handle)
{
    struct plugins *plugins = plugin->all;
    struct arena *arena = arena_of(&plugin->host);
    struct handler **end = &plugins->handlers[function];
    while (*end != NULL)
        end = &(*end)->next;
    *end = arena_copy(arena, &(struct handler){NULL, plugin, handle}, sizeof **end);
    uint32_t *params = &plugins->alike[function];
    *params = *params == RONDO_LEAVE_OUT ? 0 : *params;
    plugins->takes_calls |= alike == NULL;
    char *rest = alike == NULL ? NULL : arena_string(arena, alike, strlen(alike));
    for (const char *word; (word = strsep(&rest, ", ")) != NULL;)
        plugins->takes_calls |= !add_alike(plugins, &plugins->analysis->facts[function], word, params);
}

/* `alike` is NULL for single calls. */
static void register_handler(rondo_host *host, const char *selector, const char *alike, rondo_handler *handler)
{
    struct plugins *plugins = plugin_of(host)->all;
    if (!require(host, plugins->stage == STAGE_BEGIN, "handlers are registered in begin") ||
        !require(host, selector != NULL && handler != NULL, "a selector or a handler is NULL"))
        return;
    size_t functions = rondo_function_count(plugins->analysis->trace);
    bool *chosen = ARENA_NEW(arena_of(host), bool, functions);
    char *rest = arena_string(arena_of(host), selector, strlen(selector));
    for (const char *item; (item = strsep(&rest, ", ")) != NULL;) {
        struct choice choice = parse_choice(host, item);
        if (plugins->analysis->parallel->rank == 0)
            warn_if_unknown(&choice, item);
        for (size_t i = 0; i < functions; i++)
            chosen[i] |= is_chosen(&choice, &plugins->analysis->facts[i]);
    }
    for (size_t i = 0; i < functions; i++)
        if (chosen[i])
            attach(plugin_of(host), i, alike, handler);
}

static void on_calls(rondo_host *host, const char *selector, rondo_handler *handler)
{
    register_handler(host, selector, NULL, handler);
}

static void on_loops(rondo_host *host, const char *selector, const char *alike, rondo_handler *handler)
{
    register_handler(host, selector, alike != NULL ? alike : "", handler);
}

static void match_messages(rondo_host *host)
{
    struct plugins *plugins = plugin_of(host)->all;
    if (!require(host, plugins->stage == STAGE_BEGIN, "match_messages() is for begin"))
        return;
    plugins->takes_calls = true;
    plugins->call_needs |= NEEDS_MATCHES;
}

static const char *option(rondo_host *host, const char *key)
{
    const char *value = NULL;
    for (const char *const *arg = plugin_of(host)->all->options->args; *arg != NULL; arg++)
        if (after(*arg, key) != NULL && *after(*arg, key) == '=')
            value = after(*arg, key) + 1;
    return value;
}

static const rondo_arg *arg(rondo_host *host, const rondo_event *event, const char *name)
{
    const struct plugins *plugins = plugin_of(host)->all;
    int param = param_named(event->call->function, name);
    if (param >= 0 && !plugins->takes_calls && !(plugins->alike[event->call->function->index] & param_bit(param)))
        fail(host, arena_printf(arena_of(host), "a handler of loops reads '%s', which is not among its `alike`", name));
    return param < 0 ? NULL : &event->call->args[param];
}

static const char *constant(rondo_host *host, const rondo_event *event, const char *name)
{
    const rondo_arg *found = arg(host, event, name);
    const rondo_param *param = found == NULL ? NULL : &event->call->function->params[found - event->call->args];
    return param == NULL || param->is_array ? NULL : rondo_constant_name(param, found->value);
}

static const rondo_source *source(rondo_host *host, const rondo_event *event)
{
    return source_lines_locate(plugin_of(host)->all->analysis, event->call->site);
}

void sum_add(rondo_sum *sum, uint64_t count, uint64_t bytes, double seconds)
{
    sum->count += count;
    sum->bytes += bytes;
    sum->seconds += seconds;
}

static void add(rondo_host *host, const char *key, uint64_t count, uint64_t bytes, double seconds)
{
    struct plugin *plugin = plugin_of(host);
    struct string_table *sums = plugin->all->stage == STAGE_RANK ? &plugin->sums_of_rank : &plugin->sums;
    if (require(host, key != NULL, "the key of a sum is NULL"))
        sum_add(ITEM_OF(string_table_add_cached(sums, key, hash_pair((uintptr_t)key, 0)), rondo_sum), count, bytes,
                seconds);
}

static int by_key(const void *left, const void *right)
{
    return strverscmp(((const rondo_sum *)left)->key, ((const rondo_sum *)right)->key);
}

static const rondo_sum *sums(rondo_host *host)
{
    const struct string_table *string_table = &plugin_of(host)->sums;
    size_t count = string_table->words.count;
    if (!require(host, plugin_of(host)->all->stage == STAGE_END, "sums are read in end") || count == 0)
        return NULL;
    rondo_sum *list = ARENA_NEW(arena_of(host), rondo_sum, count);
    for (size_t i = 0; i < count; i++) {
        list[i] = *ITEM_OF(string_table_at(string_table, i), rondo_sum);
        list[i].key = string_table_at(string_table, i)->text;
    }
    sort_items(arena_of(host), list, count, sizeof *list, by_key);
    for (size_t i = 1; i < count; i++)
        list[i - 1].next = &list[i];
    return list;
}

static void emit(rondo_host *host, const void *data, size_t size)
{
    struct plugin *plugin = plugin_of(host);
    if (require(host, plugin->all->stage == STAGE_RANK, "emit() is for handlers, rank_begin and rank_end") &&
        require(host, plugin->entry->merge != NULL, "it calls emit() and has no merge hook"))
        write_slice(&plugin->emitted, (struct slice){data, size});
}

void host_init(struct plugin *plugin)
{
    plugin->host = (rondo_host){.info = plugin->all->analysis->info,
                                .wants_json = plugin->all->options->wants_json,
                                .on_calls = on_calls,
                                .on_loops = on_loops,
                                .option = option,
                                .arg = arg,
                                .constant = constant,
                                .source = source,
                                .add = add,
                                .sums = sums,
                                .emit = emit,
                                .fail = fail,
                                .match_messages = match_messages};
    source_lines_prepare(plugin->all->analysis);
}
