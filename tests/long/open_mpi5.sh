#!/usr/bin/env bash
# Runs the tests that depend most on the MPI under Open MPI 5.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/suites_lib.sh
. "$root/tests/suites_lib.sh"
# shellcheck source=tests/release_lib.sh
. "$root/tests/release_lib.sh"

require_release
run_suites "$release/objects/build" openmpi-5 system/{sessions,mpi_calls,mpi_arguments,replay,preload,linking} \
    system/launchers long/fortran_and_cxx
