#!/usr/bin/env bash
# Runs ShellCheck on every shell script.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_shellcheck() {
    cd "$root"
    grep -rlIE '^(#!.*[ /](ba)?sh|# shellcheck shell=.*)$' quickstart .ci bench examples src tests | xargs shellcheck -x
}

run_cases "$@"
