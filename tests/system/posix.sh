#!/usr/bin/env bash
# The POSIX calls in a trace against the program's own account, under each set of names that glibc gives them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# compare_with_account "SYMBOL..." FLAG...: the symbols show that the flags had their effect.
compare_with_account() {
    local symbol
    "$MPICC" -D_GNU_SOURCE "${@:2}" -c "$root/tests/programs/posix_calls.c"
    nm -uj posix_calls.o >symbols
    for symbol in $1; do
        grep -qx "$symbol" symbols
    done
    rondo-mpicc -o app posix_calls.o
    mkdir out
    record job.rondo 1 ./app | jq -c . >expected
    jq -c 'select(.layer == "posix") | [.call, .file] +
        if has("errno") then [.errno] elif has("bytes") then [.offset, .bytes] else [] end' job.rondo.jsonl >actual
    expect_same expected actual
}

test_plain() {
    compare_with_account 'read pwrite open' -O0
}

test_fortified() {
    compare_with_account '__read_chk __pread_chk __open_2 __openat_2' -O2 -D_FORTIFY_SOURCE=2
}

test_64_bit_offsets() {
    compare_with_account 'pwrite64 open64 stat64 lseek64 preadv64v2' -O0 -D_FILE_OFFSET_BITS=64
}

test_fortified_with_64_bit_offsets() {
    compare_with_account '__pread64_chk __open64_2 __openat64_2' -O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64
}

test_every_listed_function_is_tested() {
    compare_with_account '' -O0
    rondo functions --json | jq -r '.[] | select(.layer == "posix") | .name' | sort >listed
    jq -r 'select(.layer == "posix") | .call' job.rondo.jsonl | sort -u >tested
    expect_same listed tested
}

test_the_replay_leaves_the_same_files() {
    compare_with_account '' -O0
    expect_faithful_replay job.rondo 1
}

run_cases "$@"
