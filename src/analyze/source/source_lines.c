#include "analyze/source/source_lines.h"

#include "analyze/source/debug_info.h"
#include "analyze/source/demangle.h"
#include "analyze/source/runtime_libraries.h"
#include "model/python_modules.h"
#include "model/trace_modules.h"

#include <inttypes.h>
#include <math.h>

/* Stands for a call that the interpreter makes itself, as for open() or print(). Its own line would tell users nothing.
 */
static const char PYTHON_CODE[] = "Python code";

struct source_cache {
    const void **found; /* by index: a site's source, or a module's binary */
    bool *was_sought;
};

/* Uses a binary that --exe names. A module without a build id, as in an anonymized trace, is matched by file name. */
static void use_program(struct analysis *analysis, const char *path)
{
    const char *problem = NULL;
    const struct binary *binary = binary_open(analysis, path, &problem);
    if (binary == NULL)
        analysis_fail(analysis, "--exe %s: %s", path, problem);
    bool is_used = false;
    for (size_t e = 0; e < rondo_index_count(analysis->trace); e++) {
        const rondo_module *module = trace_module_at(analysis->trace, e);
        if (module == NULL || !(module->build_id_size > 0 ? binary_matches(binary, module, INFINITY)
                                                          : strcmp(basename(path), basename(module->path)) == 0))
            continue;
        analysis->source_cache->found[e] = binary;
        analysis->source_cache->was_sought[e] = is_used = true;
    }
    if (!is_used)
        analysis_fail(analysis, "--exe %s: the trace has no call from a binary with this build id", path);
}

void source_lines_prepare(struct analysis *analysis)
{
    if (analysis->source_cache != NULL)
        return;
    struct arena *arena = &analysis->lasting;
    analysis->source_cache = ARENA_NEW(arena, struct source_cache, 1);
    analysis->source_cache->found = arena_array(arena, rondo_index_count(analysis->trace), sizeof(void *));
    analysis->source_cache->was_sought = ARENA_NEW(arena, bool, rondo_index_count(analysis->trace));
    for (const char *const *path = analysis->programs; path != NULL && *path != NULL; path++)
        use_program(analysis, *path);
}

static const struct binary *binary_of(struct analysis *analysis, const rondo_module *module)
{
    struct source_cache *source_cache = analysis->source_cache;
    if (!source_cache->was_sought[module->index] && module->build_id_size > 0 && !analysis->skips_lines) {
        const char *problem;
        const struct binary *binary = binary_open(analysis, module->path, &problem);
        double job_end = (double)analysis->info->start_time / 1e9 + analysis->info->seconds;
        if (binary != NULL && binary_matches(binary, module, job_end))
            source_cache->found[module->index] = binary;
    }
    source_cache->was_sought[module->index] = true;
    return source_cache->found[module->index];
}

struct search {
    rondo_source frame, best;
    bool is_in_runtime; /* applies to `frame` */
    bool has_best, is_own;
};

/* Keeps the innermost frame in the user's own code, even if it has no line. The line of its caller would lump together
 * all the calls that a library makes. */
static void consider(const char *function, const char *file, int line, void *data)
{
    struct search *search = data;
    bool is_own = !search->is_in_runtime && (file == NULL || !is_system_source(file));
    if (search->is_own || (search->has_best && !is_own))
        return;
    search->has_best = true;
    search->is_own = is_own;
    search->best = search->frame;
    search->best.function = function;
    search->best.file = file;
    search->best.line = line;
}

static const char *describe(struct arena *arena, const rondo_source *source)
{
    if (source->module == NULL)
        return "unknown";
    if (is_python_interpreter(source->module))
        return PYTHON_CODE;
    const char *place = source->file != NULL
                            ? arena_printf(arena, "%s:%d", basename(source->file), source->line)
                            : arena_printf(arena, "%s+0x%" PRIx64, module_name_of(source->module).text, source->offset);
    return source->function == NULL ? place : arena_printf(arena, "%s (%s)", place, source->function);
}

const rondo_source *source_lines_locate(struct analysis *analysis, const rondo_site *site)
{
    source_lines_prepare(analysis);
    const void **found = &analysis->source_cache->found[site->index];
    if (*found != NULL)
        return *found;
    struct search search = {0};
    for (size_t f = 0; f < site->frame_count && !search.is_own; f++) {
        const rondo_frame *frame = &site->frames[f];
        const struct binary *binary = binary_of(analysis, frame->module);
        search.frame = (rondo_source){.module = frame->module->path, .offset = frame->offset};
        search.is_in_runtime = is_runtime_module(frame->module->path);
        if (binary == NULL)
            consider(NULL, NULL, 0, &search);
        else /* The call is the instruction before the return address. */
            binary_visit_lines(binary, frame->offset - 1, consider, &search);
    }
    search.best.function = demangle(&analysis->lasting, search.best.function);
    search.best.text = describe(&analysis->lasting, &search.best);
    return *found = arena_copy(&analysis->lasting, &search.best, sizeof search.best);
}

struct found_places {
    struct analysis *analysis;
    struct code_place *items;
    size_t count, room;
    bool is_in_runtime;
};

/* If there is no room for all, the outermost place replaces the last. */
static void add_place(const char *function, const char *file, int line, void *data)
{
    struct found_places *found = data;
    found->count += found->count < found->room;
    found->items[found->count - 1] =
        (struct code_place){demangle(&found->analysis->lasting, function), file, line,
                            found->is_in_runtime || (file != NULL && is_system_source(file))};
}

static size_t find_places(const rondo_frame *frame, struct code_place *places, size_t room, void *analysis)
{
    struct found_places found = {analysis, places, 0, room, is_runtime_module(frame->module->path)};
    /* A runtime library's lines are never shown, and its debugging information may be large. */
    const struct binary *binary = found.is_in_runtime ? NULL : binary_of(analysis, frame->module);
    if (binary != NULL)
        binary_visit_lines(binary, frame->offset - 1, add_place, &found);
    if (found.count == 0)
        add_place(is_python_interpreter(frame->module->path) ? "Python" : NULL, NULL, 0, &found);
    return found.count;
}

struct listing_options source_lines_for_listing(struct analysis *analysis)
{
    source_lines_prepare(analysis);
    return (struct listing_options){filter_for_loops(analysis->filter), false, find_places, analysis, NULL};
}
