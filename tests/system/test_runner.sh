#!/usr/bin/env bash
# Tests of tests/run and tests/lib.sh: a case that fails, is skipped or never runs must not count as passed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# expect_summary STATUS LAST_LINE CODE: runs a test file that holds the code.
expect_summary() {
    printf '#!/usr/bin/env bash\n. %q\n%s\nrun_cases\n' "$root/tests/lib.sh" "$3" >sample.sh
    chmod +x sample.sh
    expect_status "$1" "$root/tests/run" "$PWD/sample.sh"
    expect_equal "$2" "$(tail -n 1 stdout)"
}

test_each_kind_of_result_is_counted_apart() {
    expect_summary 1 '1 passed, 1 failed, 1 skipped' \
        'test_a() { true; }; test_b() { false; true; }; test_c() { skip no such tool; false; }'
    grep -qx 'skipped sample: c: no such tool' stdout
}

test_a_skip_in_the_setup_skips_every_case() {
    expect_summary 0 '0 passed, 0 failed, 2 skipped' 'setup() { skip why; }; test_a() { false; }; test_b() { true; }'
    grep -qx 'skipped sample: b: why' stdout
}

test_a_skip_outside_the_cases_ends_the_file() {
    expect_summary 0 '0 passed, 0 failed, 1 skipped' 'skip why; test_a() { true; }'
}

test_a_skip_does_not_hide_a_failure() {
    expect_summary 1 '0 passed, 1 failed, 0 skipped' 'test_a() { (skip why); false; }'
}

test_a_file_without_results_fails() {
    expect_summary 1 '0 passed, 1 failed, 0 skipped' 'exit 0'
    expect_summary 1 '0 passed, 1 failed, 0 skipped' 'setup() { true; }'
}

test_a_file_that_runs_alone_comes_after_the_others() {
    printf '%s\n' '#!/bin/sh' '# Runs alone' "echo alone >>'$PWD/order'; echo ok alone" >alone.sh
    printf '%s\n' '#!/bin/sh' "sleep 0.3; echo other >>'$PWD/order'; echo ok other" >other.sh
    chmod +x alone.sh other.sh
    "$root/tests/run" "$PWD/alone.sh" "$PWD/other.sh" >stdout
    expect_equal 'other alone' "$(xargs <order)"
    expect_equal '2 passed, 0 failed, 0 skipped' "$(tail -n 1 stdout)"
}

# Stopping the watcher, which is the other process of the pipeline, is a stall to it.
stall_once() {
    echo run >>runs
    [[ $(wc -l <runs) == 1 ]] || return 0
    local parent watcher
    read -r _ _ _ parent _ </proc/"$BASHPID"/stat
    await pgrep -P "$parent" -x watch_stalls
    watcher=$(pgrep -P "$parent" -x watch_stalls)
    await grep -q '^Threads:.*\([2-9]\|1[0-9]\)' "/proc/$watcher/status"
    sleep 0.1
    kill -STOP "$watcher"
    sleep 0.3
    kill -CONT "$watcher"
}

test_a_stalled_job_is_repeated_and_a_failed_one_is_not() {
    without_stalls stall_once
    (($(wc -l <runs) > 1))
    expect_summary 1 '0 passed, 1 failed, 0 skipped' \
        "job() { echo run >>'$PWD/failures'; false; true; }; test_a() { without_stalls job; }"
    expect_equal run "$(<failures)"
}

run_cases "$@"
