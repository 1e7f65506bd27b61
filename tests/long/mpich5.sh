#!/usr/bin/env bash
# Runs the tests that depend most on the MPI under MPICH 5, with its own binary interface and the standard one.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/suites_lib.sh
. "$root/tests/suites_lib.sh"
# shellcheck source=tests/release_lib.sh
. "$root/tests/release_lib.sh"

require_release
use_mpich5
suites=(mpi5/new_functions system/{sessions,mpi_calls,message_matching})
run_suites "$release/objects/build" mpich-5 "${suites[@]}"
status=$?
run_suites "$release/objects/build" abi "${suites[@]}" && exit "$status"
