#!/usr/bin/env bash
# Tests the functions and constants of MPI 4.1 and 5.0 against the programs' own accounts. TEST_MPI must name MPICH 5 or
# its standard ABI. The traces are also replayed under each other MPI of the build, which must include MPICH 4.0.
# shellcheck source=tests/lib.sh disable=SC2016 # variables of jq
. "$(dirname "$0")/../lib.sh"

# record_in DIRECTORY RANKS COMMAND...: leaves job.rondo, ./out and the program's account there.
record_in() (
    mkdir -p "$1/out" && cd "$1"
    record job.rondo "${@:2}" >account
)

setup() {
    local name
    for name in buffered_sends peeked_requests named_constants; do compile "tests/programs/$name.c"; done
    RONDO_TIMING=exact record_in buffered 2 "$shared/buffered_sends"
    record_in peeked 3 "$shared/peeked_requests"
    record_in constants 2 "$shared/named_constants"
}

# under MPI COMMAND...
under() (
    TEST_MPI=$1
    # shellcheck source=/dev/null
    . "$build/tools.sh"
    export RONDO_MPI=$MPI
    "${@:2}"
)

mpich_4_0() {
    grep -m 1 -o 'mpich-4\.0[^ ]*' <<<"$MPIS" || fail "the build lacks MPICH 4.0"
}

# expect_replay DIRECTORY RANKS [OPTION...]: each call is made, has its recorded result, and moves its recorded bytes.
expect_replay() {
    rm -rf replayed
    launch "$2" rondo replay "$1/job.rondo" --dir replayed --json "${@:3}" >summary
    expect_json --arg mpi "$MPI" '.differed == 0 and .left_out == 0 and (.layers | all(.original_bytes == .replay_bytes))' summary
    [[ -z $(ls "$1/out") ]] || diff <(file_sizes "$1/out") <(file_sizes "replayed$(realpath "$1/out")")
}

expect_replay_under_each() {
    local mpi
    for mpi in $MPIS; do under "$mpi" expect_replay "$@"; done
}

test_buffers_are_recorded() {
    sort -s -k 1,1 "$shared/buffered/account" >expected
    jq -r 'select(.call | test("[Bb]uffer")) |
        [.rank, .call, (select(.call | test("attach")).args | .size, .buffer | values)] | join(" ")' \
        "$shared/buffered/job.rondo.jsonl" >actual
    expect_same expected actual
}

# The program finds a file only if a flush has waited, and hangs if one waits for too much. So does its replay.
test_buffered_sends_replay_under_each_mpi() {
    expect_replay_under_each "$shared/buffered" 2
}

test_replay_makes_the_same_calls_on_buffers() {
    expect_replay "$shared/buffered" 2 --no-delay --record again.rondo
    local calls='select(.layer == "mpi" and (.call | startswith("MPI_Init") | not)) | [.rank, .call, .args, .result] |
        tojson | gsub("req[0-9]+"; "req")'
    jq -r "$calls" "$shared/buffered/job.rondo.jsonl" >expected
    rondo dump --json again.rondo | jq -r "$calls" >actual
    expect_same expected actual
}

test_buffered_sends_replay_without_their_data() {
    launch 2 rondo replay "$shared/buffered/job.rondo" --dir own --no-delay --io-only
    under "$(mpich_4_0)" launch 2 rondo replay "$shared/buffered/job.rondo" --dir older --no-delay --io-only
}

# The receiver is late seven times, by a tenth of a second. A busy machine may hide some of those waits, but not all.
test_a_flush_waits_for_a_late_receiver() {
    rondo waits --each --json "$shared/buffered/job.rondo" >found
    expect_json -s 'map(select(.rank == 0 and (.call | test("flush|MPI_Wait")))) |
        all(.kind == "late receiver" and .late_rank == 1) and any(.call == "MPI_Wait") and any(.call != "MPI_Wait")' found
}

expect_peeks_as_accounted() {
    head -n -1 "$1/account" >expected
    jq -c 'select(.call | startswith("MPI_Request_get_status")) | [.call, (.args | (.statuses // .status)[] |
        [.source, .tag, .bytes])]' "$1/job.rondo.jsonl" >peeks
    grep -F , peeks >actual
    expect_same expected actual
    expect_equal "$(tail -n 1 "$1/account")" "$(grep -cvF , peeks)"
}

test_peeks_are_recorded() {
    expect_peeks_as_accounted "$shared/peeked"
    record_in threads 3 "$shared/peeked_requests" threads
    expect_peeks_as_accounted threads
}

test_peeks_survive_a_filter() {
    cp -r "$shared/peeked" .
    rondo filter --layer mpi -o peeked/filtered.rondo peeked/job.rondo
    rondo dump --json peeked/filtered.rondo >peeked/job.rondo.jsonl
    expect_peeks_as_accounted peeked
}

# A request that a peek has reported is completed again by a wait, and its message must count once.
test_peeked_messages_count_once() {
    $CC -shared -fPIC -I"$root/include" "$root/tests/programs/serial_messages/identities_plugin.c" -o identities.so
    rondo analyze --plugin ./identities.so "$shared/peeked/job.rondo" >steps
    awk '$3 == "received" { print $6 }' steps | sort >actual
    jq 'arrays | .[1:][][2]' "$shared/peeked/account" | sort >expected
    expect_same expected actual
}

test_peeks_replay_under_each_mpi() {
    expect_replay_under_each "$shared/peeked" 3 --no-delay
}

test_constants_are_recorded_by_name() {
    expect_json -s --slurpfile account "$shared/constants/account" '($account | length) > 20 and
        (. as $calls | $account | map(select(. as $wanted | any($calls[]; .rank == 0 and contains($wanted)) | not))) == []' \
        "$shared/constants/job.rondo.jsonl"
}

test_constants_replay_under_each_mpi() {
    expect_replay_under_each "$shared/constants" 2 --no-delay
}

test_the_status_of_an_exchange_is_not_made_up() {
    record_in exchange 2 "$shared/named_constants" exchange
    expect_json -s 'map(select(.call == "MPI_Wait") | .args.status[0] as $status | ($status.tag // 7) == 7 and
        ($status.bytes // 12) == 12) == [true, true]' exchange/job.rondo.jsonl
}

record_every_function() {
    rondo-mpicc -O0 -DLARGE -o app "$root"/tests/programs/mpi_calls/*.c
    record_in every 4 "$PWD/app"
}

# MPI_Register_datarep is never replayed.
expect_every_function_to_replay() {
    launch 4 rondo replay every/job.rondo --dir replayed --no-delay --json >summary
    expect_json '.differed == 0 and .left_out == 4' summary
    diff <(file_sizes every/out) <(file_sizes "replayed$PWD/every/out")
}

test_every_function_replays_under_mpich_4_0() {
    record_every_function
    under "$(mpich_4_0)" expect_every_function_to_replay
}

record_constants() {
    rondo-mpicc -o constants.app "$root/tests/programs/named_constants.c"
    record_in constants 2 "$PWD/constants.app"
}

test_traces_of_mpich_4_0_replay() {
    under "$(mpich_4_0)" record_every_function
    expect_every_function_to_replay
    under "$(mpich_4_0)" record_constants
    expect_equal 40 "$(stat -c %s constants/out/file)"
    expect_replay constants 2 --no-delay
}

run_cases "$@"
