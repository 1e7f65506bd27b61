#include "convert/export/dxt_records.h"

#include "base/command/plain_text.h"
#include "base/command/string_table.h"
#include "convert/export/nested_spans.h"
#include "model/events/spill_file.h"

#include <errno.h>
#include <unistd.h>

struct stored_block {
    int64_t at;
    uint32_t size, count;
};

static void store_block(struct dxt_module *module, struct segment_list *list)
{
    if (module->store == NULL)
        module->store = spill_file(module->analysis);
    if (pwrite(fileno(module->store), list->tail.data, list->tail.size, module->stored) != (ssize_t)list->tail.size)
        analysis_fail(module->analysis, "cannot write a temporary file; is TMPDIR full?");
    *VECTOR_PUSH(list->tail.arena, &list->blocks, struct stored_block) =
        (struct stored_block){module->stored, (uint32_t)list->tail.size, list->tail_count};
    module->stored += (int64_t)list->tail.size;
    list->tail.size = list->tail_count = 0;
}

static uint64_t ticks_of(const struct dxt_module *module, double seconds)
{
    uint64_t nanoseconds = (uint64_t)whole_nanoseconds(seconds);
    return module->has_text_ticks ? (nanoseconds + TEXT_TICK / 2) / TEXT_TICK : nanoseconds;
}

static void add_segment(struct dxt_module *module, struct dxt_record *record, const rondo_call *call, double start)
{
    struct analysis *analysis = module->analysis;
    struct segment_list *list = facts_of(analysis, call)->classes & RONDO_READ ? &record->reads : &record->writes;
    record->threads += record->threads == 0 || record->last_thread != call->thread;
    record->last_thread = call->thread;
    list->tail.arena = &analysis->arena;
    list->count++;
    list->tail_count++;
    uint8_t *at = buffer_room(&list->tail, (size_t)SEGMENT_VALUES * VARINT_MAX);
    at = store_varint(at, zigzag(call->offset));
    at = store_varint(at, call->bytes > 0 ? (uint64_t)call->bytes : 0);
    at = store_varint(at, ticks_of(module, start));
    at = store_varint(at, ticks_of(module, start + rondo_cursor_seconds(analysis->cursor)));
    at = store_varint(at, zigzag(call->thread));
    list->tail.size = (size_t)(at - list->tail.data);
    if (list->tail.size + (size_t)2 * SEGMENT_VALUES * VARINT_MAX > DXT_BLOCK_BYTES)
        store_block(module, list);
}

static bool is_listed(const struct dxt_module *module, const struct facts *facts)
{
    return facts->layer == module->layer && facts->is_admitted && (facts->classes & (RONDO_READ | RONDO_WRITE));
}

static void sort_rank(struct dxt_module *module, struct string_table *records)
{
    struct analysis *analysis = module->analysis;
    rondo_cursor_seek(analysis->cursor, module->rank);
    const char *host = rondo_cursor_host(analysis->cursor);
    module->host = plain_text(&analysis->arena, host != NULL ? host : "");
    module->stored = 0;
    for (const rondo_call *call; (call = rondo_cursor_next(analysis->cursor)) != NULL;) {
        /* An estimated start builds on that of the previous call, so it is needed for every call. */
        double start = rondo_cursor_start(analysis->cursor);
        analysis_count_calls(analysis, 1);
        if (is_listed(module, facts_of(analysis, call)) && !call->failed && call->file != NULL &&
            analysis_admits(analysis, call))
            add_segment(module, ITEM_OF(string_table_add_cached(records, call->file, call->token), struct dxt_record),
                        call, start);
    }
    analysis_check_cursor(analysis, analysis->cursor);
}

void dxt_visit_records(struct dxt_module *module,
                       void (*visit)(const struct dxt_module *module, const struct dxt_record *record, void *context),
                       void *context)
{
    for (module->rank = -1; analysis_next_rank(module->analysis, &module->rank);) {
        struct string_table records = STRING_TABLE_OF(&module->analysis->arena, struct dxt_record);
        sort_rank(module, &records);
        for (size_t i = 0; i < records.words.count; i++) {
            const struct string_entry *word = string_table_at(&records, i);
            struct dxt_record *record = ITEM_OF(word, struct dxt_record);
            record->file = word->text;
            visit(module, record, context);
        }
    }
}

void dxt_visit_blocks(const struct dxt_module *module, const struct segment_list *list,
                      void (*visit)(struct slice block, uint32_t count, void *context), void *context)
{
    uint8_t bytes[DXT_BLOCK_BYTES];
    for (size_t i = 0; i < list->blocks.count; i++) {
        struct stored_block block = VECTOR_ITEMS(&module->analysis->arena, &list->blocks, struct stored_block)[i];
        if (pread(fileno(module->store), bytes, block.size, block.at) != (ssize_t)block.size)
            analysis_fail(module->analysis, "cannot read a temporary file: %s", strerror(errno));
        visit((struct slice){bytes, block.size}, block.count, context);
    }
    if (list->tail_count > 0)
        visit(buffer_slice(&list->tail), list->tail_count, context);
}

static bool has_segments(const struct dxt_module *module)
{
    for (size_t i = 0; i < rondo_function_count(module->analysis->trace); i++)
        if (is_listed(module, &module->analysis->facts[i]))
            return true;
    return false;
}

size_t dxt_open_modules(struct analysis *analysis, bool has_text_ticks, struct dxt_module modules[DXT_MODULES])
{
    const struct dxt_module all[DXT_MODULES] = {{analysis, LAYER_POSIX, "POSIX", .has_text_ticks = has_text_ticks},
                                                {analysis, LAYER_MPIIO, "MPIIO", .has_text_ticks = has_text_ticks}};
    size_t count = 0;
    for (size_t i = 0; i < DXT_MODULES; i++)
        if (has_segments(&all[i]))
            modules[count++] = all[i];
    analysis->calls = 0;
    analysis->progress.total = analysis->info->calls * count;
    return count;
}
