#!/usr/bin/env bash
# Every MPI function that Rondo lists: recorded as the program's own account says, and replayed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    local form
    rondo functions --json | jq -r '.[] | select(.layer | startswith("mpi")) | .name' | sort >listed
    for form in PLAIN LARGE; do
        mkdir -p "$form/out"
        rondo-mpicc -O1 "-D$form" -o "$form/app" "$root"/tests/programs/mpi_calls/*.c
        (cd "$form" && record job.rondo 4 ./app >account)
    done
}

compare_with_account() {
    awk 'NR == FNR { listed[$1]; next } $2 in listed' "$shared/listed" "$shared/$1/account" | sort -s -k 1,1 >expected
    jq -r 'select(.depth == 0 and .layer != "posix") | "\(.rank) \(.call)"' "$shared/$1/job.rondo.jsonl" >actual
    expect_same expected actual
}

test_plain_forms() { compare_with_account PLAIN; }
test_large_count_forms() { compare_with_account LARGE; }
test_plain_forms_replay() { cd "$shared/PLAIN" && expect_faithful_replay job.rondo 4; }
test_large_count_forms_replay() { cd "$shared/LARGE" && expect_faithful_replay job.rondo 4; }

test_every_listed_function_is_called() {
    cut -d ' ' -f 2 "$shared"/*/account | sort -u >called
    grep -qx MPI_Send "$shared/listed"
    expect_equal '' "$(comm -23 "$shared/listed" called)"
}

run_cases "$@"
