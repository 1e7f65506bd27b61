dnl The tracer finds HDF5 and PnetCDF when a program runs, so it needs neither to be built.
AC_ARG_WITH([hdf5], [AS_HELP_STRING([--without-hdf5], [do not trace HDF5 calls])])
AC_ARG_WITH([pnetcdf], [AS_HELP_STRING([--without-pnetcdf], [do not trace PnetCDF calls])])
AS_IF([test "x$with_hdf5" = xno], [RONDO_DEFINE([RONDO_WITHOUT_HDF5])])
AS_IF([test "x$with_pnetcdf" = xno], [RONDO_DEFINE([RONDO_WITHOUT_PNETCDF])])
