#include "analyze/counters/darshan_modules.h"

#include "model/events/analysis_context.h"

/* One or more columns. Braces in a name expand as in the shell. */
struct row {
    const char *names;
    enum counter counter;
};

#define BINS "_{0_100,100_1K,1K_10K,10K_100K,100K_1M,1M_4M,4M_10M,10M_100M,100M_1G,1G_PLUS}"
#define EACH_DIMENSION(name) name "_D1," name "_D2," name "_D3," name "_D4," name "_D5"
#define FORMS "VAR,VAR1,VARA,VARS,VARM,VARN"

/* clang-format off */
#define BYTES {"BYTES_READ", C_BYTES}, {"BYTES_WRITTEN", C_BYTES_WRITE}
#define MAX_BYTES {"MAX_BYTE_READ", C_MAX_BYTE}, {"MAX_BYTE_WRITTEN", C_MAX_BYTE_WRITE}
#define SIZES(infix) {"MAX_READ_TIME_SIZE", C_LONGEST_SIZE}, {"MAX_WRITE_TIME_SIZE", C_LONGEST_SIZE_WRITE}, \
    {"SIZE_READ" infix BINS, C_SIZES}, {"SIZE_WRITE" infix BINS, C_SIZES_WRITE}
#define ACCESSES(parts) {"ACCESS{1,2,3,4}_" parts, C_COMMON_SIZES}, {"ACCESS{1,2,3,4}_COUNT", C_COMMON_SIZES}
#define SLABS ACCESSES("{ACCESS," EACH_DIMENSION("LENGTH") "," EACH_DIMENSION("STRIDE") "}")
#define RANKS {"FASTEST_{RANK,RANK_BYTES}", C_FASTEST}, {"SLOWEST_{RANK,RANK_BYTES}", C_SLOWEST}
#define STAMP(name, edge, counter) {"F_" name "_" #edge "_TIMESTAMP", counter}
#define STAMPS(edge) STAMP("OPEN", edge, C_OPEN_##edge), STAMP("READ", edge, C_ACCESS_##edge), \
    STAMP("WRITE", edge, C_ACCESS_##edge##_WRITE), STAMP("CLOSE", edge, C_CLOSE_##edge)
#define FILE_STAMPS(edge) STAMP("OPEN", edge, C_OPEN_##edge), STAMP("CLOSE", edge, C_CLOSE_##edge)
#define STDIO_STAMPS(edge) FILE_STAMPS(edge), STAMP("WRITE", edge, C_ACCESS_##edge##_WRITE), \
    STAMP("READ", edge, C_ACCESS_##edge)
#define RANK_TIMES {"F_FASTEST_RANK_TIME", C_FASTEST_TIME}, {"F_SLOWEST_RANK_TIME", C_SLOWEST_TIME}, \
    {"F_VARIANCE_RANK_{TIME,BYTES}", C_VARIANCES}
#define TIMES STAMPS(START), STAMPS(END), {"F_READ_TIME", C_TIME}, {"F_WRITE_TIME", C_TIME_WRITE}, \
    {"F_META_TIME", C_META_TIME}, {"F_MAX_READ_TIME", C_LONGEST}, {"F_MAX_WRITE_TIME", C_LONGEST_WRITE}, RANK_TIMES
#define READS_AND_WRITES(prefix, counter) {prefix "READS", counter}, {prefix "WRITES", counter##_WRITE}

static const struct row POSIX_ROWS[] = {
    {"OPENS", C_OPENS}, {"FILENOS", C_FILENOS}, {"DUPS", C_DUPS}, READS_AND_WRITES("", C_ACCESSES),
    {"SEEKS", C_SEEKS}, {"STATS", C_STATS}, {"MMAPS", C_MAPS}, {"FSYNCS", C_SYNCS}, {"FDSYNCS", C_DATA_SYNCS},
    {"RENAME_SOURCES", C_RENAME_SOURCES}, {"RENAME_TARGETS", C_RENAME_TARGETS}, {"RENAMED_FROM", C_RENAMED_FROM},
    {"MODE", C_MODE}, BYTES, MAX_BYTES, READS_AND_WRITES("CONSEC_", C_CONSECUTIVE),
    READS_AND_WRITES("SEQ_", C_SEQUENTIAL), {"RW_SWITCHES", C_SWITCHES},
    {"MEM_NOT_ALIGNED", C_MEMORY_MISALIGNED}, {"MEM_ALIGNMENT", C_MEMORY_ALIGNMENT},
    {"FILE_NOT_ALIGNED", C_FILE_MISALIGNED}, {"FILE_ALIGNMENT", C_FILE_ALIGNMENT}, SIZES(""),
    {"STRIDE{1,2,3,4}_STRIDE", C_COMMON_STRIDES}, {"STRIDE{1,2,3,4}_COUNT", C_COMMON_STRIDES},
    ACCESSES("ACCESS"), RANKS, TIMES, {0}};

static const struct row MPIIO_ROWS[] = {
    {"INDEP_OPENS", C_OPENS}, {"COLL_OPENS", C_OTHER_OPENS}, READS_AND_WRITES("INDEP_", C_ACCESSES),
    READS_AND_WRITES("COLL_", C_COLLECTIVE), READS_AND_WRITES("SPLIT_", C_SPLIT),
    READS_AND_WRITES("NB_", C_NONBLOCKING), {"SYNCS", C_SYNCS}, {"HINTS", C_HINTS}, {"VIEWS", C_VIEWS},
    {"MODE", C_MODE}, BYTES, {"RW_SWITCHES", C_SWITCHES}, SIZES("_AGG"), ACCESSES("ACCESS"), RANKS, TIMES, {0}};

static const struct row H5F_ROWS[] = {
    {"OPENS", C_OPENS}, {"FLUSHES", C_SYNCS}, {"USE_MPIIO", C_USES_MPIIO}, FILE_STAMPS(START), FILE_STAMPS(END),
    {"F_META_TIME", C_META_TIME}, {0}};

static const struct row H5D_ROWS[] = {
    {"OPENS", C_OPENS}, READS_AND_WRITES("", C_ACCESSES), {"FLUSHES", C_SYNCS}, BYTES, {"RW_SWITCHES", C_SWITCHES},
    {"{REGULAR_HYPERSLAB,IRREGULAR_HYPERSLAB,POINT}_SELECTS", C_SELECTIONS}, SIZES("_AGG"), SLABS,
    {"DATASPACE_NDIMS", C_DIMENSIONS}, {"DATASPACE_NPOINTS", C_POINTS}, {"DATATYPE_SIZE", C_TYPE_SIZE},
    {"CHUNK_SIZE_D{1,2,3,4,5}", C_CHUNK}, {"USE_MPIIO_COLLECTIVE", C_USES_MPIIO},
    {"USE_DEPRECATED", C_USES_DEPRECATED}, RANKS, TIMES, {"FILE_REC_ID", C_FILE_ID}, {0}};

static const struct row NC_FILE_ROWS[] = {
    {"CREATES", C_OTHER_OPENS}, {"OPENS", C_OPENS}, {"REDEFS", C_REDEFS}, {"{INDEP,COLL}_WAITS", C_WAITS},
    {"SYNCS", C_SYNCS}, BYTES, {"WAIT_FAILURES", C_WAIT_FAILURES}, FILE_STAMPS(START),
    STAMP("WAIT", START, C_WAIT_START), FILE_STAMPS(END), STAMP("WAIT", END, C_WAIT_END),
    {"F_META_TIME", C_META_TIME}, {"F_WAIT_TIME", C_WAIT_TIME}, {0}};

static const struct row NC_VAR_ROWS[] = {
    {"OPENS", C_OPENS}, READS_AND_WRITES("INDEP_", C_ACCESSES), READS_AND_WRITES("COLL_", C_COLLECTIVE),
    READS_AND_WRITES("NB_", C_NONBLOCKING), BYTES, {"RW_SWITCHES", C_SWITCHES},
    {"{PUT,GET}_{" FORMS ",VARD}", C_FORMS}, {"{IPUT,IGET,BPUT}_{" FORMS "}", C_FORMS}, SIZES("_AGG"), SLABS,
    {"NDIMS", C_DIMENSIONS}, {"NPOINTS", C_POINTS}, {"DATATYPE_SIZE", C_TYPE_SIZE}, {"IS_RECORD_VAR", C_IS_RECORD},
    RANKS, TIMES, {"FILE_REC_ID", C_FILE_ID}, {0}};

static const struct row STDIO_ROWS[] = {
    {"OPENS", C_OPENS}, {"FDOPENS", C_OTHER_OPENS}, READS_AND_WRITES("", C_ACCESSES), {"SEEKS", C_SEEKS},
    {"FLUSHES", C_SYNCS}, {"BYTES_WRITTEN", C_BYTES_WRITE}, {"BYTES_READ", C_BYTES}, MAX_BYTES, RANKS,
    {"F_META_TIME", C_META_TIME}, {"F_WRITE_TIME", C_TIME_WRITE}, {"F_READ_TIME", C_TIME}, STDIO_STAMPS(START),
    STDIO_STAMPS(END), RANK_TIMES, {0}};
/* clang-format on */

static const struct {
    const char *name, *prefix;
    const struct row *rows;
    size_t access_width;
} DEFINITIONS[MODULES] = {
    [MOD_POSIX] = {"POSIX", "POSIX", POSIX_ROWS, 1},
    [MOD_MPIIO] = {"MPI-IO", "MPIIO", MPIIO_ROWS, 1},
    [MOD_H5F] = {"H5F", "H5F", H5F_ROWS, 0},
    [MOD_H5D] = {"H5D", "H5D", H5D_ROWS, WIDEST_ACCESS},
    [MOD_NC_FILE] = {"PNETCDF_FILE", "PNETCDF_FILE", NC_FILE_ROWS, 0},
    [MOD_NC_VAR] = {"PNETCDF_VAR", "PNETCDF_VAR", NC_VAR_ROWS, WIDEST_ACCESS},
    [MOD_STDIO] = {"STDIO", "STDIO", STDIO_ROWS, 0},
};

static void add_columns(struct arena *arena, struct module *module, struct column *columns, struct column pattern)
{
    const char *open = strchr(pattern.name, '{');
    if (open == NULL) {
        columns[module->column_count++] = pattern;
        return;
    }
    const char *name = pattern.name, *close = strchr(open, '}');
    for (const char *word = open + 1; word < close; word += strcspn(word, ",}") + 1) {
        pattern.name =
            arena_printf(arena, "%.*s%.*s%s", (int)(open - name), name, (int)strcspn(word, ",}"), word, close + 1);
        add_columns(arena, module, columns, pattern);
    }
}

static void build_module(struct arena *arena, struct module *module, enum module_id id)
{
    struct column *columns = ARENA_NEW(arena, struct column, UINT8_MAX);
    *module = (struct module){id, DEFINITIONS[id].name, DEFINITIONS[id].access_width, .columns = columns};
    for (const struct row *row = DEFINITIONS[id].rows; row->names != NULL; row++) {
        const char *names = arena_printf(arena, "%s_%s", DEFINITIONS[id].prefix, row->names);
        add_columns(arena, module, columns, (struct column){names, row->counter, strncmp(row->names, "F_", 2) == 0});
    }
    memset(module->column_of, (int)module->column_count, sizeof module->column_of);
    for (size_t i = module->column_count; i-- > 0;)
        module->column_of[columns[i].counter] = (uint8_t)i;
}

const struct module *modules_build(struct arena *arena)
{
    struct module *modules = ARENA_NEW(arena, struct module, MODULES);
    for (enum module_id id = 0; id < MODULES; id++)
        build_module(arena, &modules[id], id);
    return modules;
}
