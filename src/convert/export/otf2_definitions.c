/* Gathers and writes the definitions of an OTF2 archive. */
#include "convert/export/export.h"

#include "config.h"

#ifdef HAVE_OTF2
#include "base/command/plain_text.h"
#include "convert/export/otf2_archive.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>

struct region {
    OTF2_StringRef name;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
};

struct members {
    const int64_t *runs; /* as in `struct comm`; NULL for MPI_COMM_SELF */
    size_t run_count;
};

static const struct {
    const char *id;
    OTF2_Paradigm paradigm;
    OTF2_IoParadigmClass io_class;
} PARADIGMS[LAYERS] = {
    [LAYER_POSIX] = {"POSIX", OTF2_PARADIGM_NONE, OTF2_IO_PARADIGM_CLASS_SERIAL},
    [LAYER_STDIO] = {"ISOC", OTF2_PARADIGM_NONE, OTF2_IO_PARADIGM_CLASS_SERIAL},
    [LAYER_MPIIO] = {"MPI-IO", OTF2_PARADIGM_MPI, OTF2_IO_PARADIGM_CLASS_PARALLEL},
    [LAYER_MPI] = {NULL, OTF2_PARADIGM_MPI, 0},
    [LAYER_HDF5] = {"HDF5", OTF2_PARADIGM_NONE, OTF2_IO_PARADIGM_CLASS_PARALLEL},
    [LAYER_PNETCDF] = {"PnetCDF", OTF2_PARADIGM_NONE, OTF2_IO_PARADIGM_CLASS_PARALLEL},
    [LAYER_REGION] = {NULL, OTF2_PARADIGM_USER, 0},
};

/* OTF2 has a constant of its own for each of these functions, so this table goes by name. */
#define COLLECTIVE(name, operation, role)                                                        \
    {                                                                                            \
        "MPI_" #name ",MPI_" #name "_c", OTF2_COLLECTIVE_OP_##operation, OTF2_REGION_ROLE_##role \
    }
static const struct {
    const char *names;
    OTF2_CollectiveOp operation;
    OTF2_RegionRole role;
} COLLECTIVES[] = {
    COLLECTIVE(Barrier, BARRIER, BARRIER),
    COLLECTIVE(Bcast, BCAST, COLL_ONE2ALL),
    COLLECTIVE(Scatter, SCATTER, COLL_ONE2ALL),
    COLLECTIVE(Scatterv, SCATTERV, COLL_ONE2ALL),
    COLLECTIVE(Gather, GATHER, COLL_ALL2ONE),
    COLLECTIVE(Gatherv, GATHERV, COLL_ALL2ONE),
    COLLECTIVE(Reduce, REDUCE, COLL_ALL2ONE),
    COLLECTIVE(Allgather, ALLGATHER, COLL_ALL2ALL),
    COLLECTIVE(Allgatherv, ALLGATHERV, COLL_ALL2ALL),
    COLLECTIVE(Alltoall, ALLTOALL, COLL_ALL2ALL),
    COLLECTIVE(Alltoallv, ALLTOALLV, COLL_ALL2ALL),
    COLLECTIVE(Alltoallw, ALLTOALLW, COLL_ALL2ALL),
    COLLECTIVE(Allreduce, ALLREDUCE, COLL_ALL2ALL),
    COLLECTIVE(Reduce_scatter, REDUCE_SCATTER, COLL_ALL2ALL),
    COLLECTIVE(Reduce_scatter_block, REDUCE_SCATTER_BLOCK, COLL_ALL2ALL),
    COLLECTIVE(Scan, SCAN, COLL_OTHER),
    COLLECTIVE(Exscan, EXSCAN, COLL_OTHER),
};

static size_t find_collective(const struct facts *facts)
{
    size_t i = 0;
    while (i < COUNT_OF(COLLECTIVES) && !is_among(facts->function->name, COLLECTIVES[i].names))
        i++;
    return i;
}

int collective_operation(const struct facts *facts)
{
    size_t i = find_collective(facts);
    return i < COUNT_OF(COLLECTIVES) ? COLLECTIVES[i].operation : -1;
}

struct archive *archive_new(struct analysis *analysis, const char *path)
{
    struct arena *arena = &analysis->lasting;
    struct archive *archive = ARENA_NEW(arena, struct archive, 1);
    *archive = (struct archive){analysis,
                                path,
                                .strings = STRING_TABLE_OF(arena, char),
                                .regions = STRING_TABLE_OF(arena, struct region),
                                .files = STRING_TABLE_OF(arena, OTF2_StringRef),
                                .comms = STRING_TABLE_OF(arena, struct members)};
    const int64_t world[] = {0, 1, analysis->info->ranks};
    *ITEM_OF(string_table_add(&archive->comms, "MPI_COMM_WORLD"), struct members) =
        (struct members){arena_copy(arena, world, sizeof world), 1};
    return archive;
}

