/* generate KINDS WRAPPERS DIRECTORY [MPI_FUNCTIONS]: writes everything that follows from the table of traced
 * functions. The last file lists the functions that the MPI at hand has. */
#include "gen/families.h"
#include "gen/mpi_stubs.h"
#include "gen/mpi_table.h"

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

static void generate(const char *kinds, const char *wrappers, const char *directory, const char *present)
{
    struct table table = {0};
    parse_kinds(kinds, &table);
    parse_wrappers(wrappers, &table);
    expand_families(&table);
    if (present != NULL)
        drop_absent_functions(&table, present);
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
    if (argc != 4 && argc != 5) {
        (void)fputs("usage: generate KINDS WRAPPERS DIRECTORY [MPI_FUNCTIONS]\n", stderr);
        return 2;
    }
    if (setjmp(failure) != 0)
        return 2;
    generate(argv[1], argv[2], argv[3], argv[4]);
    return 0;
}
