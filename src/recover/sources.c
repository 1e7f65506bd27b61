#include "recover/sources.h"

#include "format/audit.h"
#include "format/snapshot.h"
#include "format/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

struct bundle sources_export_bytes(struct bundle bytes, struct commission commission, const char **problem)
{
    struct arena image = journal_image(bytes.data, bytes.size);
    if ((*problem = journal_check_head(&image)) != NULL || (*problem = journal_repair(&image)) != NULL)
        return NO_BUNDLE;
    struct stream_state *state = journal_state(&image);
    journal_mark_stop(&image);
    state->stop = state->stop == STOP_CUT && !commission.is_last ? STOP_NONE : state->stop;
    state->rank = commission.rank;
    state->thread = commission.thread;
    state->process = commission.child;
    state->order.start = commission.start;
    struct bundle bundle = bundle_of_stream(&image, commission.clock);
    *problem = bundle.data == NULL ? AUDIT_DAMAGED ", or there is too little memory for it" : NULL;
    return bundle;
}

static struct bundle export_own(const struct catalog *catalog, struct commission commission)
{
    struct stored_file file = VECTOR_ITEMS(catalog->arena, &catalog->files, struct stored_file)[commission.file];
    struct bundle bytes, bundle = NO_BUNDLE;
    int error = 0;
    if (file.offset == 0)
        error = snapshot_take(file.path, &bytes);
    else if ((bytes = catalog_read(file, SIZE_MAX)).data == NULL)
        error = errno;
    if (error == 0 && commission.is_late_file)
        return bytes;
    const char *problem = error == EBUSY ? "it keeps changing" : error != 0 ? strerror(error) : NULL;
    if (problem == NULL)
        bundle = sources_export_bytes(bytes = journal_unpack(bytes, ARENA_LARGEST), commission, &problem);
    bundle_free(bytes);
    if (problem != NULL) {
        char line[1024];
        (void)snprintf(line, sizeof line, "%.700s: %s", file.path, problem);
        text_defuse(line);
        (void)fprintf(stderr, "rondo: %s; its calls are left out\n", line);
    }
    return bundle;
}

/* Members with the same one see the same files, so only the first of them need look. */
static uint64_t viewpoint(const struct sources *sources)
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
    crew_receive_into(&sources->crew, from, &theirs, sizeof theirs);
    if (catalog->problem[0] == '\0' || (catalog->unusable == 0 && theirs.unusable > 0))
        memcpy(catalog->problem, theirs.problem, sizeof theirs.problem);
    catalog->unusable += theirs.unusable;
    struct bundle jobs = sources->crew.receive(from), journals = sources->crew.receive(from);
    for (size_t i = 0; i < theirs.jobs.count; i++)
        catalog_add_job(catalog, (const struct listed_job *)jobs.data + i);
    for (size_t i = 0; i < theirs.journals.count; i++) {
        struct listed_journal *added = VECTOR_PUSH(catalog->arena, &catalog->journals, struct listed_journal);
        *added = ((const struct listed_journal *)journals.data)[i];
        added->holder = from;
    }
    bundle_free(jobs);
    bundle_free(journals);
}

void sources_list(struct sources *sources)
{
    const struct crew *crew = &sources->crew;
    struct arena *arena = sources->catalog.arena;
    struct table seen = {0};
    table_put(arena, &seen, viewpoint(sources), true);
    for (int member = 1; member < crew->size; member++) {
        uint64_t theirs = 0;
        crew_receive_into(crew, member, &theirs, sizeof theirs);
        crew->send(member, &(bool){table_get(arena, &seen, theirs) == 0}, sizeof(bool));
        table_put(arena, &seen, theirs, true);
    }
    list_own(sources);
    for (int member = 1; member < crew->size; member++)
        take_catalog(sources, member);
}

struct bundle sources_export(struct sources *sources, int holder, struct commission commission)
{
    if (holder == 0)
        return export_own(&sources->catalog, commission);
    sources->crew.send(holder, &commission, sizeof commission);
    struct bundle bundle = sources->crew.receive(holder);
    if (bundle.size == 0)
        bundle_free(bundle);
    return bundle.size == 0 ? NO_BUNDLE : bundle;
}

void sources_dismiss(struct sources *sources, bool done)
{
    for (int member = 1; member < sources->crew.size; member++)
        sources->crew.send(member, &done, sizeof done);
}

bool sources_serve(struct sources *sources)
{
    const struct crew *crew = &sources->crew;
    const struct catalog *catalog = &sources->catalog;
    bool lists = false;
    crew->send(0, &(uint64_t){viewpoint(sources)}, sizeof(uint64_t));
    crew_receive_into(crew, 0, &lists, sizeof lists);
    if (lists)
        list_own(sources);
    crew->send(0, catalog, sizeof *catalog);
    crew->send(0, arena_at(catalog->arena, catalog->jobs.items), catalog->jobs.count * sizeof(struct listed_job));
    crew->send(0, arena_at(catalog->arena, catalog->journals.items),
               catalog->journals.count * sizeof(struct listed_journal));
    for (;;) {
        struct bundle message = crew->receive(0);
        bool is_over = message.size == sizeof(bool), done = message.data[0];
        struct bundle bundle = is_over ? NO_BUNDLE : export_own(catalog, *(const struct commission *)message.data);
        bundle_free(message);
        if (is_over)
            return done;
        crew->send(0, bundle.data, bundle.size);
        bundle_free(bundle);
    }
}
