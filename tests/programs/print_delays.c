/* Prints the seconds that a replay would wait before each of a rank's calls of one function.
 * Usage: print_delays TRACE RANK FUNCTION */
#include "check.h"

#include <rondo/trace.h>
#include <string.h>

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    rondo_trace *trace = rondo_open(argv[1], NULL);
    rondo_cursor *cursor = trace == NULL ? NULL : rondo_cursor_open(trace, NULL);
    CHECK(cursor != NULL && rondo_cursor_seek(cursor, strtol(argv[2], NULL, 10)));
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;) {
        double delay = rondo_cursor_draw_delay(cursor, 0);
        if (strcmp(call->function->name, argv[3]) == 0)
            printf("%.9f\n", delay);
    }
    CHECK(rondo_cursor_error(cursor) == NULL);
    rondo_cursor_close(cursor);
    rondo_close(trace);
    return 0;
}
