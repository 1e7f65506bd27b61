# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# Builds Rondo as a site would, for the tests of several MPIs: from the tarball of `make dist`, without autoconf,
# outside the source tree, with clang, and for Debian's MPICH and Open MPI as well as conda-forge's MPICH 5, its
# standard ABI, and Open MPI 5. Source it after lib.sh.
# shellcheck source=tests/conda_lib.sh
. "$root/tests/conda_lib.sh"

mpich5=$build/conda/mpich5 open_mpi5=$build/conda/openmpi5 release=$build/release
# conda-forge's wrappers name compilers that it packages apart.
export MPICH_CC=gcc MPICH_CXX=g++ MPICH_FC=gfortran OMPI_CC=gcc OMPI_CXX=g++ OMPI_FC=gfortran
unset MAKEFLAGS

build_from_tarball() {
    rm -rf "$release"/{source,objects,prefix}
    mkdir -p "$release"/{source,objects,no_autoconf}
    make -C "$root" dist TARBALL="$release/rondo.tar.gz"
    tar -C "$release/source" --strip-components 1 -xf "$release/rondo.tar.gz"
    ln -sf /bin/false "$release/no_autoconf/autoconf"
    PATH=$release/no_autoconf:$PATH
    unset LD_RUN_PATH
    cd "$release/objects" || return
    ../source/configure --enable-werror --prefix="$release/prefix" CC=clang CFLAGS=-O1 \
        MPICC="mpicc.mpich mpicc.openmpi $mpich5/bin/mpicc $open_mpi5/bin/mpicc"
    make -s -j "$(nproc)" install
    [[ ! -e ../source/build && ! -e ../source/config.mk ]] || fail 'the build wrote to the source tree'
}

# build_release: installs in $release/prefix, from the build in $release/objects/build. Only the first file of a run
# has to do that, and the others wait for it.
build_release() (
    conda_install "$mpich5" 'mpich=5.*'
    conda_install "$open_mpi5" 'openmpi=5.*' 'mpi4py>=4.1'
    mkdir -p "$release"
    exec 9>"$release/lock"
    flock 9
    cd "$root" || return
    if [[ ! -e $release/done ||
        -n $(find Makefile configure.ac wrappers.def m4 mk packaging src include -newer "$release/done") ]]; then
        build_from_tarball
        touch "$release/done"
    fi
)

# require_release: the same outside a case. It ends the file, with a result, unless the build is there.
require_release() {
    # shellcheck disable=SC2317 # run_cases calls it
    setup() { build_release; }
    # shellcheck disable=SC2317
    test_the_release_is_built() { [[ -x $release/prefix/bin/rondo ]]; }
    run_cases || exit
    [[ ! -e $work/setup.skipped ]] || exit 0
}

# use_mpich5: conda-forge's MPICH leaves it to the user to say where the library is. This breaks -static-pie.
use_mpich5() {
    export LD_RUN_PATH=$mpich5/lib
}

# release_mpi PATTERN: prints the name of the first MPI of that build that matches.
release_mpi() {
    "$release/prefix/bin/rondo" config --mpis | awk -v pattern="^$1" '$1 ~ pattern { print $1; exit }'
}
