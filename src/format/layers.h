/* The layers that calls belong to, from lowest to highest. Traces store the names, so the numbers may change. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define LAYER_LIST(X) \
    X(POSIX, "posix") \
    X(STDIO, "stdio") X(MPIIO, "mpiio") X(MPI, "mpi") X(HDF5, "hdf5") X(PNETCDF, "pnetcdf") X(REGION, "region")
#define AS_LAYER(id, name) LAYER_##id,
#define AS_LAYER_NAME(id, name) name,
#define AS_LAYER_WORD(id, name) " " name
/* All names, each after a space, for messages. */
#define LAYER_WORDS LAYER_LIST(AS_LAYER_WORD)

enum layer { LAYER_LIST(AS_LAYER) LAYERS };

static inline const char *layer_name(enum layer layer)
{
    static const char *const NAMES[LAYERS] = {LAYER_LIST(AS_LAYER_NAME)};
    return NAMES[layer];
}

/* Returns LAYERS if no layer has this name. */
static inline enum layer layer_named(const char *name)
{
    enum layer layer = 0;
    while (layer < LAYERS && strcmp(name, layer_name(layer)) != 0)
        layer++;
    return layer;
}

static inline bool layer_is_libc(enum layer layer)
{
    return layer == LAYER_POSIX || layer == LAYER_STDIO;
}

static inline bool layer_is_mpi(enum layer layer)
{
    return layer == LAYER_MPIIO || layer == LAYER_MPI;
}

/* Returns whether the layer is an I/O library, which replay reproduces through the calls made inside it. */
static inline bool layer_is_library(enum layer layer)
{
    return layer == LAYER_HDF5 || layer == LAYER_PNETCDF;
}
