dnl What the compiler wrappers and the preloadable library need.
AC_CHECK_TOOL([NM], [nm])
AS_IF([test -z "$NM"], [AC_MSG_ERROR([nm is needed (Debian: binutils)])])
RONDO_SETTING([NM], [$NM])

dnl Before glibc 2.34, these parts of the C library were libraries of their own.
rondo_libs=$LIBS LIBS=
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([aio_read], [rt])
AC_SEARCH_LIBS([pthread_create], [pthread])
RONDO_SETTING([SYSTEM_LIBS], [$LIBS])
LIBS="$rondo_libs $LIBS"

dnl A shared libzstd that came in with the tracer would take the place of the one that a program loads for itself.
AC_MSG_CHECKING([whether libzstd.a can go into a shared library])
rondo_ldflags=$LDFLAGS rondo_libs=$LIBS
LDFLAGS="$LDFLAGS -shared -fPIC -Wl,-z,defs,-z,text,--exclude-libs,ALL" LIBS="-l:libzstd.a $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <zstd.h>]], [[return (int)ZSTD_compress2(ZSTD_createCCtx(), 0, 0, 0, 0);]])],
               [AC_MSG_RESULT([yes])
                RONDO_SETTING([PRELOAD_ZSTD], [-l:libzstd.a])],
               [AC_MSG_RESULT([no])
                RONDO_SETTING([PRELOAD_ZSTD], [-lzstd])])
LDFLAGS=$rondo_ldflags LIBS=$rondo_libs

AC_ARG_WITH([log-dir], [AS_HELP_STRING([--with-log-dir=DIR],
                                       [where the modulefile sends traces @<:@PREFIX/var/log/rondo@:>@])])
AS_CASE([$with_log_dir], ['' | yes | no], [with_log_dir=var/log/rondo])
RONDO_SETTING([LOG_DIR], [$with_log_dir])
