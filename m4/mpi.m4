dnl Which functions this MPI has: those that mpi.h declares, less those that one link of them all complains about.
rondo_cc=$CC rondo_cppflags=$CPPFLAGS rondo_libs=$LIBS
CC=$MPI_CC CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"

AC_MSG_CHECKING([for MPI's functions])
echo '@%:@include <mpi.h>' >conftest.c
$CC $CPPFLAGS -E conftest.c | sed 's/"[[^"]]*"//g' | tr '\n' ' ' | grep -o 'PMPI_[[A-Za-z0-9_]]* *@{:@' |
    tr -cd 'A-Za-z0-9_\n' | sort -u >conftest.declared
{
    sed 's/.*/void &(void);/' conftest.declared
    echo 'void (*volatile functions@<:@@:>@)(void) = {'
    sed 's/$/,/' conftest.declared
    echo '}; int main(int count, char **words) { return !words || !functions@<:@count@:>@; }'
} >conftest.c
$CC $CFLAGS -w $LDFLAGS -o conftest conftest.c $LIBS 2>&1 | grep -o 'PMPI_[[A-Za-z0-9_]]*' | sort -u >conftest.absent
rondo_functions=`comm -23 conftest.declared conftest.absent | sed 's/^P//' | tr '\n' ' '`
rm -f conftest conftest.c conftest.declared conftest.absent
AC_MSG_RESULT([`echo $rondo_functions | wc -w`])
RONDO_SETTING([MPI_FUNCTIONS], [$rondo_functions])
case " $rondo_functions" in
*" MPI_File_open "*) ;;
*) AC_MSG_ERROR([the MPI of $MPICC has no MPI-IO]) ;;
esac
for rondo_function in $rondo_functions; do
    case $rondo_function in
    MPI_Session_init) RONDO_DEFINE([HAVE_MPI_SESSIONS]) ;;
    MPI_Parrived) RONDO_DEFINE([HAVE_MPI_PARTITIONS]) ;;
    MPI_Barrier_init) RONDO_DEFINE([HAVE_MPI_PERSISTENT_COLLECTIVES]) ;;
    esac
done

dnl A stub must repeat its prototype exactly, and this one changed in MPI 4.1.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <mpi.h>
int MPI_Pready_list(int, const int *, MPI_Request);]])], [RONDO_DEFINE([HAVE_CONST_PARTITIONS])])

dnl See src/format/mpi_hidden_symbols.h.
AC_LINK_IFELSE([AC_LANG_PROGRAM([[extern char ompi_mpi_lb, ompi_mpi_ub;]], [[return ompi_mpi_lb + ompi_mpi_ub;]])],
    [RONDO_DEFINE([HAVE_OMPI_BOUNDS])])

CC=$rondo_cc CPPFLAGS=$rondo_cppflags LIBS=$rondo_libs
