#!/usr/bin/env bash
# Gives each reading command a missing, foreign, truncated or damaged trace. The command must print one line that names
# the cause, and exit with status 2.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile examples/stencil.c
    mkdir out
    record good.rondo 2 ./stencil 10 out
}

# expect_refusal REGEX COMMAND...
expect_refusal() {
    expect_status 2 "${@:2}"
    expect_equal '' "$(cat stdout)"
    expect_equal 1 "$(wc -l <stderr)"
    grep -qiE "$1" stderr || fail "${*:2}: '$(cat stderr)' does not match '$1'"
}

refused_by_all() {
    expect_refusal "$1" rondo info t
    expect_refusal "$1" rondo dump t
    expect_refusal "$1" rondo dump --loops t
    expect_refusal "$1" rondo stats t
    expect_refusal "$1" rondo diff "$shared/good.rondo" t
    expect_refusal "$1" launch 2 rondo replay t --dir replayed
}

# put_byte OFFSET VALUE: a copy of the good trace with one byte changed.
put_byte() {
    cp "$shared/good.rondo" t
    printf '%b' "\\0$(printf %o "$2")" | dd of=t bs=1 seek="$1" conv=notrunc status=none
}

test_missing() {
    refused_by_all 'no such file'
}

test_directory() {
    mkdir t
    refused_by_all 'directory'
}

test_foreign() {
    cp "$root/examples/stencil.c" t
    refused_by_all 'not a rondo trace'
}

test_newer() {
    put_byte 8 99
    refused_by_all 'newer|version 99'
}

test_truncated() {
    local size length
    size=$(stat -c %s "$shared/good.rondo")
    head -c $((size / 2)) "$shared/good.rondo" >t
    refused_by_all 'truncated'
    for length in $(seq 0 40) $(seq 41 23 "$((size - 1))") $((size - 1)); do
        head -c "$length" "$shared/good.rondo" >t
        expect_refusal 'truncated|empty' rondo info t
    done
}

test_a_changed_byte_is_noticed() {
    local size offset
    size=$(stat -c %s "$shared/good.rondo")
    for offset in $(seq 0 40) $(seq 41 23 "$((size - 1))") $((size - 1)); do
        put_byte "$offset" $(($(od -An -tu1 -j "$offset" -N 1 "$shared/good.rondo") ^ 16))
        expect_refusal . rondo dump t
    done
}

run_cases "$@"
