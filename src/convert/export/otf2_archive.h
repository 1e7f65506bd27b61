/* An OTF2 archive that is being written. The events are written first. The strings, regions, files and communicators
 * that they refer to are collected along the way, and written as definitions at the end. */
#pragma once

#include "base/command/string_table.h"
#include "model/events/communicators.h"

#include <otf2/otf2.h>

enum { OFFSET_ATTRIBUTE, WORLD_COMM = 0 };

struct otf2_location {
    int64_t rank;
    int thread;
    uint64_t events;
    OTF2_StringRef host;
};

struct otf2_handle {
    OTF2_IoFileRef file;
    enum layer layer;
};

struct archive {
    struct analysis *analysis;
    const char *path;
    OTF2_Archive *otf2;
    OTF2_AttributeList *attributes;
    char cause[256]; /* of the library's first error */
    uint64_t length;
    struct string_table strings, regions, files, comms;
    struct vector locations, handles;
};

struct archive *archive_new(struct analysis *analysis, const char *path);
/* Fails the analysis unless the library's call succeeded. */
void archive_check(struct archive *archive, OTF2_ErrorCode code);
OTF2_StringRef archive_string(struct archive *archive, const char *text);
/* `facts` is NULL for a region that the application marked, rather than a function. */
OTF2_RegionRef archive_region(struct archive *archive, const char *name, const struct facts *facts);
OTF2_IoHandleRef archive_handle(struct archive *archive, const char *file, enum layer layer);
/* Returns the communicator's number in the archive, which is the same on all its members. */
OTF2_CommRef archive_comm(struct archive *archive, const struct comm *comm, uint64_t identity);
/* Returns the OTF2_CollectiveOp of a blocking collective function, or -1 for any other function. */
int collective_operation(const struct facts *facts);

void archive_write_events(struct archive *archive, int64_t rank);
void archive_write_definitions(struct archive *archive);

static inline OTF2_LocationRef location_of(int64_t rank, int thread)
{
    return (uint64_t)thread << 32 | (uint64_t)rank;
}
