/* generate KINDS WRAPPERS DIRECTORY: writes everything that follows from the table of traced functions. */
#include "gen/mpi_stubs.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *name;
    void (*emit)(FILE *, const struct table *);
} OUTPUTS[] = {
    {"functions.h", emit_functions},       {"posix_stubs.c", emit_posix_stubs},     {"hooks.c", emit_hooks},
    {"mpi_stubs.c", emit_mpi_stubs},       {"dispatch.c", emit_dispatch},           {"rondo.wrap", emit_wrap_list},
    {"region_stubs.c", emit_region_stubs}, {"library_stubs.c", emit_library_stubs}, {"mpi_doors.def", emit_mpi_doors},
};

static void generate(const char *kinds, const char *wrappers, const char *directory)
{
    struct table table = {0};
    parse_kinds(kinds, &table);
    parse_wrappers(wrappers, &table);
    for (size_t i = 0; i < sizeof OUTPUTS / sizeof *OUTPUTS; i++) {
        struct source target = {.path = format("%s/%s", directory, OUTPUTS[i].name)};
        FILE *out = fopen(target.path, "w");
        if (out == NULL)
            fail(&target, "%s", strerror(errno));
        if (OUTPUTS[i].emit != emit_wrap_list)
            (void)fputs("/* Generated from wrappers.def and src/gen/kinds.def. */\n", out);
        OUTPUTS[i].emit(out, &table);
        bool failed = ferror(out);
        if (fclose(out) != 0 || failed)
            fail(&target, "%s", strerror(errno));
    }
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        (void)fputs("usage: generate KINDS WRAPPERS DIRECTORY\n", stderr);
        return 2;
    }
    if (setjmp(failure) != 0)
        return 2;
    generate(argv[1], argv[2], argv[3]);
    return 0;
}
