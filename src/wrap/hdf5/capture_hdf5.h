/* Helpers that the stubs of HDF5 use to store their parameters. src/gen/kinds/libraries.def says which uses which.
 *
 * Every HDF5 function clears the error stack, so the tracer makes no query after a call that failed. It may query
 * before a call, since that call clears the stack too. It never makes a query that could read a file or communicate. */
#pragma once

#include "wrap/core/library_objects.h"

/* HDF5's own number for this kind differs between versions. */
enum { H5_ATTRIBUTE = -2 };

/* The program's error handler, which is switched off while the tracer makes its queries. */
struct error_handler {
    unsigned is_v2;
    void *handler, *data;
};

struct error_handler h5_silence_errors(const struct library *h5);
/* Restores the handler, and drops the errors that the queries left. */
void h5_restore_errors(const struct library *h5, struct error_handler errors);

/* Ids and names */

/* Returns the object with this id, asking HDF5 if no traced call opened it. Returns NULL if it is not in a file. */
struct object *h5_find(const struct library *h5, hid_t id);
/* For a call that takes any type of id. The call is recorded only if the id is in the tracer's table. */
struct object *h5_capture_known(struct call *call, const struct library *h5, hid_t id);
/* Fills in the path of the object that `name` leads to from a location. */
void h5_member_path(const struct object *location, const char *name, char path[OBJECT_PATH_ROOM]);
/* Returns whether a name, such as ".", leads back to its location. */
bool h5_is_itself(const char *name);
/* Adds to the call the path that `name` leads to, or that of its attribute. Either string may be NULL. */
void h5_capture_member(struct call *call, const struct object *location, const char *name, const char *attribute,
                       char path[OBJECT_PATH_ROOM]);
/* Adds the object that the call opened to the table. `path` is NULL if the call gave no name. */
struct object *h5_track_opened(struct call *call, const struct library *h5, hid_t id, const struct object *location,
                               const char *path, bool is_async);
/* An object that was opened by index starts with the path of its group or owner. This gives it its own. */
void h5_name_indexed(struct object *object);
struct object *h5_track_attribute(struct call *call, const struct library *h5, hid_t id, const struct object *location,
                                  const char *path);
struct object *h5_track_file(struct call *call, const struct library *h5, hid_t id, const char *name, const char *path);
/* Forgets an object that the call closed, unless its id has further references. */
void h5_release_closed(const struct call *call, const struct library *h5, struct object *object);

static inline void h5_release(struct object *object)
{
    if (object != NULL && UNLIKELY(object->is_transient))
        object_forget(object);
}

static inline void h5_put_opened(struct call *call, const struct object *opened)
{
    put(call, call->ok ? object_code(opened) : CODE_NULL);
    put(call, call->ok ? 0 : -1);
}

/* Anonymous objects and links */

struct anonymous {
    int64_t number; /* from 1, within the process */
    char name[32];
};

struct link {
    struct object *location, *unnamed; /* `unnamed` is the anonymous object that gets a name, or NULL */
    int64_t anonymous;                 /* its number, or 0 */
};

void h5_capture_anonymous(struct call *call, const struct object *location, struct anonymous *anonymous);
void h5_track_anonymous(struct object *opened, const struct anonymous *anonymous);
/* For a call that makes a hard link, at `name` from a location, to the object at `source_name` from a source. */
struct link h5_capture_link(struct call *call, const struct library *h5, hid_t source_id, const char *source_name,
                            hid_t location_id, const char *name);
void h5_track_link(const struct call *call, const struct link *link, const char *name);

/* Properties */

struct file_access {
    bool uses_mpi;
    unsigned reads_together, writes_together; /* whether metadata I/O is collective */
    hsize_t threshold, alignment;
};

/* Facts of a dataset or attribute that only the call which opens it records. */
struct creation {
    int64_t maxdims[MOST_DIMENSIONS];
    int filter_count;
    int filters[H5Z_MAX_NFILTERS];
};

/* The ids that were passed to a call that creates an object. For other calls, the object is queried for its own. */
struct creation_ids {
    hid_t type, space, properties;
};

#define CREATION_IDS(type, space, properties) (&(struct creation_ids){type, space, properties})

struct file_access h5_file_access(const struct library *h5, hid_t fapl);
void h5_put_file_access(struct call *call, const struct file_access *access);
/* Returns false for an asynchronous connector, which would finish the object's pending operations before it answers. */
bool h5_may_ask(const struct library *h5, hid_t id, bool is_async);
/* Fills in the type, shape and layout of a dataset or attribute. It ignores other objects and NULL. */
void h5_describe(struct object *object, const struct creation_ids *given, bool is_async, struct creation *creation);
void h5_read_extent(const struct library *h5, hid_t space, struct extent *extent, int64_t *maxdims);
void h5_put_type_and_extent(struct call *call, const struct object *object);
void h5_put_storage(struct call *call, const struct object *object, const struct creation *creation);

static inline int h5_rank(const struct object *object)
{
    return object != NULL ? object->extent.rank : -1;
}

/* Transfers */

/* The ids that describe one dataset's part in a transfer. */
struct transfer {
    hid_t memory_type, memory_space, file_space, properties;
};

void h5_put_transfer(struct call *call, const struct library *h5, struct object *dataset, struct transfer transfer,
                     bool is_async);
void h5_put_transfers(struct call *call, const struct library *h5, size_t count, const hid_t *datasets,
                      const hid_t *memory_types, const hid_t *memory_spaces, const hid_t *file_spaces, hid_t dxpl,
                      bool is_async);
void h5_put_transfer_mode(struct call *call, const struct library *h5, hid_t dxpl);
/* Returns the stored size of a chunk. Call this just after the chunk was read. */
int64_t h5_chunk_size(const struct object *dataset, const hsize_t *start);
void h5_track_extent(const struct call *call, struct object *dataset, const hsize_t *dims);

static inline void h5_put_whole(struct call *call, const struct object *attribute)
{
    bool is_known = call->ok && attribute != NULL;
    put_elements(call, is_known ? attribute->extent.elements : 0, is_known ? attribute->type_size : 0);
}
