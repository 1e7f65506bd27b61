/* Prints the function, depth, module and offset of each distinct call site's innermost frame. Usage: print_sites TRACE
 */
#include "format/reader/open_trace.h"

#include <inttypes.h>

int main(int argc, char **argv)
{
    rondo_error error = {"usage: print_sites TRACE"};
    rondo_trace *trace = argc == 2 ? rondo_open(argv[1], &error) : NULL;
    if (trace == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const struct entity *entities = trace->calls.entities;
    for (size_t i = 0; i < trace->calls.entity_count; i++) {
        const struct entity *site = entities[i].type == ENTITY_TOKEN ? &entities[entities[i].refs[TOKEN_SITE]] : NULL;
        if (site == NULL || site->ref_count == 0)
            continue;
        struct input offsets = input_of(&trace->arena, site->bytes);
        printf("%s %d %s %" PRIu64 "\n", token_function(trace, i)->public.name, token_depth(trace, i),
               (const char *)entities[site->refs[0]].bytes.data, read_unsigned(&offsets));
    }
    rondo_close(trace);
    return 0;
}
