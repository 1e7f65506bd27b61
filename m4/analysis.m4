dnl The libraries that some analyses need. Without one, `rondo' does the rest and says what it lacks.
dnl RONDO_OPTIONAL(name, macro, header, libraries, function, what it is for, package)
AC_DEFUN([RONDO_OPTIONAL], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do without $6])])
    rondo_libs=$LIBS rondo_found=no
    AS_IF([test "x$with_$1" != xno], [AC_CHECK_HEADER([$3], [AC_SEARCH_LIBS([$5], [$4], [rondo_found=yes])])])
    AS_IF([test $rondo_found = yes], [RONDO_DEFINE([HAVE_$2])
                                      RONDO_SETTING([$2_LIBS], [${LIBS%"$rondo_libs"}])],
          [test "x$with_$1" = xyes], [AC_MSG_ERROR([$1 is missing (Debian: $7)])],
          [test "x$with_$1" != xno], [AC_MSG_WARN([$1 is missing (Debian: $7), so there will be no $6])])
    LIBS=$rondo_libs])
RONDO_OPTIONAL([libdw], [LIBDW], [elfutils/libdwfl.h], [dw], [dwfl_begin], [source lines], [libdw-dev])
RONDO_OPTIONAL([otf2], [OTF2], [otf2/otf2.h], [otf2 open-trace-format2], [OTF2_EvtWriter_IoOperationBegin],
               [OTF2 export], [libotf2-trace-dev])
RONDO_OPTIONAL([zlib], [ZLIB], [zlib.h], [z], [deflate], [export of Darshan logs], [zlib1g-dev])
dnl Its own header is for C++ only. libsupc++ is static, so the commands then load no C++ runtime.
RONDO_OPTIONAL([demangler], [DEMANGLER], [stdlib.h], [supc++ stdc++ c++abi], [__cxa_demangle],
               [demangling of C++ names], [g++])
