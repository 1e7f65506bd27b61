/* The types, constants and functions of HDF5 (1.10 and later) and PnetCDF that the tracer uses. They are declared here
 * so that one build serves every version and needs neither library. The tests compare them with the real headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int64_t hid_t;
typedef int64_t hsize_t; /* unsigned in HDF5 */
typedef struct {
    uint8_t bytes[16];
} H5O_token_t;
typedef int h5_property_visitor(hid_t list, const char *name, void *data);

/* clang-format off */
enum {
    H5I_INVALID_HID = -1, H5P_DEFAULT = 0, H5E_DEFAULT = 0, H5L_SAME_LOC = 0,
    H5S_ALL = 0, H5S_BLOCK = 1, H5S_PLIST = 2, H5S_MAX_RANK = 32, H5S_UNLIMITED = -1,
    H5F_ACC_RDWR = 1, H5F_ACC_TRUNC = 2, H5F_ACC_EXCL = 4, H5F_ACC_CREAT = 0x10, H5F_ACC_SWMR_WRITE = 0x20,
    H5F_ACC_SWMR_READ = 0x40,
    H5F_SCOPE_LOCAL = 0, H5F_SCOPE_GLOBAL,
    H5FD_FEAT_HAS_MPI = 0x100,
    H5I_FILE = 1, H5I_GROUP, H5I_DATATYPE, H5I_DATASPACE, H5I_DATASET,
    H5T_INTEGER = 0, H5T_FLOAT, H5T_TIME, H5T_STRING, H5T_BITFIELD, H5T_OPAQUE, H5T_COMPOUND, H5T_REFERENCE, H5T_ENUM,
    H5T_VLEN, H5T_ARRAY, H5T_COMPLEX,
    H5D_COMPACT = 0, H5D_CONTIGUOUS, H5D_CHUNKED, H5D_VIRTUAL,
    H5Z_FILTER_DEFLATE = 1, H5Z_FILTER_SHUFFLE, H5Z_FILTER_FLETCHER32, H5Z_FILTER_SZIP, H5Z_FILTER_NBIT,
    H5Z_FILTER_SCALEOFFSET, H5Z_MAX_NFILTERS = 32,
    H5S_SEL_NONE = 0, H5S_SEL_POINTS, H5S_SEL_HYPERSLABS, H5S_SEL_ALL,
    H5FD_MPIO_INDEPENDENT = 0, H5FD_MPIO_COLLECTIVE,
    H5D_MPIO_NO_COLLECTIVE = 0, H5D_MPIO_CHUNK_INDEPENDENT, H5D_MPIO_CHUNK_COLLECTIVE, H5D_MPIO_CHUNK_MIXED,
    H5D_MPIO_CONTIGUOUS_COLLECTIVE,
    H5D_MPIO_SET_INDEPENDENT = 1, H5D_MPIO_DATATYPE_CONVERSION = 2, H5D_MPIO_DATA_TRANSFORMS = 4,
    H5D_MPIO_MPI_OPT_TYPES_ENV_VAR_DISABLED = 8, H5D_MPIO_NOT_SIMPLE_OR_SCALAR_DATASPACES = 0x10,
    H5D_MPIO_NOT_CONTIGUOUS_OR_CHUNKED_DATASET = 0x20, H5D_MPIO_PARALLEL_FILTERED_WRITES_DISABLED = 0x40,
    H5D_MPIO_ERROR_WHILE_CHECKING_COLLECTIVE_POSSIBLE = 0x80, H5D_MPIO_NO_SELECTION_IO = 0x100,
};

enum {
    NC_NOERR = 0, NC_ERANGE = -60, NC_MAX_NAME = 256, NC_GLOBAL = -1, NC_FILL = 0, NC_NOFILL = 0x100,
    NC_WRITE = 1, NC_NOCLOBBER = 4, NC_DISKLESS = 8, NC_MMAP = 0x10, NC_64BIT_DATA = 0x20, NC_CLASSIC_MODEL = 0x100,
    NC_64BIT_OFFSET = 0x200, NC_LOCK = 0x400, NC_SHARE = 0x800, NC_NETCDF4 = 0x1000, NC_MPIIO = 0x2000,
    NC_BYTE = 1, NC_CHAR, NC_SHORT, NC_INT, NC_FLOAT, NC_DOUBLE, NC_UBYTE, NC_USHORT, NC_UINT, NC_INT64, NC_UINT64,
    NC_REQ_NULL = -1, NC_REQ_ALL = -1, NC_GET_REQ_ALL = -2, NC_PUT_REQ_ALL = -3,
};

/* The query functions that the tracer calls, as X(result, name, parameters...). None of them is traced. A library that
 * lacks a required one is not traced: HDF5 1.8, whose ids are narrower, has no H5Sis_regular_hyperslab. */
