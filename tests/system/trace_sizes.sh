#!/usr/bin/env bash
# Catches regressions in compression: the calls section of each workload in tests/sizes.tsv must not outgrow the
# size given there. UPDATE=1 writes the present sizes to that file.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

table=$root/tests/sizes.tsv

setup() {
    local source
    for source in examples/{stencil,converge}.c bench/workloads/{percall,irregular_sequences}.c; do
        compile "$source"
    done
    for source in bench/workloads/{halo,message_sizes}.c; do
        compile "$source" -lm
    done
    # shellcheck disable=SC2046 # a list of flags
    compile examples/h5checkpoint.c $(parallel_hdf5)
}

# bytes_of_calls RANKS PROGRAM ARGUMENT...
bytes_of_calls() {
    rm -rf out job.rondo
    mkdir out
    if [[ $2 == simulate ]]; then
        "$build/bench/simulate" "$3" "$1" job.rondo >/dev/null
    else
        RONDO_OUTPUT=job.rondo launch "$1" "$shared/$2" "${@:3}" >/dev/null
    fi
    rondo info --json job.rondo | jq -e 'select(.complete).bytes.calls'
}

# Paths, the host's name and the addresses of call sites differ a little from one machine to the next.
test_no_trace_has_grown() {
    local expected ranks job actual
    while IFS=$'\t' read -r expected ranks job; do
        # shellcheck disable=SC2086 # a program and its arguments
        actual=$(bytes_of_calls "$ranks" $job)
        printf '%s\t%s\t%s\n' "$actual" "$ranks" "$job" >>measured
        ((actual <= expected + expected / 100 + 64)) || echo "$job on $ranks ranks: $actual bytes, not $expected"
    done < <(tail -n +2 "$table") >grown
    [[ -s measured ]]
    if [[ -n ${UPDATE-} ]]; then
        printf 'bytes.calls\tranks\tjob\n' | cat - measured >"$table"
    else
        [[ ! -s grown ]] || fail "$(<grown)"
    fi
}

run_cases "$@"
