#include "recover/journal_sources.h"

#include "base/utf8.h"
#include "format/spool/journal_snapshot.h"
#include "format/spool/journal_validation.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* What rank 0 sends to another rank once the journals are listed. */
struct message {
    enum { EXPORT_JOURNAL, END_IN_SUCCESS, END_IN_FAILURE } type;
    struct export_request request;
};

struct blob sources_export_bytes(struct blob bytes, struct export_request request, const char **problem)
{
    struct arena image = journal_image(bytes.data, bytes.size);
    if ((*problem = journal_check_head(&image)) != NULL || (*problem = journal_repair(&image)) != NULL)
        return NO_BLOB;
    struct stream_state *state = journal_state(&image);
    journal_mark_stop(&image);
    state->stop = state->stop == STOP_CUT && !request.is_last ? STOP_NONE : state->stop;
    state->rank = request.rank;
    state->thread = request.thread;
    state->process = request.child;
    state->order.start = request.start;
    struct blob bundle = bundle_of_stream(&image, request.clock);
    *problem = bundle.data == NULL ? JOURNAL_DAMAGED ", or there is too little memory for it" : NULL;
    return bundle;
}

static struct blob export_own(const struct catalog *catalog, struct export_request request)
{
    struct stored_file file = VECTOR_ITEMS(catalog->arena, &catalog->files, struct stored_file)[request.file];
    struct blob bytes, bundle = NO_BLOB;
    int error = 0;
    if (file.offset == 0)
        error = journal_snapshot_take(file.path, &bytes);
    else if ((bytes = catalog_read(file, SIZE_MAX)).data == NULL)
        error = errno;
    /* Any start of a file that is only appended to is valid. */
    if ((error == 0 || error == EBUSY) && request.is_whole_file)
        return bytes;
    const char *problem = error == EBUSY ? "it keeps changing" : error != 0 ? strerror(error) : NULL;
    if (problem == NULL)
        bundle = sources_export_bytes(bytes = journal_unpack(bytes, ARENA_LARGEST), request, &problem);
    blob_free(bytes);
    if (problem != NULL) {
        char line[1024];
        (void)snprintf(line, sizeof line, "%.700s: %s", file.path, problem);
        utf8_sanitize(line);
        (void)fprintf(stderr, "rondo: %s; its calls are left out\n", line);
    }
    return bundle;
}

/* Ranks with the same id see the same files, so only the first of them lists the spools. */
static uint64_t file_system_id(const struct sources *sources)
{
    uint64_t hash = journal_machine();
    for (size_t i = 0; i < sources->spool_count; i++) {
        struct stat status = {0};
        stat(sources->spools[i], &status);
        hash = hash_pair(hash_pair(hash, status.st_dev), status.st_ino);
    }
    return hash;
}

static void list_own(struct sources *sources)
{
    for (size_t i = 0; i < sources->spool_count; i++)
        catalog_list(&sources->catalog, sources->spools[i]);
}

static void take_catalog(struct sources *sources, int from)
{
    struct catalog *catalog = &sources->catalog, theirs;
    parallel_receive_into(&sources->parallel, from, &theirs, sizeof theirs);
    if (catalog->problem[0] == '\0' || (catalog->unusable == 0 && theirs.unusable > 0))
        memcpy(catalog->problem, theirs.problem, sizeof theirs.problem);
    catalog->unusable += theirs.unusable;
    struct blob jobs = sources->parallel.receive(from), journals = sources->parallel.receive(from);
    for (size_t i = 0; i < theirs.jobs.count; i++)
        catalog_add_job(catalog, (const struct listed_job *)jobs.data + i);
    for (size_t i = 0; i < theirs.journals.count; i++) {
        struct listed_journal *added = VECTOR_PUSH(catalog->arena, &catalog->journals, struct listed_journal);
        *added = ((const struct listed_journal *)journals.data)[i];
        added->listed_by = from;
    }
    blob_free(jobs);
    blob_free(journals);
}

void sources_list(struct sources *sources)
{
    const struct parallel *parallel = &sources->parallel;
    struct arena *arena = sources->catalog.arena;
    struct table seen = {0};
    table_put(arena, &seen, file_system_id(sources), true);
    for (int rank = 1; rank < parallel->size; rank++) {
        uint64_t theirs = 0;
        parallel_receive_into(parallel, rank, &theirs, sizeof theirs);
        parallel->send(rank, &(bool){table_get(arena, &seen, theirs) == 0}, sizeof(bool));
        table_put(arena, &seen, theirs, true);
    }
    list_own(sources);
    for (int rank = 1; rank < parallel->size; rank++)
        take_catalog(sources, rank);
}

struct blob sources_export(struct sources *sources, int listed_by, struct export_request request)
{
    if (listed_by == 0)
        return export_own(&sources->catalog, request);
    sources->parallel.send(listed_by, &(struct message){EXPORT_JOURNAL, request}, sizeof(struct message));
    struct blob bundle = sources->parallel.receive(listed_by);
    if (bundle.size == 0)
        blob_free(bundle);
    return bundle.size == 0 ? NO_BLOB : bundle;
}

void sources_finish(struct sources *sources, bool done)
{
    struct message message = {.type = done ? END_IN_SUCCESS : END_IN_FAILURE};
    for (int rank = 1; rank < sources->parallel.size; rank++)
        sources->parallel.send(rank, &message, sizeof message);
}

bool sources_serve(struct sources *sources)
{
    const struct parallel *parallel = &sources->parallel;
    const struct catalog *catalog = &sources->catalog;
    bool lists = false;
    parallel->send(0, &(uint64_t){file_system_id(sources)}, sizeof(uint64_t));
    parallel_receive_into(parallel, 0, &lists, sizeof lists);
    if (lists)
        list_own(sources);
    parallel->send(0, catalog, sizeof *catalog);
    parallel->send(0, arena_at(catalog->arena, catalog->jobs.items), catalog->jobs.count * sizeof(struct listed_job));
    parallel->send(0, arena_at(catalog->arena, catalog->journals.items),
                   catalog->journals.count * sizeof(struct listed_journal));
    for (;;) {
        struct message message;
        parallel_receive_into(parallel, 0, &message, sizeof message);
        if (message.type != EXPORT_JOURNAL)
            return message.type == END_IN_SUCCESS;
        struct blob bundle = export_own(catalog, message.request);
        parallel->send(0, bundle.data, bundle.size);
        blob_free(bundle);
    }
}