OTF2_StringRef archive_string(struct archive *archive, const char *text)
{
    return (OTF2_StringRef)string_table_add(&archive->strings, text)->index;
}

static OTF2_RegionRole role_of(const struct facts *facts)
{
    size_t collective = find_collective(facts);
    return collective < COUNT_OF(COLLECTIVES)      ? COLLECTIVES[collective].role
           : facts->classes & RONDO_METADATA       ? OTF2_REGION_ROLE_FILE_IO_METADATA
           : facts->classes & RONDO_IO             ? OTF2_REGION_ROLE_FILE_IO
           : facts->classes & RONDO_POINT_TO_POINT ? OTF2_REGION_ROLE_POINT2POINT
           : facts->classes & RONDO_ONE_SIDED      ? OTF2_REGION_ROLE_RMA
           : facts->classes & RONDO_COLLECTIVE     ? OTF2_REGION_ROLE_COLL_OTHER
                                                   : OTF2_REGION_ROLE_FUNCTION;
}

OTF2_RegionRef archive_region(struct archive *archive, const char *name, const struct facts *facts)
{
    size_t known = archive->regions.words.count;
    struct string_entry *word = string_table_add(&archive->regions, name);
    enum layer layer = facts == NULL || facts->layer >= LAYERS ? LAYER_REGION : facts->layer;
    if (word->index == known)
        *ITEM_OF(word, struct region) =
            (struct region){archive_string(archive, name), facts == NULL ? OTF2_REGION_ROLE_CODE : role_of(facts),
                            PARADIGMS[layer].paradigm};
    return (OTF2_RegionRef)word->index;
}

OTF2_IoHandleRef archive_handle(struct archive *archive, const char *file, enum layer layer)
{
    struct string_entry *word = string_table_add(&archive->files, file);
    *ITEM_OF(word, OTF2_StringRef) = archive_string(archive, file);
    *VECTOR_PUSH(&archive->analysis->lasting, &archive->handles, struct otf2_handle) =
        (struct otf2_handle){(OTF2_IoFileRef)word->index, layer};
    return (OTF2_IoHandleRef)archive->handles.count - 1;
}

OTF2_CommRef archive_comm(struct archive *archive, const struct comm *comm, uint64_t identity)
{
    char key[64] = "MPI_COMM_SELF";
    if (comm->is_world)
        return WORLD_COMM;
    if (!comm->is_self)
        snprintf(key, sizeof key, "comm %016" PRIx64, identity);
    struct string_entry *word = string_table_add(&archive->comms, key);
    struct members *members = ITEM_OF(word, struct members);
    if (members->runs == NULL && !comm->is_self)
        *members = (struct members){
            arena_copy(&archive->analysis->lasting, comm->runs, 3 * comm->run_count * sizeof *comm->runs),
            comm->run_count};
    return (OTF2_CommRef)word->index;
}

/* Writes definitions. OTF2 needs each string defined before its first use, which define_string() sees to. */
struct definer {
    struct archive *archive;
    OTF2_GlobalDefWriter *writer;
    size_t strings_written;
};

