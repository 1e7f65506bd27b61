/* Joins a file's contents and its tails, so that the rest of the reader sees one list of streams. */
#include "base/sort.h"
#include "format/container.h"
#include "format/reader/open_trace.h"
#include "format/reader_limits.h"

static int by_rank(const void *left, const void *right)
{
    return compare_numbers(((const struct tail *)left)->rank, ((const struct tail *)right)->rank);
}

/* Joining takes time and memory for each stream, so their number must be one that a process could have had. */
static struct contents parse_tail(struct arena *arena, const struct tail *tail)
{
    struct contents contents = contents_parse(arena, tail->contents);
    limit_check(arena, contents.calls.streams, MOST_STREAMS_OF_TAIL, "streams in a tail");
    if (contents.calls.streams == 0)
        arena_fail_damaged(arena);
    return contents;
}

static struct contents join_tails(struct arena *arena, struct arena *spare, struct vector *list)
{
    struct tail *tails = VECTOR_ITEMS(arena, list, struct tail);
    sort_items(arena, tails, list->count, sizeof *tails, by_rank);
    struct contents *contents = ARENA_NEW(arena, struct contents, list->count);
    for (size_t i = 0; i < list->count; i++)
        contents[i] = parse_tail(arena, &tails[i]);
    for (size_t width = 1; width < list->count; width *= 2)
        for (size_t i = 0; i + width < list->count; i += 2 * width)
            contents[i] = contents_append(arena, spare, contents[i], contents[i + width]);
    return contents[0];
}

static struct exact_record *index_records(struct arena *arena, struct slice bytes, uint64_t streams)
{
    struct input input = input_of(arena, bytes);
    if (streams > bytes.size)
        input_damaged(&input);
    struct exact_record *records = ARENA_NEW(arena, struct exact_record, streams);
    for (size_t i = 0; i < streams; i++)
        records[i] = exact_read_record(&input);
    return records;
}

void trace_join_tails(rondo_trace *trace, struct trace_file *file, struct arena *spare)
{
    struct arena *arena = &trace->arena;
    struct contents contents = contents_parse(arena, file->contents);
    limit_check(arena, contents.calls.streams, MOST_STREAMS, "streams");
    bool is_exact = contents.exact.size > 0;
    trace->first_tail = contents.calls.streams;
    if (file->tails.count > 0) {
        struct contents tails = join_tails(arena, spare, &file->tails);
        tails.exact.size = is_exact ? tails.exact.size : 0;
        contents = contents_append(arena, spare, contents, tails);
    }
    trace->calls = contents.calls;
    trace->timing = contents.timing;
    trace->exact = is_exact ? index_records(arena, contents.exact, contents.calls.streams) : NULL;
}
