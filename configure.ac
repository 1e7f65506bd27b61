# Finds the compiler, the MPIs and the libraries, and writes them to config.mk for the hand-written Makefile.
AC_PREREQ([2.69])
AC_INIT([Rondo], [0.1.0], [], [rondo])
AC_CONFIG_SRCDIR([include/rondo/trace.h])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_ARG_VAR([CC_FOR_BUILD], [when cross-compiling, the C compiler for this machine @<:@cc@:>@])
AS_IF([test "$cross_compiling" = yes], [: "${CC_FOR_BUILD:=cc}"], [: "${CC_FOR_BUILD:=$CC $CPPFLAGS}"])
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
AS_IF([test ! "$srcdir" -ef .], [AC_CONFIG_FILES([Makefile:mk/out_of_tree.mk.in])])
AC_OUTPUT
