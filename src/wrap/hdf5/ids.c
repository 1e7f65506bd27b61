/* Tracks HDF5's ids, and works out the paths of the objects that they stand for. */
#include "base/hash_table.h"
#include "wrap/hdf5/capture_hdf5.h"

struct error_handler h5_silence_errors(const struct library *h5)
{
    struct error_handler errors = {.is_v2 = true};
    h5->H5Eauto_is_v2(H5E_DEFAULT, &errors.is_v2);
    errors.is_v2 |= h5->H5Eget_auto1 == NULL || h5->H5Eset_auto1 == NULL;
    if (errors.is_v2)
        h5->H5Eget_auto2(H5E_DEFAULT, &errors.handler, &errors.data);
    else if (h5->H5Eget_auto1 != NULL)
        h5->H5Eget_auto1(&errors.handler, &errors.data);
    if (errors.handler != NULL && errors.is_v2)
        h5->H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    else if (errors.handler != NULL && h5->H5Eset_auto1 != NULL)
        h5->H5Eset_auto1(NULL, NULL);
    return errors;
}

void h5_restore_errors(const struct library *h5, struct error_handler errors)
{
    h5->H5Eclear2(H5E_DEFAULT);
    if (errors.handler != NULL && errors.is_v2)
        h5->H5Eset_auto2(H5E_DEFAULT, errors.handler, errors.data);
    else if (errors.handler != NULL)
        h5->H5Eset_auto1(errors.handler, errors.data);
}

static size_t append(char path[OBJECT_PATH_ROOM], size_t used, const char *text, size_t length)
{
    length = smaller(length, OBJECT_PATH_ROOM - 1 - used);
    memcpy(path + used, text, length);
    path[used + length] = '\0';
    return used + length;
}

/* Repeated slashes and "." mean nothing to HDF5; ".." is an ordinary name. */
static size_t append_steps(char path[OBJECT_PATH_ROOM], size_t used, const char *steps)
{
    for (size_t length; steps += strspn(steps, "/"), (length = strcspn(steps, "/")) > 0; steps += length) {
        if (length == 1 && steps[0] == '.')
            continue;
        if (used > 0 && path[used - 1] != '/')
            used = append(path, used, "/", 1);
        used = append(path, used, steps, length);
    }
    return used;
}

static void append_attribute(char path[OBJECT_PATH_ROOM], const char *attribute)
{
    append(path, append(path, strlen(path), "@", 1), attribute, strlen(attribute));
}

void h5_member_path(const struct object *location, const char *name, char path[OBJECT_PATH_ROOM])
{
    const char *start = name[0] == '/' ? "/" : location->name->path;
    const char *mark = location->kind == H5_ATTRIBUTE ? strrchr(start, '@') : NULL;
    append_steps(path, append(path, 0, start, mark != NULL ? (size_t)(mark - start) : strlen(start)), name);
}

bool h5_is_itself(const char *name)
{
    return name[0] == '.' && name[strspn(name, "./")] == '\0' && strstr(name, "..") == NULL;
}

void h5_capture_member(struct call *call, const struct object *location, const char *name, const char *attribute,
                       char path[OBJECT_PATH_ROOM])
{
    path[0] = '\0';
    capture_container(call, location);
    call->paths[call->name_count++] = path;
    if (location == NULL || name == NULL)
        return;
    h5_member_path(location, name, path);
    if (attribute != NULL)
        append_attribute(path, attribute);
}

static uint64_t spelling_of(const char *name)
{
    return hash_bytes(name, strnlen(name, OBJECT_PATH_ROOM - 1), 0);
}

/* H5I_ATTR is 6 up to HDF5 1.10, and 7 after it. In each version, no traced call takes an id of the other type. */
static int kind_of(const struct library *h5, hid_t id)
{
    int kind = h5->H5Iget_type(id);
    return kind == H5I_DATASET + 1 || kind == H5I_DATASET + 2 ? H5_ATTRIBUTE : kind;
}

/* Adds an object by asking HDF5 for its name. Pass false for `is_named` if the object was opened without a name, or
 * HDF5 would search the file for one. */
