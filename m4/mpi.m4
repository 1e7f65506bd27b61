dnl Finds the MPIs. Each gets a name in MPIS, and variables in config.mk that start with that name.
AC_ARG_VAR([MPICC], [MPI compiler wrappers, separated by spaces, the default first @<:@all that are found@:>@])
AC_ARG_VAR([MPICXX], [the default MPI's wrapper for C++])
AC_ARG_VAR([MPIFORT], [the default MPI's wrapper for Fortran])
AC_ARG_VAR([MPIEXEC], [the default MPI's launcher, for the tests])

dnl Prints the wrappers in PATH, and where RHEL and SLES keep theirs. Debian's plain mpicc stands for any of its MPIs.
rondo_search_wrappers() {
    for rondo_directory in `echo "$PATH" | tr : ' '` /usr/lib64/mpich*/bin /usr/lib64/mvapich*/bin \
        /usr/lib64/openmpi*/bin /usr/lib64/mpi/gcc/*/bin; do
        for rondo_file in "$rondo_directory"/mpicc.mpich "$rondo_directory"/mpicc.openmpi "$rondo_directory"/mpicc; do
            test ! -x "$rondo_file" || grep -qs libexec/rondo/ "$rondo_file" || echo "$rondo_file"
        done
    done
}

dnl With the wrapper's flags in hand, CC compiles everything. A wrapper that will not show them is used as it is.
dnl Several MPIs cannot all be in LD_LIBRARY_PATH, so programs remember where theirs is. That variable still wins.
rondo_read_flags() {
    mpi_cc=$CC mpi_cflags= mpi_libs=
    rondo_shown=`"$mpi_wrapper" -show 2>/dev/null` || { mpi_cc=$mpi_wrapper rondo_shown=; }
    for rondo_word in $rondo_shown; do
        case $rondo_word in
        -I*) mpi_cflags="$mpi_cflags -isystem ${rondo_word#-I}" ;;
        -D*) mpi_cflags="$mpi_cflags $rondo_word" ;;
        -L/usr/lib64 | -L/usr/lib | -L/usr/lib/*-linux-gnu) mpi_libs="$mpi_libs $rondo_word" ;;
        -L*) mpi_libs="$mpi_libs $rondo_word -Wl,--enable-new-dtags,-rpath,${rondo_word#-L}" ;;
        -l* | -Wl,* | -pthread | /*.so | /*.a) mpi_libs="$mpi_libs $rondo_word" ;;
        esac
    done
}

dnl The functions that mpi.h declares, less those that one link of them all complains about.
rondo_list_functions() {
    echo '@%:@include <mpi.h>' >conftest.c
    $CC $CPPFLAGS -E conftest.c | sed 's/"[[^"]]*"//g' | tr '\n' ' ' | grep -o 'PMPI_[[A-Za-z0-9_]]* *@{:@' |
        tr -cd 'A-Za-z0-9_\n' | sort -u >conftest.declared
    {
        sed 's/.*/void &(void);/' conftest.declared
        echo 'void (*volatile functions@<:@@:>@)(void) = {'
        sed 's/$/,/' conftest.declared
        echo '}; int main(int count, char **words) { return !words || !functions@<:@count@:>@; }'
    } >conftest.c
    $CC $CFLAGS -w $LDFLAGS -o conftest conftest.c $LIBS 2>&1 | grep -o 'PMPI_[[A-Za-z0-9_]]*' |
        sort -u >conftest.absent
    mpi_functions=`comm -23 conftest.declared conftest.absent | sed 's/^P//' | tr '\n' ' '`
    rm -f conftest conftest.c conftest.declared conftest.absent
}

dnl Sets mpi_problem if Rondo cannot be built for this MPI.
rondo_probe() {
    mpi_problem= mpi_defines=
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return PMPI_Init(0, 0);]])], [],
                   [mpi_problem="cannot link an MPI program with the flags of $mpi_wrapper; see config.log"; return])
    set -- `"$srcdir/src/cli/identify-mpi.sh" $CC $CPPFLAGS`
    mpi_family=$[1] mpi_version=$[2] mpi_name=$[3]
    dnl Open MPI hides the functions that MPI 3 removed, but its Fortran bindings still offer them.
    AS_IF([test "$mpi_family" = openmpi], [mpi_cflags="$mpi_cflags -DOMPI_OMIT_MPI1_COMPAT_DECLS=0"
                                           CPPFLAGS="$CPPFLAGS -DOMPI_OMIT_MPI1_COMPAT_DECLS=0"])
    rondo_list_functions
    AS_CASE([" $mpi_functions"], [*" MPI_File_open "*], [], [mpi_problem="the MPI of $mpi_wrapper has no MPI-IO"])

    dnl A stub must repeat its prototype exactly, and this one changed in MPI 4.1.
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <mpi.h>
int MPI_Pready_list(int, const int *, MPI_Request);]])], [mpi_defines="$mpi_defines HAVE_CONST_PARTITIONS"])

    dnl See src/format/mpi_hidden_symbols.h.
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[extern char ompi_mpi_lb, ompi_mpi_ub;]], [[return ompi_mpi_lb + ompi_mpi_ub;]])],
                   [mpi_defines="$mpi_defines HAVE_OMPI_BOUNDS"])
}

