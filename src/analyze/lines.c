#include "analyze/lines.h"

#include "analyze/binary.h"
#include "format/trace.h"

#include <inttypes.h>

struct locator {
    const void **found; /* by index: a site's source, or a module's binary */
    bool *was_sought;
};

static bool is_build_of(const struct binary *binary, const rondo_module *module)
{
    return module->build_id_size > 0 &&
           slice_equal(binary_build_id(binary), (struct slice){module->build_id, module->build_id_size});
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash == NULL ? path : slash + 1;
}

/* A module without a build id can only be taken on the user's word. */
static void adopt_program(struct analysis *analysis, const char *path)
{
    const char *problem = NULL;
    const struct binary *binary = binary_open(analysis, path, &problem);
    if (binary == NULL)
        analysis_fail(analysis, "--exe %s: %s", path, problem);
    bool is_used = false;
    for (size_t e = 0; e < rondo_index_count(analysis->trace); e++) {
        const rondo_module *module = analysis->trace->described[e];
        if (analysis->trace->part.entities[e].type != ENTITY_MODULE ||
            !(module->build_id_size > 0 ? is_build_of(binary, module)
                                        : strcmp(base_name(path), base_name(module->path)) == 0))
            continue;
        analysis->locator->found[e] = binary;
        analysis->locator->was_sought[e] = is_used = true;
    }
    if (!is_used)
        analysis_fail(analysis, "--exe %s: the trace has no call from a binary with this build id", path);
}

void lines_prepare(struct analysis *analysis)
{
    if (analysis->locator != NULL)
        return;
    struct arena *arena = &analysis->lasting;
    analysis->locator = ARENA_NEW(arena, struct locator, 1);
    analysis->locator->found = arena_array(arena, rondo_index_count(analysis->trace), sizeof(void *));
    analysis->locator->was_sought = ARENA_NEW(arena, bool, rondo_index_count(analysis->trace));
    for (const char *const *path = analysis->programs; path != NULL && *path != NULL; path++)
        adopt_program(analysis, *path);
}

static const struct binary *binary_of(struct analysis *analysis, const rondo_module *module)
{
    struct locator *locator = analysis->locator;
    if (!locator->was_sought[module->index] && module->build_id_size > 0 && !analysis->skips_lines) {
        const char *problem;
        const struct binary *binary = binary_open(analysis, module->path, &problem);
        locator->found[module->index] = binary != NULL && is_build_of(binary, module) ? binary : NULL;
    }
    locator->was_sought[module->index] = true;
    return locator->found[module->index];
}

static bool is_system_module(const char *path)
{
    return strncmp(path, "/usr/lib", strlen("/usr/lib")) == 0 || strncmp(path, "/lib", strlen("/lib")) == 0;
}

static bool is_system_source(const char *path)
{
    return strncmp(path, "/usr/include/", strlen("/usr/include/")) == 0 || is_system_module(path) ||
           strstr(path, "/include/c++/") != NULL || strstr(path, "/bits/") != NULL;
}

/* How much a place tells the user. */
enum worth { WORTH_NOTHING, WORTH_SYSTEM, WORTH_OWN_MODULE, WORTH_OWN_LINE };

struct search {
    rondo_source frame, best;
    enum worth worth;
};

static void consider(const char *function, const char *file, int line, void *data)
{
    struct search *search = data;
    enum worth worth = is_system_module(search->frame.module) || (file != NULL && is_system_source(file)) ? WORTH_SYSTEM
                       : file == NULL ? WORTH_OWN_MODULE
                                      : WORTH_OWN_LINE;
    /* A caller's line would pass for that of the call, unless the call was made in another module. */
    bool is_farther = search->worth == WORTH_OWN_MODULE && search->best.module == search->frame.module;
    if (worth <= search->worth || is_farther)
        return;
    search->worth = worth;
    search->best = search->frame;
    search->best.function = function;
    search->best.file = file;
    search->best.line = line;
}

static const char *describe(struct arena *arena, const rondo_source *source)
{
    if (source->module == NULL)
        return "unknown";
    const char *place = source->file != NULL
                            ? analysis_print(arena, "%s:%d", base_name(source->file), source->line)
                            : analysis_print(arena, "%s+0x%" PRIx64, base_name(source->module), source->offset);
    return source->function == NULL ? place : analysis_print(arena, "%s (%s)", place, source->function);
}

const rondo_source *lines_locate(struct analysis *analysis, const rondo_site *site)
{
    lines_prepare(analysis);
    const void **found = &analysis->locator->found[site->index];
    if (*found != NULL)
        return *found;
    struct search search = {0};
    for (size_t f = 0; f < site->frame_count && search.worth != WORTH_OWN_LINE; f++) {
        const rondo_frame *frame = &site->frames[f];
        const struct binary *binary = binary_of(analysis, frame->module);
        search.frame = (rondo_source){.module = frame->module->path, .offset = frame->offset};
        if (binary == NULL)
            consider(NULL, NULL, 0, &search);
        else /* The call is the instruction before the return address. */
            binary_visit_lines(binary, frame->offset - 1, consider, &search);
    }
    search.best.text = describe(&analysis->lasting, &search.best);
    return *found = arena_copy(&analysis->lasting, &search.best, sizeof search.best);
}

const rondo_source *lines_locate_index(struct analysis *analysis, size_t site)
{
    return lines_locate(analysis, analysis->trace->described[site]);
}
