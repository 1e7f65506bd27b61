#include "model/events/regions.h"

#include <inttypes.h>

static void begin(struct regions *regions, const char *name)
{
    if (regions->count == MOST_REGIONS) {
        regions->ignored++;
        return;
    }
    struct buffer *text = &regions->texts[regions->count];
    text->arena = regions->path.arena;
    text->size = 0;
    write_bytes(text, name, strlen(name) + 1);
    regions->names[regions->count++] = (const char *)text->data;
}

/* Also ends any inner regions that were left open. An end without a matching begin is ignored. */
static void end(struct regions *regions, const char *name)
{
    if (regions->ignored > 0) {
        regions->ignored--;
        return;
    }
    for (size_t i = regions->count; i-- > 0;) {
        if (strcmp(regions->names[i], name) == 0) {
            regions->count = i;
            return;
        }
    }
}

bool regions_change(struct regions *regions, const struct facts *facts, const rondo_call *call)
{
    if (!regions->has_begun || regions->stream != call->stream) {
        regions->count = regions->ignored = 0;
        regions->level = 0;
    }
    regions->has_begun = true;
    regions->stream = call->stream;
    if (!facts->marks_region)
        return true;
    const char *name = text_of(call, param_named(call->function, "name"));
    if (facts->layer != LAYER_REGION)
        regions->level = value_or(call, number_named(call->function, "level"), 0);
    else
        (has_role(call->function, "begin") ? begin : end)(regions, name != NULL ? name : "(unnamed)");
    return true;
}

const char *regions_path(struct regions *regions)
{
    struct buffer *path = &regions->path;
    char level[48];
    path->size = 0;
    if (regions->level != 0)
        write_bytes(path, level, (size_t)snprintf(level, sizeof level, "MPI_Pcontrol(%" PRId64 ")/", regions->level));
    for (size_t i = 0; i < regions->count; i++) {
        write_bytes(path, regions->names[i], strlen(regions->names[i]));
        write_bytes(path, "/", 1);
    }
    if (path->size == 0)
        return "(none)";
    path->data[path->size - 1] = '\0';
    return (const char *)path->data;
}