dnl rondo_sibling NAME GIVEN: prints the program beside the wrapper, so that both belong to one MPI.
rondo_sibling() {
    rondo_file=`echo "$mpi_wrapper" | sed "s|mpicc\([[^/]]*\)\$|$[1]\1|; s/mpiexec_abi\$/mpiexec/"`
    AS_IF([test -z "$MPIS" && test -n "$[2]"], [echo "$[2]"],
          [test "$rondo_file" != "$mpi_wrapper" && { test -x "$rondo_file" || test -n "$MPIS"; }], [echo "$rondo_file"],
          [echo "$[1]"])
}

rondo_add_mpi() {
    rondo_read_flags
    AS_CASE([$rondo_known], [*"<$mpi_cc$mpi_cflags$mpi_libs>"*], [return])
    rondo_known="$rondo_known<$mpi_cc$mpi_cflags$mpi_libs>"
    AC_MSG_CHECKING([the MPI of $mpi_wrapper])
    rondo_cc=$CC rondo_cppflags=$CPPFLAGS rondo_libs=$LIBS
    CC=$mpi_cc CPPFLAGS="$mpi_cflags $CPPFLAGS" LIBS="$mpi_libs $LIBS"
    rondo_probe
    CC=$rondo_cc CPPFLAGS=$rondo_cppflags LIBS=$rondo_libs
    AS_IF([test -n "$mpi_problem"], [
        AC_MSG_RESULT([unusable])
        AS_CASE([" $MPICC "], [*" $rondo_given "*], [AC_MSG_ERROR([$mpi_problem])], [AC_MSG_WARN([$mpi_problem])])
        return])

    dnl A site may have one release for each of several compilers.
    rondo_count=`echo $MPIS | tr ' ' '\n' | grep -cx "$mpi_name\(-[[0-9]]*\)\?"`
    test "$rondo_count" = 0 || mpi_name=$mpi_name-$((rondo_count + 1))
    set -- $mpi_functions
    AC_MSG_RESULT([$mpi_name, with $[@%:@] functions])
    RONDO_SETTING([$mpi_name.FAMILY], [$mpi_family])
    RONDO_SETTING([$mpi_name.VERSION], [$mpi_version])
    RONDO_SETTING([$mpi_name.CC], [$mpi_cc])
    RONDO_SETTING([$mpi_name.CFLAGS], [$mpi_cflags])
    RONDO_SETTING([$mpi_name.LIBS], [$mpi_libs])
    RONDO_SETTING([$mpi_name.MPICC], [$mpi_wrapper])
    RONDO_SETTING([$mpi_name.MPICXX], [`rondo_sibling mpicxx "$MPICXX"`])
    RONDO_SETTING([$mpi_name.MPIFORT], [`rondo_sibling mpifort "$MPIFORT"`])
    RONDO_SETTING([$mpi_name.MPIEXEC], [`rondo_sibling mpiexec "$MPIEXEC"`])
    RONDO_SETTING([$mpi_name.DEFINES], [$mpi_defines])
    RONDO_SETTING([$mpi_name.FUNCTIONS], [$mpi_functions])
    MPIS="$MPIS $mpi_name"
}

MPIS= rondo_known= rondo_wrappers=$MPICC
dnl The wrappers that a search finds are for this machine.
test -n "$MPICC" || test "$cross_compiling" = yes || rondo_wrappers=`rondo_search_wrappers`
for rondo_given in $rondo_wrappers; do
    mpi_wrapper=`command -v "$rondo_given"` || AC_MSG_ERROR([cannot find $rondo_given, which MPICC names])
    AS_CASE([$mpi_wrapper], [/*], [], [mpi_wrapper=`pwd`/$mpi_wrapper])
    rondo_add_mpi
    dnl MPICH keeps the standard ABI in a library of its own.
    rondo_given=${mpi_wrapper}_abi mpi_wrapper=${mpi_wrapper}_abi
    test ! -x "$mpi_wrapper" || rondo_add_mpi
done
AS_IF([test -z "$MPIS"], [AC_MSG_ERROR([no usable MPI: install one (Debian: libmpich-dev) or set MPICC])])
RONDO_SETTING([MPIS], [$MPIS])
