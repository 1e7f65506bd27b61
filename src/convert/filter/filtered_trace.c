#include "convert/filter/filtered_trace.h"

#include "convert/filter/copy_each_call.h"
#include "model/stored_form.h"

/* A mount's type is cut at its dot, because the user chooses the rest of a FUSE type, as in "fuse.project7". */
static const char *anonymize_mounts(struct analysis *analysis, struct aliases *aliases)
{
    const rondo_info *info = analysis->info;
    const char *text = "";
    for (size_t i = 0; i < info->mount_count; i++)
        text = arena_printf(&analysis->arena, "%s%s %.*s\n", text, alias_of_path(aliases, info->mounts[i].path),
                            (int)strcspn(info->mounts[i].type, "."), info->mounts[i].type);
    return text;
}

static struct slice notes_of(struct analysis *analysis, struct aliases *aliases)
{
    struct arena *arena = &analysis->lasting;
    const struct calls_section *part = stored_trace(analysis->trace).calls;
    struct buffer notes = {.arena = arena};
    for (const struct entity *entity = part->entities; entity < part->entities + part->entity_count; entity++) {
        if (entity->type != ENTITY_NOTE || entity->bytes.size == 0)
            continue;
        struct buffer note = {.arena = arena};
        const char *texts = arena_string(arena, entity->bytes.data, entity->bytes.size);
        write_bytes(&note, texts, 1);
        for (const char *text = texts + 1; text < texts + entity->bytes.size; text += strlen(text) + 1) {
            const char *shown = aliases != NULL ? alias_of_path(aliases, text) : text;
            write_bytes(&note, "", text > texts + 1);
            write_bytes(&note, shown, strlen(shown));
        }
        write_slice(&notes, buffer_slice(&note));
    }
    return buffer_slice(&notes);
}

/* A program keeps an alias, so that its processes can still be told from others. Its arguments are dropped. */
static struct slice processes_of(struct analysis *analysis, struct aliases *aliases)
{
    struct arena *arena = &analysis->lasting;
    struct stored_trace stored = stored_trace(analysis->trace);
    struct buffer rows = {.arena = arena};
    for (size_t r = 0; r < stored.process_row_count; r++) {
        struct process_row row = stored.process_rows[r];
        char text[LONGEST_PROGRAM + 1 + LONGEST_COMMAND];
        if (aliases != NULL && row.text.size > 0) {
            struct slice name = slice_take_until(&row.text, '/');
            const char *alias = alias_of_path(aliases, arena_string(arena, name.data, name.size));
            row.text = process_text(text, alias, alias);
        }
        process_row_write(&rows, &row);
    }
    return buffer_slice(&rows);
}

static struct job job_of(struct analysis *analysis, struct aliases *aliases, struct copied_calls copied)
{
    const rondo_info *info = analysis->info;
    struct job job = stored_trace(analysis->trace).job;
    job.run = 0;
    job.ranks = (uint64_t)info->ranks;
    job.finished &= !info->is_partial || stored_trace(analysis->trace).has_stops;
    job.is_filtered |= copied.count < info->calls;
    job.lacks_mpi_calls |= copied.lacks_mpi_calls;
    if (aliases != NULL) {
        job.command = job.user = "anonymous";
        job.id = job.program = "";
        job.lineage = (struct lineage){0};
        job.has_relatives = false;
        job.uid = 0;
        job.mounts = anonymize_mounts(analysis, aliases);
    }
    return job;
}

struct filtered_size filtered_trace_write(struct analysis *analysis, struct filter_options options, const char *path)
{
    struct aliases *aliases = options.anonymizes ? ARENA_NEW(&analysis->lasting, struct aliases, 1) : NULL;
    struct renaming renaming = aliases_renaming(aliases);
    if (aliases != NULL)
        *aliases = aliases_open(&analysis->lasting);
    struct rewritten rewritten = {0};
    struct writer *writer = NULL;
    struct copied_calls copied;
    if (!options.visits_each_call && rewrite_trace(analysis, aliases != NULL ? &renaming : NULL, &rewritten)) {
        copied = (struct copied_calls){rewritten.contents.calls.calls, rewritten.lacks_mpi_calls};
    } else {
        if (aliases != NULL)
            *aliases = aliases_open(&analysis->lasting);
        writer = ARENA_NEW(&analysis->lasting, struct writer, 1);
        copied = copy_each_call(analysis, aliases, NULL, writer);
    }
    if (copied.count == 0 && !filter_admits_all(analysis->filter))
        analysis_fail(analysis, "no call of the trace passes the filter, so %s was not written", path);
    struct slice notes = notes_of(analysis, aliases);
    struct job job = job_of(analysis, aliases, copied);
    rewritten.contents.processes = processes_of(analysis, aliases);
    if (writer == NULL)
        return (struct filtered_size){copied.count,
                                      writer_save_sections(analysis, &job, &rewritten.contents, notes, path), false};
    writer->notes = notes;
    writer->processes = rewritten.contents.processes;
    return (struct filtered_size){copied.count, writer_save(writer, &job, path), true};
}
