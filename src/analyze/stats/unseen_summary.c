#include "analyze/stats/unseen_summary.h"

#include "base/command/string_table.h"
#include "base/command/units.h"
#include "format/reader/unseen_io.h"
#include "model/events/analysis.h"

static const struct {
    const char *kind, *words;
} KINDS[] = {{"io_uring", "I/O through io_uring"},
             {UNSEEN_MAPPINGS, "reads and writes through mappings"},
             {"mpi", "MPI calls, made through dlsym or to another kind of MPI than Rondo was built with"},
             {"long_paths", "calls on paths that are too long to name"},
             {"descriptors", "descriptors that were moved, closed or reused by raw system calls"},
             {"children", "child processes that could not join the trace"},
             {"ranks", "other ranks and any MPI calls, since some ranks were not traced or never started MPI"},
             {"system_calls", "transfers by raw system calls"},
             {"other", "things that a newer Rondo can name"}};

struct collection {
    struct string_table files; /* with their mapped bytes */
    double bytes;
    void (*take)(struct analysis *analysis, const struct collection *collection, size_t kind);
    void (*take_line)(const char *line, void *context);
    void *context;
};

static int length_param(const rondo_function *function)
{
    for (size_t i = 0; function_maps(function) && i < function->param_count; i++)
        if (strcmp(function->params[i].name, "length") == 0)
            return (int)i;
    return -1;
}

static void add_mapping(const rondo_batch *batch, void *data)
{
    struct collection *collection = data;
    const rondo_call *call = batch->call;
    if (call->failed || call->file == NULL)
        return;
    double bytes = (double)batch->count * (double)(uint64_t)call->args[length_param(call->function)].value;
    *ITEM_OF(string_table_add(&collection->files, call->file), double) += bytes;
    collection->bytes += bytes;
}

static void add_mappings(struct analysis *analysis, struct collection *collection)
{
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *alike = ARENA_NEW(&analysis->lasting, uint32_t, count);
    for (size_t f = 0; f < count; f++) {
        const rondo_function *function = rondo_function_at(analysis->trace, f);
        int length = length_param(function);
        alike[f] = length < 0 ? RONDO_LEAVE_OUT : 1U << length;
        for (size_t i = 0; length >= 0 && i < function->param_count; i++)
            alike[f] |= (uint32_t)(strcmp(function->params[i].kind, "fd") == 0) << i;
    }
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);)
        rondo_cursor_batches(analysis->cursor, rank, alike, add_mapping, collection);
}

static bool is_mapping(size_t kind)
{
    return strcmp(KINDS[kind].kind, UNSEEN_MAPPINGS) == 0;
}

static void collect(struct analysis *analysis, void *data)
{
    struct collection *collection = data;
    const rondo_info *info = analysis->info;
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        bool is_present = false;
        collection->files = STRING_TABLE_OF(&analysis->lasting, double);
        for (const rondo_unseen *unseen = info->unseen; unseen < info->unseen + info->unseen_count; unseen++) {
            if (strcmp(unseen->kind, KINDS[kind].kind) != 0)
                continue;
            is_present = true;
            if (unseen->file != NULL)
                string_table_add(&collection->files, unseen->file);
        }
        if (is_present && is_mapping(kind))
            add_mappings(analysis, collection);
        if (is_present)
            collection->take(analysis, collection, kind);
    }
}

static bool visit_kinds(const rondo_trace *trace, struct collection *collection, rondo_error *error)
{
    struct analysis analysis = {.trace = trace, .error = error};
    bool done = rondo_trace_info(trace)->unseen_count == 0 || analysis_try(&analysis, collect, collection);
    analysis_close(&analysis);
    return done;
}

static json_t *bytes_json(double bytes)
{
    return json_integer(bytes < 0x1p62 ? (json_int_t)bytes : (json_int_t)0x1p62);
}

static void add_object(struct analysis *analysis, const struct collection *collection, size_t kind)
{
    (void)analysis;
    json_t *files = json_array(), *sizes = json_array();
    for (size_t i = 0; i < collection->files.words.count; i++) {
        const struct word *file = string_table_at(&collection->files, i);
        json_array_append_new(files, json_text(file->text));
        json_array_append_new(sizes, bytes_json(*ITEM_OF(file, double)));
    }
    json_t *object = json_pack("{s:s, s:o}", "kind", KINDS[kind].kind, "files", files);
    if (is_mapping(kind))
        json_object_update_new(object,
                               json_pack("{s:o, s:O}", "bytes", bytes_json(collection->bytes), "file_bytes", sizes));
    json_decref(sizes);
    json_array_append_new(collection->context, object);
}

json_t *unseen_json(const rondo_trace *trace, rondo_error *error)
{
    json_t *list = json_array();
    if (visit_kinds(trace, &(struct collection){.take = add_object, .context = list}, error))
        return list;
    json_decref(list);
    return NULL;
}

static void add_line(struct analysis *analysis, const struct collection *collection, size_t kind)
{
    enum { FILES_NAMED = 3 };
    struct arena *arena = &analysis->lasting;
    size_t count = collection->files.words.count;
    const char *line = KINDS[kind].words;
    if (is_mapping(kind))
        line = analysis_print(arena, "%s of %s", line, in_bytes(collection->bytes).text);
    for (size_t i = 0; i < smaller(count, FILES_NAMED); i++)
        line =
            analysis_print(arena, "%s%s%s", line, i == 0 ? ": " : ", ", string_table_at(&collection->files, i)->text);
    if (count > FILES_NAMED)
        line = analysis_print(arena, "%s and %s more", line, in_full((double)(count - FILES_NAMED)).text);
    collection->take_line(line, collection->context);
}

bool unseen_describe(const rondo_trace *trace, void (*take)(const char *line, void *context), void *context,
                     rondo_error *error)
{
    return visit_kinds(trace, &(struct collection){.take = add_line, .take_line = take, .context = context}, error);
}
