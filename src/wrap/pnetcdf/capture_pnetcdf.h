/* Helpers that the stubs of PnetCDF use to store their parameters. Their queries read only the header in memory. */
#pragma once

#include "wrap/core/library_objects.h"

/* These ask PnetCDF about an id that no traced call returned. They return NULL if it is not valid. */
struct object *nc_find_file(const struct library *nc, int ncid);
struct object *nc_find_variable(const struct object *file, int varid);

void nc_track_file(struct call *call, const struct library *nc, const int *ncid, const char *path);
/* For a call that defines or looks up a variable by its name. */
struct object *nc_track_variable(struct call *call, const struct object *file, const int *varid);

/* Bytes that PnetCDF moved for this process since the file was opened, its header included. */
struct nc_totals {
    int64_t read, written;
};

/* Forgets the file at once, since another thread may get its id before this call returns. */
struct nc_totals nc_capture_closing(struct call *call, const struct library *nc, int ncid);

static inline int nc_rank(const struct object *variable)
{
    return variable != NULL ? variable->extent.rank : -1;
}

/* These return how many elements a successful call moved. Without counts, a block is one element. */
int64_t nc_block_size(const struct object *variable, const int64_t *count);
int64_t nc_blocks_size(const struct object *variable, int blocks, int64_t *const *counts);
int64_t nc_whole_size(const struct object *variable);
int64_t nc_type_size(const struct object *variable, const void *filetype);

void nc_put_dims(struct call *call, const struct object *variable);
void nc_put_description(struct call *call, const struct object *variable);
/* Puts the blocks' lists one after the other. A missing list stands for ones. */
void nc_put_lists(struct call *call, const struct object *variable, int blocks, int64_t *const *lists);
/* The same for a call with one block in each of several variables. */
void nc_put_variable_lists(struct call *call, const struct object *file, int count, const int *varids,
                           int64_t *const *lists);
/* Puts the bytes moved in each variable. With `is_whole`, each variable is moved in full. */
void nc_put_variable_sizes(struct call *call, const struct object *file, int count, const int *varids,
                           int64_t *const *counts, bool is_whole);

enum { FEW_REQUESTS = 256 };

/* A copy of the request ids of a wait, which overwrites those that it completes. */
struct nc_requests {
    int *ids; /* NULL if there are none */
    int few[FEW_REQUESTS];
    struct blob many;
};

void nc_save_requests(struct nc_requests *saved, const int *ids, int count);
void nc_put_requests(struct call *call, const int *ids, int count);
void nc_drop_requests(struct nc_requests *saved);
