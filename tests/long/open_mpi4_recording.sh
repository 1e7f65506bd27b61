#!/usr/bin/env bash
# Runs the tests of recording under Debian's Open MPI.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/suites_lib.sh
. "$root/tests/suites_lib.sh"

run_suites "$build" openmpi system/{mpi_calls,mpi_arguments,request_arrays,device_payloads,linking,preload,hdf5} \
    system/{darshan_counters,stencil_against_strace,other_preloaded_tools,disruptive_programs,unrecorded_mpi} \
    system/{trace_location,launchers} long/fortran_and_cxx