#define DEFINE(definer, kind, ...) \
    archive_check((definer)->archive, OTF2_GlobalDefWriter_Write##kind((definer)->writer, __VA_ARGS__))

static OTF2_StringRef define_string(struct definer *definer, const char *text)
{
    OTF2_StringRef string = archive_string(definer->archive, text);
    for (const struct string_table *all = &definer->archive->strings; definer->strings_written < all->words.count;
         definer->strings_written++)
        DEFINE(definer, String, (OTF2_StringRef)definer->strings_written,
               string_table_at(all, definer->strings_written)->text);
    return string;
}

static void define_locations(struct definer *definer)
{
    struct archive *archive = definer->archive;
    struct arena *arena = &archive->analysis->arena;
    const struct otf2_location *locations =
        VECTOR_ITEMS(&archive->analysis->lasting, &archive->locations, struct otf2_location);
    struct table nodes = {0};
    OTF2_StringRef machine = define_string(definer, "machine"), node = define_string(definer, "node");
    DEFINE(definer, SystemTreeNode, 0, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (const struct otf2_location *at = locations; at < locations + archive->locations.count; at++) {
        char name[48];
        if (table_get(arena, &nodes, at->host) == 0) {
            table_put(arena, &nodes, at->host, nodes.count + 1);
            DEFINE(definer, SystemTreeNode, nodes.count, at->host, node, 0);
        }
        if (at->thread == 0)
            DEFINE(definer, LocationGroup, (OTF2_LocationGroupRef)at->rank,
                   define_string(definer, plain_text(arena, rank_label(archive->analysis, at->rank))),
                   OTF2_LOCATION_GROUP_TYPE_PROCESS, (OTF2_SystemTreeNodeRef)table_get(arena, &nodes, at->host),
                   OTF2_UNDEFINED_LOCATION_GROUP);
        snprintf(name, sizeof name, "thread %d", at->thread);
        DEFINE(definer, Location, location_of(at->rank, at->thread), define_string(definer, name),
               OTF2_LOCATION_TYPE_CPU_THREAD, at->events, (OTF2_LocationGroupRef)at->rank);
    }
}

static void define_comms(struct definer *definer)
{
    struct archive *archive = definer->archive;
    uint32_t ranks = (uint32_t)archive->analysis->info->ranks;
    uint64_t *list = ARENA_NEW(&archive->analysis->arena, uint64_t, ranks);
    OTF2_StringRef nothing = define_string(definer, "");
    for (uint32_t rank = 0; rank < ranks; rank++)
        list[rank] = location_of(rank, 0);
    DEFINE(definer, Group, 0, nothing, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, ranks,
           list);
    for (uint32_t i = 0; i < archive->comms.words.count; i++) {
        const struct string_entry *word = string_table_at(&archive->comms, i);
        const struct members *members = ITEM_OF(word, const struct members);
        uint32_t size = 0;
        for (const int64_t *run = members->runs; run != NULL && run < members->runs + 3 * members->run_count; run += 3)
            for (int64_t n = 0; n < run[2] && size < ranks; n++)
                list[size++] = (uint64_t)run[0] + (uint64_t)n * (uint64_t)run[1];
        DEFINE(definer, Group, 1 + i, nothing,
               members->runs == NULL ? OTF2_GROUP_TYPE_COMM_SELF : OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
               OTF2_GROUP_FLAG_NONE, size, list);
        DEFINE(definer, Comm, i, define_string(definer, word->text), 1 + i, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
}

static void define_files(struct definer *definer)
{
    struct archive *archive = definer->archive;
    OTF2_IoParadigmRef paradigms[LAYERS], count = 0;
    for (enum layer layer = 0; layer < LAYERS; layer++) {
        if (PARADIGMS[layer].id == NULL)
            continue;
        OTF2_StringRef id = define_string(definer, PARADIGMS[layer].id);
        paradigms[layer] = count++;
        DEFINE(definer, IoParadigm, paradigms[layer], id, id, PARADIGMS[layer].io_class,
               layer == LAYER_POSIX ? OTF2_IO_PARADIGM_FLAG_OS : OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
    }
    for (uint32_t i = 0; i < archive->files.words.count; i++)
        DEFINE(definer, IoRegularFile, i, *ITEM_OF(string_table_at(&archive->files, i), OTF2_StringRef), 0);
    for (uint32_t i = 0; i < archive->handles.count; i++) {
        struct otf2_handle handle = VECTOR_ITEMS(&archive->analysis->lasting, &archive->handles, struct otf2_handle)[i];
        DEFINE(definer, IoHandle, i, *ITEM_OF(string_table_at(&archive->files, handle.file), OTF2_StringRef),
               handle.file, paradigms[handle.layer], OTF2_IO_HANDLE_FLAG_NONE, OTF2_UNDEFINED_COMM,
               OTF2_UNDEFINED_IO_HANDLE);
    }
}

/* Readers expect a file of local definitions for each location, even though all definitions here are global. */
static void write_local_files(struct archive *archive)
{
    archive_check(archive, OTF2_Archive_OpenDefFiles(archive->otf2));
    for (size_t i = 0; i < archive->locations.count; i++) {
        struct otf2_location at =
            VECTOR_ITEMS(&archive->analysis->lasting, &archive->locations, struct otf2_location)[i];
        OTF2_DefWriter *writer = OTF2_Archive_GetDefWriter(archive->otf2, location_of(at.rank, at.thread));
        archive_check(archive, OTF2_Archive_CloseDefWriter(archive->otf2, writer));
    }
    archive_check(archive, OTF2_Archive_CloseDefFiles(archive->otf2));
}

void archive_write_definitions(struct archive *archive)
{
    write_local_files(archive);
    struct definer definer = {archive, OTF2_Archive_GetGlobalDefWriter(archive->otf2), 0};
    DEFINE(&definer, ClockProperties, 1000000000, 0, archive->length + 1,
           (uint64_t)archive->analysis->info->start_time);
    OTF2_StringRef nothing = define_string(&definer, ""), offset = define_string(&definer, "Offset");
    DEFINE(&definer, Attribute, OFFSET_ATTRIBUTE, offset,
           define_string(&definer, "In bytes from the start of the file"), OTF2_TYPE_UINT64);
    define_locations(&definer);
    for (uint32_t i = 0; i < archive->regions.words.count; i++) {
        const struct region *region = ITEM_OF(string_table_at(&archive->regions, i), const struct region);
        DEFINE(&definer, Region, i, region->name, region->name, nothing, region->role, region->paradigm,
               OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
    }
    define_comms(&definer);
    define_files(&definer);
}

#endif
