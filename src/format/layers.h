/* The layers that calls belong to, from lowest to highest. Traces store the names, so the numbers may change. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum layer { LAYER_POSIX, LAYER_STDIO, LAYER_MPIIO, LAYER_MPI, LAYER_HDF5, LAYER_PNETCDF, LAYER_REGION, LAYERS };

static inline const char *layer_name(enum layer layer)
{
    static const char *const NAMES[LAYERS] = {"posix", "stdio", "mpiio", "mpi", "hdf5", "pnetcdf", "region"};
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
