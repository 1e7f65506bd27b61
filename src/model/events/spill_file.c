#include "model/events/spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 4 << 20 };

struct spill spill_open(struct analysis *analysis)
{
    return (struct spill){analysis, {.arena = &analysis->lasting}, {.arena = &analysis->lasting}, NULL};
}

static void close_file(void *file)
{
    fclose(file);
}

FILE *spill_file(struct analysis *analysis)
{
    const char *directory = getenv("TMPDIR");
    directory = directory != NULL && *directory != '\0' ? directory : "/tmp";
    char *path = arena_printf(&analysis->lasting, "%s/rondo.XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);
    FILE *file = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w+") : NULL;
    if (file == NULL)
        analysis_fail(analysis, "cannot make a temporary file in %s: %s; set TMPDIR", directory, strerror(errno));
    analysis_defer(analysis, close_file, file);
    return file;
}

static void check(struct spill *spill, bool done)
{
    if (!done)
        analysis_fail(spill->analysis, "cannot use a temporary file: %s; set TMPDIR", strerror(errno));
}

void spill_add(struct spill *spill, struct slice record)
{
    write_slice(&spill->tail, record);
    if (spill->tail.size < MOST_IN_MEMORY)
        return;
    spill->file = spill->file != NULL ? spill->file : spill_file(spill->analysis);
    check(spill, fwrite(&spill->tail.size, sizeof spill->tail.size, 1, spill->file) == 1 &&
                     fwrite(spill->tail.data, spill->tail.size, 1, spill->file) == 1 && fflush(spill->file) == 0);
    spill->tail.size = 0;
}

static void visit_block(struct arena *arena, struct slice block, void (*visit)(struct input *, void *), void *context)
{
    for (struct input in = input_of(arena, block); in.at < in.end;) {
        struct input record = input_of(arena, read_slice(&in));
        visit(&record, context);
    }
}

void spill_visit(struct spill *spill, void (*visit)(struct input *record, void *context), void *context)
{
    if (spill->file != NULL) {
        rewind(spill->file);
        for (size_t size; fread(&size, sizeof size, 1, spill->file) == 1;) {
            uint8_t *block = buffer_room(&spill->block, size);
            check(spill, fread(block, size, 1, spill->file) == 1);
            visit_block(spill->tail.arena, (struct slice){block, size}, visit, context);
        }
        check(spill, !ferror(spill->file));
    }
    visit_block(spill->tail.arena, buffer_slice(&spill->tail), visit, context);
}
