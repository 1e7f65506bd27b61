#!/usr/bin/env bash
# Runs a program that calls every MPI function that Rondo replays, and that prints each call. The trace must match that
# list, and its replay must make the same calls.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    local form
    rondo functions --json | jq -r '.[] | select(.layer | startswith("mpi")) | .name' | sort >listed
    for form in PLAIN LARGE; do
        mkdir -p "$form/out"
        rondo-mpicc -O1 "-D$form" -o "$form/app" "$root"/tests/programs/mpi_calls/*.c
        # Open MPI's launcher may mix the ranks' output within a line.
        # shellcheck disable=SC2016
        (cd "$form" && record job.rondo 4 bash -o pipefail -c './app | cat >account.$$' && cat account.* >account)
    done
}

compare_with_account() {
    awk 'NR == FNR { listed[$1]; next } $2 in listed' "$shared/listed" "$shared/$1/account" | sort -s -k 1,1 >expected
    jq -r 'select(.depth == 0 and (.layer | startswith("mpi"))) | "\(.rank) \(.call)"' "$shared/$1/job.rondo.jsonl" >actual
    expect_same expected actual
}

test_plain_forms() { compare_with_account PLAIN; }
test_large_count_forms() { compare_with_account LARGE; }
test_plain_forms_replay() { cd "$shared/PLAIN" && expect_faithful_replay job.rondo 4; }
test_large_count_forms_replay() { cd "$shared/LARGE" && expect_faithful_replay job.rondo 4; }

test_every_listed_function_is_called() {
    cut -d ' ' -f 2 "$shared"/*/account | sort -u >called
    grep -qx MPI_Send "$shared/listed"
    rondo functions --json | jq -r '.[] | select(.replay != true) | .name' >>called
    expect_equal '' "$(sort -u called | comm -23 "$shared/listed" -)"
}

test_every_function_that_mpi_exports_is_listed() {
    local library
    library=$(ldd "$shared/PLAIN/app" | awk '/libmpi(ch|_abi)?\.so/ { print $3 }')
    nm -Dj --defined-only "$library" | sed -n 's/^PMPI_/MPI_/p' |
        grep -vE '^MPI_(T_|Wtime$|Wtick$|Aint_)|_(c|f|f08)2(c|f|f08)$|_(to|from)int$' | sort >exported
    expect_same exported "$shared/listed"
}

test_replay_makes_the_same_calls_with_the_same_results() {
    launch 4 rondo replay "$shared/LARGE/job.rondo" --dir replayed --no-delay --record again.rondo --json >summary
    expect_json '.differed == 0' summary
    rondo functions --json | jq -r '.[] | select(.replay == true) | .name' >replayed.names
    rondo dump --json again.rondo >again.jsonl
    local trace
    for trace in "$shared/LARGE/job.rondo" again; do
        jq -r 'select(.depth == 0 and (.layer | startswith("mpi"))) | 
            "\(.call) \(.rank) \(if .call == "MPI_Start" then 0 else .bytes end)"' "$trace.jsonl" |
            awk 'NR == FNR { listed[$1]; next } $1 in listed' replayed.names - >"${trace##*/}.calls"
        awk '$1 !~ /[Tt]est|probe|arrived|get_status/ || $0 != last; { last = $0 }' "${trace##*/}.calls" >"${trace##*/}.runs"
    done
    # Only runs of polls may be shorter, and by as many as the replay says.
    expect_same job.rondo.runs again.runs
    expect_json ".polls_spared == $(wc -l <job.rondo.calls) - $(wc -l <again.calls)" summary
}

# OMPIO reports no hints that the program did not give. Nor does ROMIO within Open MPI 4.
test_the_hints_in_effect_are_noted() {
    use_romio
    mkdir out
    compile examples/stencil.c
    record job.rondo 2 "$shared/stencil" 10 out
    expect_json -s 'map(select(.call == "MPI_File_open"))[0].notes.hints | contains("cb_buffer_size=16777216;")' job.rondo.jsonl
}

[[ $MPI != openmpi-4* ]] || leave_out the_hints_in_effect_are_noted
run_cases "$@"
