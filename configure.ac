# Finds the compiler, MPI and the libraries, and writes them to config.mk for the hand-written Makefile.
AC_PREREQ([2.69])
AC_INIT([Rondo], [0.1.0], [], [rondo])
AC_CONFIG_SRCDIR([include/rondo/trace.h])
AS_IF([test "x$srcdir" != x.],
      [AC_MSG_ERROR([run configure in the source directory; `make BUILD=DIR' puts the build elsewhere])])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_ARG_VAR([LD], [GNU ld, for partial links])
AC_CHECK_TOOL([LD], [ld])
AC_CHECK_TOOL([AR], [ar])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AS_IF([test -z "$LD" || test -z "$AR" || test -z "$OBJCOPY"],
      [AC_MSG_ERROR([ld, ar and objcopy are needed (Debian: binutils)])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR=-Werror])
AC_SUBST([WERROR])

# RONDO_REQUIRE(header, library, function, package)
AC_DEFUN([RONDO_REQUIRE], [
    AC_CHECK_HEADER([$1], [], [AC_MSG_ERROR([$1 is missing (Debian: $4)])])
    AC_CHECK_LIB([$2], [$3], [:], [AC_MSG_ERROR([lib$2 is missing (Debian: $4)])])])
RONDO_REQUIRE([zstd.h], [zstd], [ZSTD_compress2], [libzstd-dev])
RONDO_REQUIRE([jansson.h], [jansson], [json_dumpf], [libjansson-dev])
AC_CHECK_HEADER([xxhash.h], [], [AC_MSG_ERROR([xxhash.h is missing (Debian: libxxhash-dev)])])
AC_CHECK_HEADER([CUnit/Basic.h], [], [AC_MSG_WARN([`make check' needs CUnit (Debian: libcunit1-dev)])])

AC_ARG_VAR([MPICC], [MPI compiler wrapper])
AC_ARG_VAR([MPIEXEC], [MPI launcher, for the tests])
# Debian points plain mpicc at Open MPI when both are installed.
AS_IF([test -z "$MPICC"], [AC_PATH_PROGS([MPICC], [mpicc.mpich mpicc])])
AS_IF([test -z "$MPICC"], [AC_MSG_ERROR([no mpicc: install MPICH (Debian: libmpich-dev) or set MPICC])])
rondo_mpicc=`command -v "$MPICC"` || AC_MSG_ERROR([cannot find MPICC, $MPICC])
case $rondo_mpicc in
/*) MPICC=$rondo_mpicc ;;
*) MPICC=`pwd`/$rondo_mpicc ;;
esac
AS_IF([test -z "$MPIEXEC"], [
    rondo_sibling=`echo "$MPICC" | sed 's|mpicc\([[^/]]*\)$|mpiexec\1|'`
    AS_IF([test "$rondo_sibling" != "$MPICC" && test -x "$rondo_sibling"], [MPIEXEC=$rondo_sibling],
          [AC_PATH_PROGS([MPIEXEC], [mpiexec.mpich mpiexec], [mpiexec])])])

# With the wrapper's flags in hand, CC compiles everything. A wrapper that will not show them is used as it is.
AC_MSG_CHECKING([for MPI's flags])
MPI_CC=$CC
if rondo_shown=`"$MPICC" -show 2>/dev/null`; then
    for rondo_word in $rondo_shown; do
        case $rondo_word in
        -I*) MPI_CFLAGS="$MPI_CFLAGS -isystem ${rondo_word#-I}" ;;
        -D*) MPI_CFLAGS="$MPI_CFLAGS $rondo_word" ;;
        -L* | -l* | -Wl,* | -pthread | /*.so | /*.a) MPI_LIBS="$MPI_LIBS $rondo_word" ;;
        esac
    done
    AC_MSG_RESULT([$MPI_CFLAGS$MPI_LIBS])
else
    MPI_CC=$MPICC
    AC_MSG_RESULT([left to $MPICC])
fi
AC_SUBST([MPI_CC])
AC_SUBST([MPI_CFLAGS])
AC_SUBST([MPI_LIBS])

AC_MSG_CHECKING([whether a program links against MPI's profiling interface])
rondo_cc=$CC rondo_cppflags=$CPPFLAGS rondo_libs=$LIBS
CC=$MPI_CC CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return PMPI_Init(0, 0);]])], [AC_MSG_RESULT([yes])],
               [AC_MSG_RESULT([no])
                AC_MSG_ERROR([cannot link an MPI program with the flags of $MPICC; see config.log])])
CC=$rondo_cc CPPFLAGS=$rondo_cppflags LIBS=$rondo_libs

# RONDO_SETTING(name, value) adds a variable to config.mk, and RONDO_DEFINE(name) a macro to the generated config.h.
AC_DEFUN([RONDO_SETTING], [SETTINGS="$SETTINGS
$1 = $2"])
AC_DEFUN([RONDO_DEFINE], [DEFINES="$DEFINES $1"])
AC_SUBST([SETTINGS])
AC_SUBST([DEFINES])
m4_include([m4/mpi.m4])
m4_include([m4/libraries.m4])
m4_include([m4/link.m4])
m4_include([m4/analysis.m4])

AC_CONFIG_FILES([config.mk])
AC_OUTPUT
