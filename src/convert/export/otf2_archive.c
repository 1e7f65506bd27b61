/* Opens and closes an OTF2 archive. */
#include "convert/export/export.h"

#include "config.h"

#ifdef HAVE_OTF2
#include "convert/export/otf2_archive.h"
#include "convert/export/staging_directory.h"

#include <errno.h>
#include <sys/stat.h>

static OTF2_ErrorCode note_error(void *data, const char *file, uint64_t line, const char *function, OTF2_ErrorCode code,
                                 const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    struct archive *archive = data;
    if (code > OTF2_SUCCESS && archive->cause[0] == '\0')
        snprintf(archive->cause, sizeof archive->cause, "%s", OTF2_Error_GetDescription(code));
    return code;
}

void archive_check(struct archive *archive, OTF2_ErrorCode code)
{
    if (UNLIKELY(code != OTF2_SUCCESS || archive->cause[0] != '\0'))
        analysis_fail(archive->analysis, "cannot write %s: %s", archive->path,
                      archive->cause[0] != '\0' ? archive->cause : OTF2_Error_GetDescription(code));
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *writer,
                                   bool is_last)
{
    (void)data, (void)type, (void)location, (void)writer, (void)is_last;
    return OTF2_FLUSH;
}

static void release(void *data)
{
    struct archive *archive = data;
    if (archive->otf2 != NULL)
        OTF2_Archive_Close(archive->otf2);
    if (archive->attributes != NULL)
        OTF2_AttributeList_Delete(archive->attributes);
    OTF2_Error_RegisterCallback(NULL, NULL);
}

/* An archive consists of a directory, a file of definitions, and the anchor file that readers open. */
static const char *const ENDINGS[] = {"", ".def", ".otf2"};

static void require_absent(struct analysis *analysis, const char *directory, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        const char *path = arena_printf(&analysis->arena, "%s/%s%s", directory, name, ENDINGS[i]);
        if (lstat(path, &(struct stat){0}) == 0)
            analysis_fail(analysis, "%s exists, and an OTF2 archive replaces nothing; remove it or change -o", path);
        if (errno != ENOENT)
            analysis_fail(analysis, "cannot write %s: %s", path, strerror(errno));
    }
}

struct address {
    const char *directory, *name;
};

static struct address address_of(struct analysis *analysis, const char *path)
{
    const char *directory = path, *name = "traces", *slash = strrchr(directory, '/');
    const char *base = slash == NULL ? directory : slash + 1;
    int stem = (int)strlen(base) - (int)strlen(".otf2");
    if (stem > 0 && strcmp(base + stem, ".otf2") == 0) {
        name = arena_printf(&analysis->lasting, "%.*s", stem, base);
        directory =
            slash == NULL ? "." : arena_printf(&analysis->lasting, "%.*s/.", (int)(slash - directory), directory);
    }
    return (struct address){directory, name};
}

static void open_archive(struct archive *archive, const char *directory, const char *name)
{
    static const OTF2_FlushCallbacks FLUSHING = {always_flush, NULL};
    struct analysis *analysis = archive->analysis;
    /* A definition cannot span chunks, and the group of all ranks is the largest. */
    uint64_t definitions = smaller(OTF2_CHUNK_SIZE_MAX, OTF2_CHUNK_SIZE_MIN + 10 * (uint64_t)analysis->info->ranks);
    archive->otf2 = OTF2_Archive_Open(directory, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, definitions,
                                      OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    archive->attributes = OTF2_AttributeList_New();
    archive_check(archive, archive->otf2 != NULL && archive->attributes != NULL ? OTF2_SUCCESS : OTF2_ERROR_MEM_FAULT);
    archive_check(archive, OTF2_Archive_SetFlushCallbacks(archive->otf2, &FLUSHING, NULL));
    archive_check(archive, OTF2_Archive_SetSerialCollectiveCallbacks(archive->otf2));
    archive_check(archive, OTF2_Archive_SetCreator(archive->otf2, "Rondo"));
    const char *description = arena_printf(&analysis->arena, "Times are %s.", times_in_words(analysis->info));
    archive_check(archive, OTF2_Archive_SetDescription(archive->otf2, description));
}

void export_otf2(struct analysis *analysis, const char *path, const char *const *traces)
{
    struct address address = address_of(analysis, path);
    require_absent(analysis, address.directory, address.name);
    struct staging *staging = staging_open(analysis, address.directory, traces);
    struct archive *archive = archive_new(analysis, path);
    analysis_defer(analysis, release, archive);
    OTF2_Error_RegisterCallback(note_error, archive);
    open_archive(archive, staging->path, address.name);
    archive_check(archive, OTF2_Archive_OpenEvtFiles(archive->otf2));
    for (int64_t rank = 0; rank < analysis->info->ranks; rank++) {
        arena_reset(&analysis->arena);
        archive_write_events(archive, rank);
    }
    archive_check(archive, OTF2_Archive_CloseEvtFiles(archive->otf2));
    archive_write_definitions(archive);
    OTF2_Archive *otf2 = archive->otf2;
    archive->otf2 = NULL;
    archive_check(archive, OTF2_Archive_Close(otf2));
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        staging_publish(staging, arena_printf(&analysis->arena, "%s%s", address.name, ENDINGS[i]));
}

#else

void export_otf2(struct analysis *analysis, const char *path, const char *const *traces)
{
    (void)path, (void)traces;
    analysis_fail(analysis, "this Rondo was built without OTF2; install libotf2-trace-dev and build it again");
}

#endif
