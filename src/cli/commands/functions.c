/* rondo functions: what this build traces, from the list that the generator made of wrappers.def. */
#include "functions.h"
#include "cli/cli.h"
#include "cli/mpi_choice.h"

#include <string.h>

enum { LONGEST_LAYER = 15 };

static const struct traced {
    const char *name, *descriptor;
    const char *reason; /* why it is not replayed, or NULL if it is */
} TRACED[] = {
#define AS_ROW(name, descriptor, reason) {#name, descriptor, reason},
    RONDO_FUNCTION_NAMES(AS_ROW)
#undef AS_ROW
};

static json_t *function_json(const struct traced *function, const char *layer)
{
    char role[32] = "";
    sscanf(function->descriptor, "%*s %*s %31s", role);
    return json_pack("{s:s, s:s, s:s, s:b, s:s?}", "name", function->name, "layer", layer, "role", role, "replay",
                     function->reason == NULL, "reason", function->reason);
}

static void print_function(const struct traced *function, const char *layer)
{
    printf("%-34s %-7s %s%s\n", function->name, layer,
           function->reason == NULL ? "replayed" : "not replayed: ", function->reason == NULL ? "" : function->reason);
}

static enum status run_functions(struct request *request)
{
    const struct mpi_build *mpi = choose_mpi_to_describe(&request->error);
    if (mpi == NULL)
        return STATUS_FAILED;
    bool json = request_has(request, "json");
    json_t *list = json ? json_array() : NULL;
    for (const struct traced *function = TRACED; function < TRACED + COUNT_OF(TRACED); function++) {
        char layer[LONGEST_LAYER + 1];
        snprintf(layer, sizeof layer, "%.*s", (int)strcspn(function->descriptor, " "), function->descriptor);
        if (!filter_admits_layer(&request->filter, layer) ||
            (layer_is_mpi(layer_named(layer)) && !mpi_has_function(mpi, function->name)))
            continue;
        if (json)
            json_array_append_new(list, function_json(function, layer));
        else
            print_function(function, layer);
    }
    return status_of(!json || print_json(stdout, list, &request->error));
}

const struct command FUNCTIONS_COMMAND = {
    .name = "functions",
    .summary = "List the functions that this build traces",
    .help = "Usage: rondo functions [--json] [--layer LIST]\n"
            "Lists the functions that this build traces, and whether it replays them.\n"
            "Those of MPI are for the MPI that 'rondo config --mpi' names.\n\n"
            "  --json         print a JSON list\n"
            "  --layer LIST   only these, separated by commas:" LAYER_WORDS "\n\n"
            "Example:\n"
            "  rondo functions --layer mpiio\n",
    .options = {FLAG("json"), WITH_VALUE("layer")},
    .run = run_functions,
};