static struct object *add_as_told(const struct library *h5, hid_t id, const char *file, bool is_named)
{
    char name[OBJECT_PATH_ROOM] = "", text[OBJECT_PATH_ROOM] = "";
    int kind = kind_of(h5, id);
    if (is_named)
        h5->H5Iget_name(id, name, sizeof name);
    if (kind == H5_ATTRIBUTE && h5->H5Aget_name(id, sizeof text, text) >= 0)
        append_attribute(name, text);
    path_of_file_name(file, false, text, OBJECT_PATH_ROOM);
    struct object *object = object_add_in(h5, id, text, LAYER_HDF5, name);
    if (object != NULL) {
        object->kind = kind;
        object->file.spelling = spelling_of(file);
    }
    return object;
}

static __attribute__((noinline)) struct object *adopt(const struct library *h5, hid_t id)
{
    int error = errno;
    char file[OBJECT_PATH_ROOM] = "";
    struct error_handler errors = h5_silence_errors(h5);
    struct object *object =
        h5->H5Iis_valid(id) > 0 && h5->H5Fget_name(id, file, sizeof file) > 0 ? add_as_told(h5, id, file, true) : NULL;
    h5_restore_errors(h5, errors);
    h5_describe(object, NULL, false, &(struct creation){0});
    /* Iteration passes such ids to a callback, and then closes them without a traced call. */
    if (object != NULL)
        object->is_transient = object->kind == H5I_GROUP || object->kind == H5I_DATATYPE;
    errno = error;
    return object;
}

struct object *h5_find(const struct library *h5, hid_t id)
{
    struct object *object = object_find(h5, id);
    return LIKELY(object != NULL) || id <= 0 ? object : adopt(h5, id);
}

struct object *h5_capture_known(struct call *call, const struct library *h5, hid_t id)
{
    struct object *object = object_find(h5, id);
    if (object != NULL)
        capture_object(call, object);
    else
        call->wanted = false;
    return object;
}

static struct object *add_member(struct call *call, const struct library *h5, hid_t id, const struct object *location,
                                 const char *path, int kind)
{
    struct object *object = object_add(h5, id, &location->file, path != NULL ? path : "");
    if (object != NULL)
        object->kind = kind;
    capture_opened_object(call, object);
    return object;
}

struct object *h5_track_opened(struct call *call, const struct library *h5, hid_t id, const struct object *location,
                               const char *path, bool is_async)
{
    if (!call->ok)
        return NULL;
    char file[OBJECT_PATH_ROOM];
    file[0] = '\0';
    struct error_handler errors = h5_silence_errors(h5);
    /* An external link or a mount leads into another file. */
    bool is_elsewhere = h5_may_ask(h5, id, is_async) && h5->H5Fget_name(id, file, sizeof file) > 0 &&
                        (location == NULL || spelling_of(file) != location->file.spelling);
    struct object *object = is_elsewhere       ? add_as_told(h5, id, file, path != NULL && path[0] == '/')
                            : location != NULL ? add_member(call, h5, id, location, path, kind_of(h5, id))
                                               : NULL;
    h5_restore_errors(h5, errors);
    return object;
}

struct object *h5_track_attribute(struct call *call, const struct library *h5, hid_t id, const struct object *location,
                                  const char *path)
{
    return call->ok && location != NULL ? add_member(call, h5, id, location, path, H5_ATTRIBUTE) : NULL;
}

void h5_name_indexed(struct object *object)
{
    if (object == NULL)
        return;
    const struct library *h5 = object->library;
    char path[OBJECT_PATH_ROOM], attribute[OBJECT_PATH_ROOM] = "";
    append(path, 0, object->name->path, strlen(object->name->path));
    struct error_handler errors = h5_silence_errors(h5);
    if (object->kind == H5_ATTRIBUTE && h5->H5Aget_name(object->id, sizeof attribute, attribute) >= 0)
        append_attribute(path, attribute);
    else if (path[0] == '/')
        h5->H5Iget_name(object->id, path, sizeof path);
    else
        path[0] = '\0';
    h5_restore_errors(h5, errors);
    object_rename(object, path);
}

struct object *h5_track_file(struct call *call, const struct library *h5, hid_t id, const char *name, const char *path)
{
    struct object *object = call->ok ? object_add_in(h5, id, path, LAYER_HDF5, "/") : NULL;
    if (object == NULL)
        return NULL;
    object->kind = H5I_FILE;
    object->file.spelling = spelling_of(name);
    capture_opened_object(call, object);
    return object;
}

void h5_release_closed(const struct call *call, const struct library *h5, struct object *object)
{
    if (object != NULL && (object->is_transient || (call->ok && h5->H5Iis_valid(object->id) <= 0)))
        object_forget(object);
}
