#include "format/reader/unseen_io.h"

#include "compress/trace_notes.h"

static const char *const KINDS[NOTE_KINDS] = {[NOTE_IO_URING] = "io_uring",     [NOTE_MPI] = "mpi",
                                              [NOTE_LONG_PATH] = "long_paths",  [NOTE_DESCRIPTOR] = "descriptors",
                                              [NOTE_CHILD] = "children",        [NOTE_RANKS] = "ranks",
                                              [NOTE_RAW_CALL] = "system_calls", [NOTE_MPI_FUNCTION] = "mpi_functions"};

static bool function_maps(const rondo_function *function)
{
    return strcmp(function->role, "map") == 0;
}

/* A mapping needs no note, since its call is in the trace. Calls that always fail in the same way map nothing. */
static bool has_mappings(const rondo_trace *trace)
{
    for (size_t e = 0; e < trace->calls.entity_count; e++) {
        const struct entity *token = &trace->calls.entities[e];
        if (token->type != ENTITY_TOKEN || !function_maps(&token_function(trace, e)->public))
            continue;
        const struct function *function = token_function(trace, e);
        const struct field *errors =
            function->failure < 0 ? NULL : &token->fields[function->layout.params[function->failure].column];
        if (errors == NULL || errors->variant_count > 0 || errors->constant == 0)
            return true;
    }
    return false;
}

void trace_describe_unseen(rondo_trace *trace)
{
    struct arena *arena = &trace->arena;
    struct vector unseen = {0}, links = {0};
    for (const struct entity *note = trace->calls.entities; note < trace->calls.entities + trace->calls.entity_count;
         note++) {
        if (note->type != ENTITY_NOTE || note->bytes.size == 0)
            continue;
        uint8_t kind = note->bytes.data[0];
        const char *text = arena_string(arena, note->bytes.data + 1, note->bytes.size - 1);
        if (kind == NOTE_RELATIVE || kind == NOTE_CHILD)
            *VECTOR_PUSH(arena, &trace->relatives, const char *) = text;
        if (note_is_of_unseen_io(kind))
            *VECTOR_PUSH(arena, &unseen, rondo_unseen) =
                (rondo_unseen){kind < NOTE_KINDS ? KINDS[kind] : "other", *text != '\0' ? text : NULL};
        else if (kind != NOTE_RELATIVE && strlen(text) + 2 < note->bytes.size)
            *VECTOR_PUSH(arena, kind == NOTE_LINK ? &links : &trace->directory_links, rondo_link) =
                (rondo_link){text, text + strlen(text) + 1};
    }
    if (has_mappings(trace))
        *VECTOR_PUSH(arena, &unseen, rondo_unseen) = (rondo_unseen){UNSEEN_MAPPINGS, NULL};
    trace->info.unseen_count = unseen.count;
    trace->info.unseen = VECTOR_ITEMS(arena, &unseen, rondo_unseen);
    trace->info.link_count = links.count;
    trace->info.links = VECTOR_ITEMS(arena, &links, rondo_link);
}
