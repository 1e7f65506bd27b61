/* Names the objects that HDF5 creates without a name. Such an object is "(anonymous N)" until it is linked. The calls
 * that create and link it both record N, so a reader can give the earlier calls the final name. */
#include "wrap/hdf5/capture_hdf5.h"

static void write_placeholder(struct anonymous *anonymous)
{
    static const char START[] = "(anonymous ";
    char *end = mempcpy(anonymous->name, START, strlen(START));
    for (int64_t left = anonymous->number; left > 0; left /= 10)
        end++;
    memcpy(end, ")", sizeof ")");
    for (int64_t left = anonymous->number; left > 0; left /= 10)
        *--end = (char)('0' + left % 10);
}

void h5_capture_anonymous(struct call *call, const struct object *location, struct anonymous *anonymous)
{
    static _Atomic int64_t created;
    anonymous->number = ++created;
    write_placeholder(anonymous);
    capture_container(call, location);
    call->paths[call->name_count++] = anonymous->name;
}

void h5_track_anonymous(struct object *opened, const struct anonymous *anonymous)
{
    if (opened != NULL)
        opened->anonymous = anonymous->number;
}

/* Nested calls use the same buffer, so its contents last only until the real call starts. */
static char *scratch_path(const struct call *call)
{
    _Static_assert(sizeof call->thread->paths[0] >= OBJECT_PATH_ROOM, "the buffer holds an object's path");
    return call->thread->paths[0];
}

struct link h5_capture_link(struct call *call, const struct library *h5, hid_t source_id, const char *source_name,
                            hid_t location_id, const char *name)
{
    struct object *source = object_find(h5, source_id != H5L_SAME_LOC ? source_id : location_id);
    struct link link = {.location = h5_find(h5, location_id != H5L_SAME_LOC ? location_id : source_id)};
    if (source != NULL && source->anonymous != 0 && source_name != NULL && h5_is_itself(source_name)) {
        link.unnamed = source;
        link.anonymous = source->anonymous;
    }
    int error = errno;
    h5_capture_member(call, link.location, name, NULL, scratch_path(call));
    if (call_is_recorded(call))
        call_add_paths(call);
    errno = error;
    return link;
}

void h5_track_link(const struct call *call, const struct link *link, const char *name)
{
    if (!call->ok || link->unnamed == NULL || link->location == NULL)
        return;
    h5_member_path(link->location, name, scratch_path(call));
    object_rename(link->unnamed, scratch_path(call));
    link->unnamed->anonymous = 0;
}
