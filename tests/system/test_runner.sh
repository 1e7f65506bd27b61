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

run_cases "$@"
