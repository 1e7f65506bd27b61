/* A table of the files, groups, datasets, attributes and variables that a program has open in HDF5 or PnetCDF. It
 * caches their names and shapes, so that the tracer need not ask the library on every call. */
#pragma once

#include "wrap/core/absolute_paths.h"
#include "wrap/core/capture.h"
#include "wrap/interpose/libraries/entry_point.h"

LIBRARY_NAMED_KINDS(DEFINE_NAMED_ENCODER)
LIBRARY_FLAG_KINDS(DEFINE_FLAG_ENCODER)

enum { OBJECT_PATH_ROOM = 4096, MOST_DIMENSIONS = H5S_MAX_RANK };

/* The file that an object is in. All objects of one file share the path. */
struct container {
    struct open_file *path;
    uint32_t slot;     /* of the object that opened the file */
    bool is_excluded;  /* by the settings */
    uint64_t spelling; /* a hash of the name by which HDF5 knows it */
};

/* The shape of a dataset, attribute or variable. */
struct extent {
    int rank; /* -1 if unknown */
    int64_t elements;
    int64_t dims[MOST_DIMENSIONS];
};

struct object {
    const struct library *library; /* NULL while this entry is free */
    int64_t id;
    uint32_t slot;
    struct container file;
    struct open_file *name; /* within the file; empty if unknown */
    int kind;               /* an H5I_ constant, or H5_ATTRIBUTE */
    bool is_transient;      /* it is forgotten after the call */
    int64_t anonymous;      /* its number while it has no link, or 0 */
    int64_t type, type_size;
    struct extent extent;
    int layout, chunk_rank;
    int64_t chunk[MOST_DIMENSIONS];
    int record_dimension; /* PnetCDF's id of the unlimited dimension, or -1 */
    struct object *next_made, *next_free;
};

struct object *object_find(const struct library *library, int64_t id);
/* These add an object, in place of any with the same id. They return NULL if memory ran out. */
struct object *object_add(const struct library *library, int64_t id, const struct container *file, const char *name);
struct object *object_add_in(const struct library *library, int64_t id, const char *file, enum layer layer,
                             const char *name);
void object_rename(struct object *object, const char *name);
void object_forget(struct object *object);
/* Forgets the objects of one file, or all the library's objects if `file` is NULL. */
void objects_forget(const struct library *library, const struct open_file *file);

/* Each of these adds a name to the call. An object may be NULL, and a string must last as long as the call. */
void capture_container(struct call *call, const struct object *object);
void capture_object_name(struct call *call, const struct object *object);
void capture_container_path(struct call *call, const char *path);
/* Caches the names that the call stored as the names of the object that it opened. */
void capture_opened_object(struct call *call, const struct object *object);

static inline void capture_object(struct call *call, const struct object *object)
{
    capture_container(call, object);
    capture_object_name(call, object);
}

static inline int64_t object_code(const struct object *object)
{
    return object != NULL ? (int64_t)object->slot : CODE_UNKNOWN;
}

static inline void put_names(struct call *call)
{
    for (uint32_t i = 0; i < call->name_count; i++)
        put(call, call->names[i].row);
}

/* A negative count means that there is no such array. */
void put_numbers(struct call *call, const int64_t *numbers, int64_t count);

/* Puts the number and size of the elements that a call moved. */
static inline void put_elements(struct call *call, int64_t elements, int64_t size)
{
    call->bytes = wrapping_mul(elements, (uint64_t)size);
    put(call, elements);
    put(call, size);
}

/* Returns whether a call is to be recorded: its layer is on, and its library has all the required query functions. */
bool library_is_traced(const struct library_target *target, enum layer layer);
