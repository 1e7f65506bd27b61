/* A user of the public reader: prints the number of calls of one function. Usage: count_calls TRACE FUNCTION */
#include <rondo/trace.h>

#include <string.h>

int main(int argc, char **argv)
{
    rondo_error error = {"usage: count_calls TRACE FUNCTION"};
    rondo_trace *trace = argc == 3 ? rondo_open(argv[1], &error) : NULL;
    rondo_cursor *cursor = trace == NULL ? NULL : rondo_cursor_open(trace, &error);
    if (cursor == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    long count = 0;
    for (int64_t rank = 0; rondo_cursor_seek(cursor, rank); rank++)
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;)
            count += strcmp(call->function->name, argv[2]) == 0;
    printf("%ld\n", count);
    rondo_cursor_close(cursor);
    rondo_close(trace);
    return 0;
}