#define HDF5_QUERIES(X) \
    X(int, H5Eauto_is_v2, hid_t, unsigned *) \
    X(int, H5Eget_auto2, hid_t, void **, void **) \
    X(int, H5Eset_auto2, hid_t, void *, void *) \
    X(int, H5Eclear2, hid_t) \
    X(int, H5Iis_valid, hid_t) \
    X(int, H5Iget_type, hid_t) \
    X(long, H5Iget_name, hid_t, char *, size_t) \
    X(long, H5Fget_name, hid_t, char *, size_t) \
    X(long, H5Aget_name, hid_t, size_t, char *) \
    X(hid_t, H5Aget_space, hid_t) \
    X(hid_t, H5Aget_type, hid_t) \
    X(hid_t, H5Dget_space, hid_t) \
    X(hid_t, H5Dget_type, hid_t) \
    X(hid_t, H5Dget_create_plist, hid_t) \
    X(size_t, H5Tget_size, hid_t) \
    X(int, H5Tget_class, hid_t) \
    X(int, H5Tdetect_class, hid_t, int) \
    X(int, H5Tis_variable_str, hid_t) \
    X(int, H5Tclose, hid_t) \
    X(int, H5Sget_simple_extent_dims, hid_t, hsize_t *, hsize_t *) \
    X(int64_t, H5Sget_simple_extent_npoints, hid_t) \
    X(int, H5Sget_select_type, hid_t) \
    X(int64_t, H5Sget_select_npoints, hid_t) \
    X(int64_t, H5Sget_select_hyper_nblocks, hid_t) \
    X(int, H5Sget_select_bounds, hid_t, hsize_t *, hsize_t *) \
    X(int, H5Sis_regular_hyperslab, hid_t) \
    X(int, H5Sget_regular_hyperslab, hid_t, hsize_t *, hsize_t *, hsize_t *, hsize_t *) \
    X(int, H5Sclose, hid_t) \
    X(int, H5Pget_layout, hid_t) \
    X(int, H5Pget_chunk, hid_t, int, hsize_t *) \
    X(int, H5Pget_nfilters, hid_t) \
    X(int, H5Pget_filter2, hid_t, unsigned, unsigned *, size_t *, unsigned *, size_t, char *, unsigned *) \
    X(hid_t, H5Pget_virtual_vspace, hid_t, size_t) \
    X(hid_t, H5Pget_driver, hid_t) \
    X(int, H5Pget_alignment, hid_t, hsize_t *, hsize_t *) \
    X(int, H5Pclose, hid_t)
#define HDF5_OPTIONAL_QUERIES(X) \
    X(int, H5Eget_auto1, void **, void **) \
    X(int, H5Eset_auto1, void *, void *) \
    X(int, H5Dget_chunk_storage_size, hid_t, const hsize_t *, hsize_t *) \
    X(int, H5FDdriver_query, hid_t, unsigned long *) \
    X(long, H5VLget_connector_name, hid_t, char *, size_t) \
    X(int, H5Pget_all_coll_metadata_ops, hid_t, unsigned *) \
    X(int, H5Pget_coll_metadata_write, hid_t, unsigned *) \
    X(int, H5Pget, hid_t, const char *, void *) \
    X(int, H5Pget_size, hid_t, const char *, size_t *) \
    X(int, H5Piterate, hid_t, int *, h5_property_visitor *, void *) \
    X(hid_t, H5I_register, int, const void *, _Bool) \
    X(void *, H5I_remove, hid_t) \
    X(int, H5Pget_dxpl_mpio, hid_t, int *) \
    X(int, H5Pget_mpio_actual_io_mode, hid_t, int *) \
    X(int, H5Pget_mpio_no_collective_cause, hid_t, uint32_t *, uint32_t *)
#define PNETCDF_QUERIES(X) \
    X(int, ncmpi_inq_path, int, int *, char *) \
    X(int, ncmpi_inq_var, int, int, char *, int *, int *, int *, int *) \
    X(int, ncmpi_inq_dimlen, int, int, int64_t *) \
    X(int, ncmpi_inq_unlimdim, int, int *) \
    X(int, ncmpi_inq_put_size, int, int64_t *) \
    X(int, ncmpi_inq_get_size, int, int64_t *)
/* These come from the MPI that PnetCDF uses. An MPI handle is passed on as the machine word in which it arrived. */
#define PNETCDF_OPTIONAL_QUERIES(X) \
    X(int, PMPI_Type_size_x, const void *, int64_t *) \
    X(void, ompi_mpi_datatype_null, void) /* data, of which only the address matters */
/* clang-format on */
