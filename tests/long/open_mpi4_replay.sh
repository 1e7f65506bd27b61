#!/usr/bin/env bash
# Runs the tests of replay and recovery under Debian's Open MPI.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/suites_lib.sh
. "$root/tests/suites_lib.sh"

run_suites "$build" openmpi system/{replay,replay_calls,replay_safety,random_programs,message_matching,spool,recover} \
    system/workflow
