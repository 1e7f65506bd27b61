#include "analyze/stats/unseen_summary.h"

#include "base/command/units.h"

static const char MAPPINGS[] = "mmap";

static const struct {
    const char *kind, *words;
} KINDS[] = {{"io_uring", "I/O through io_uring"},
             {MAPPINGS, "reads and writes through mappings"},
             {"mpi", "MPI calls, made through dlsym or to a kind of MPI that Rondo was not built for"},
             {"mpi_functions", "calls to MPI functions that this build does not record"},
             {"long_paths", "calls on paths that are too long to name"},
             {"descriptors", "descriptors that were moved, closed or reused by raw system calls"},
             {"children", "child processes that could not join the trace"},
             {"ranks", "other ranks and any MPI calls, since some ranks were not traced or never started MPI"},
             {"system_calls", "transfers by raw system calls"},
             {"other", "things that a newer Rondo can name"}};

static int length_param(const rondo_function *function)
{
    return has_role(function, "map") ? param_named(function, "length") : -1;
}

static void add_mapping(const rondo_batch *batch, void *data)
{
    struct unseen_kind *kind = data;
    const rondo_call *call = batch->call;
    if (call->failed || call->file == NULL)
        return;
    double bytes = (double)batch->count * (double)(uint64_t)call->args[length_param(call->function)].value;
    *ITEM_OF(string_table_add(&kind->files, call->file), double) += bytes;
    kind->bytes += bytes;
}

static void add_mappings(struct analysis *analysis, struct unseen_kind *kind)
{
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *alike = ARENA_NEW(&analysis->lasting, uint32_t, count);
    for (size_t f = 0; f < count; f++) {
        int length = length_param(analysis->facts[f].function);
        alike[f] = length < 0 ? RONDO_LEAVE_OUT : param_bit(length) | param_bit(analysis->facts[f].file);
    }
    for (int64_t rank = 0; rank < analysis->info->ranks; rank++) {
        rondo_cursor_batches(analysis->cursor, rank, alike, add_mapping, kind);
        analysis_check_cursor(analysis, analysis->cursor);
    }
}

static void describe(struct analysis *analysis, struct unseen_kind *kind, const char *line)
{
    enum { FILES_NAMED = 3 };
    struct arena *arena = &analysis->lasting;
    if (strcmp(kind->name, MAPPINGS) == 0) {
        add_mappings(analysis, kind);
        line = arena_printf(arena, "%s of %s", line, format_bytes(kind->bytes).text);
    }
    size_t count = kind->files.words.count;
    for (size_t i = 0; i < smaller(count, FILES_NAMED); i++)
        line = arena_printf(arena, "%s%s%s", line, i == 0 ? ": " : ", ", string_table_at(&kind->files, i)->text);
    if (count > FILES_NAMED)
        line = arena_printf(arena, "%s and %s more", line, format_count((double)(count - FILES_NAMED)).text);
    kind->line = line;
}

const struct unseen_kind *unseen_collect(struct analysis *analysis)
{
    const rondo_info *info = analysis->info;
    const struct unseen_kind *list = NULL;
    for (size_t i = COUNT_OF(KINDS); i-- > 0;) {
        struct unseen_kind kind = {list, KINDS[i].kind, .files = STRING_TABLE_OF(&analysis->lasting, double)};
        bool is_present = false;
        for (const rondo_unseen *unseen = info->unseen; unseen < info->unseen + info->unseen_count; unseen++) {
            if (strcmp(unseen->kind, kind.name) != 0)
                continue;
            is_present = true;
            if (unseen->file != NULL)
                string_table_add(&kind.files, unseen->file);
        }
        if (is_present) {
            describe(analysis, &kind, KINDS[i].words);
            list = arena_copy(&analysis->lasting, &kind, sizeof kind);
        }
    }
    return list;
}

json_t *unseen_json(const struct unseen_kind *list)
{
    json_t *objects = json_array();
    for (const struct unseen_kind *kind = list; kind != NULL; kind = kind->next) {
        json_t *files = json_array(), *sizes = json_array();
        for (size_t i = 0; i < kind->files.words.count; i++) {
            const struct string_entry *file = string_table_at(&kind->files, i);
            json_array_append_new(files, json_text(file->text));
            json_array_append_new(sizes, bytes_json(*ITEM_OF(file, double)));
        }
        json_t *object = json_pack("{s:s, s:o}", "kind", kind->name, "files", files);
        if (strcmp(kind->name, MAPPINGS) == 0)
            json_object_update_new(object,
                                   json_pack("{s:o, s:O}", "bytes", bytes_json(kind->bytes), "file_bytes", sizes));
        json_decref(sizes);
        json_array_append_new(objects, object);
    }
    return objects;
}
