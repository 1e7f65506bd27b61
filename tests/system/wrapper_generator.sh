#!/usr/bin/env bash
# The generator: one entry gives everything that a call needs, and a bad entry gets an error with its line.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# generate_with STATUS LINE...: runs on a table whose first four lines are good.
generate_with() {
    printf '%s\n' '# A comment' 'layer posix -> zero' '' 'fsync sync: fd fd' "${@:2}" >table.def
    mkdir -p out
    expect_status "$1" "$build/gen/generate" "$root/src/gen/kinds.def" table.def out
}

# expect_error WORD LINE...: the error is in the last line, and the message names the word.
expect_error() {
    generate_with 2 "${@:2}"
    expect_equal 1 "$(wc -l <stderr)"
    grep -q "^table\.def:$((3 + $#)): .*$1" stderr || fail "for '${*:2}': $(cat stderr)"
    expect_equal '' "$(ls out)"
}

test_one_entry_gives_stub_hook_flag_and_dispatch() {
    generate_with 0 'fchmod sync: fd fd, mode mode' '    alias fchmod64'
    grep -q __wrap_fchmod64 out/posix_stubs.c
    grep -q ' __wrap_fchmod(' out/posix_stubs.c
    grep -q fchmod out/hooks.c
    grep -q fchmod out/dispatch.c
}

test_flags_and_stand_ins_reach_the_readers_in_order_of_name() {
    generate_with 0 'fdatasync2 sync nonblocking: fd fd' 'fdatasync sync collective split: fd fd' '    stand_in fsync'
    expect_equal '{"fdatasync", 0x5, "fsync"},{"fdatasync2", 0x2, NULL},' "$(grep '^{' out/call_meanings.def | tr -d '\n')"
}

test_bad_entries_name_their_line() {
    expect_error colour 'fchmod sync: fd fd, mode colour'
    expect_error 'flag "sideways"' 'fchmod sync sideways: fd fd'
    expect_error absent 'fchmod sync: fd fd' '    stand_in absent'
    expect_error twice 'fsync sync: fd fd'
    expect_error 'two parameters' 'fchmod sync: fd fd, fd mode'
    expect_error arguments 'unlink unlink: path path(AT_FDCWD)'
    expect_error expected 'this is no entry'
    expect_error 'layer' 'layer floppy -> zero'
    expect_error flags 'fchmod sync: fd fd, mode mode' '    alias fchmod64(fd, flags)'
}

test_a_missing_table_is_named() {
    expect_status 2 "$build/gen/generate" "$root/src/gen/kinds.def" absent.def .
    grep -q 'absent.def.*No such file' stderr
}

run_cases "$@"
