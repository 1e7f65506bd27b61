#!/usr/bin/env bash
# The exports, each read by a parser that is not Rondo's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    local name
    mkdir out
    for name in examples/{stencil,taskfarm}.c tests/programs/{reversed_ring,mpi_threads}.c; do compile "$name"; done
    rondo-mpicc -DPLAIN -o mpi_calls "$root"/tests/programs/mpi_calls/*.c
    record calls.rondo 4 ./mpi_calls >account
    record threads.rondo 2 ./mpi_threads
    record farm.rondo 3 ./taskfarm 30 out
    RONDO_TIMING=exact record job.rondo 4 ./stencil 20 out
    record ring.rondo 3 ./reversed_ring
}

# csv_to_json: from standard input.
csv_to_json() {
    python3 -c 'import csv, json, sys; json.dump(list(csv.DictReader(open(0, newline=""))), sys.stdout)'
}

test_csv_equals_the_dump() {
    rondo export --format csv "$shared/job.rondo" | csv_to_json | jq -r '.[] | [.rank, .call, .file, .offset] | join(" ")' >actual
    jq -r '[.rank, .call, .file, .offset] | map(. // "" | tostring) | join(" ")' "$shared/job.rondo.jsonl" >expected
    expect_same expected actual
}

test_csv_names_stay_text() {
    cat >app.c <<'END'
#include <rondo/region.h>
#include <stdio.h>
int main(void)
{
    const char *names[] = {"=1+1", "+x", "-x", "@x"};
    for (int i = 0; i < 4; i++) {
        rondo_region_begin(names[i]);
        fclose(fopen("a,\"b\"\nc", "w"));
        rondo_region_end(names[i]);
    }
}
END
    rondo-cc app.c -o app
    record_serial job.rondo ./app
    rondo export --format csv --layer stdio job.rondo | csv_to_json >rows.json
    expect_json --arg q "'" '(map(.region) | unique) == (["=1+1", "+x", "-x", "@x"] | map($q + .) | sort) and
        all(.file | endswith("/a,\"b\"\nc"))' rows.json
}

test_dxt_has_each_transfer() {
    rondo export --format dxt "$shared/job.rondo" | awk '$1 ~ /^X_/ { print $1, $2, $3, $5, $6 }' | sort >actual
    jq -r 'select(.offset != null) | "X_\(.layer | ascii_upcase) \(.rank) \(.call | match("read|write").string) \(.offset) \(.bytes)"' \
        "$shared/job.rondo.jsonl" | sort >expected
    expect_same expected actual
}

test_perfetto_slices_nest() {
    local trace
    for trace in "$shared"/*.rondo "$root"/tests/golden/v1-{hdf5,partial}.rondo; do
        rondo export --format perfetto "$trace" -o out.json
        python3 - "$(rondo dump --layer posix,stdio,mpi,mpiio,hdf5 "$trace" | wc -l)" <<'END'
import collections, json, sys
events, stacks = json.load(open("out.json"))["traceEvents"], collections.defaultdict(list)
assert all({"ph", "name", "pid", "tid", "ts"} <= e.keys() and e["ph"] in "XMbe" for e in events)
slices = [e for e in events if e["ph"] == "X"]
assert len(slices) == int(sys.argv[1]), len(slices)
for e in slices:
    start, stack = round(e["ts"] * 1000), stacks[e["pid"], e["tid"]]
    end = start + round(e["dur"] * 1000)
    while stack and stack[-1] <= start:
        stack.pop()
    assert start <= end and (not stack or end <= stack[-1]), e
    stack.append(end)
END
    done
}

# messages SEND|RECV: sender, receiver, communicator, tag and length, from otf2-print's output in ./events.
messages() {
    local order='\1 \2'
    [[ $1 == SEND ]] || order='\2 \1'
    sed -nE "s/^MPI_I?$1 +([0-9]+) .*\" <([0-9]+)>\), Comm.*<([0-9]+)>, Tag: ([0-9]+), Length: ([0-9]+).*/$order \3 \4 \5/p" events |
        awk '{ print $1 % 2^32, $2 % 2^32, $3, $4, $5 }' | sort
}

test_otf2_messages_match() {
    local trace
    for trace in "$shared"/{calls,farm,job,ring}.rondo; do
        rm -rf archive
        rondo export --format otf2 "$trace" -o archive
        otf2-print -Werror archive/traces.otf2 >events
        messages SEND >sent
        messages RECV >received
        expect_same sent received
        expect_equal "$(grep -c ^ENTER events)" "$(grep -c ^LEAVE events)"
    done
    rondo export --format otf2 "$shared/ring.rondo" -o ring.otf2
    otf2-print ring.otf2 >events
    expect_equal '8 0 2,8 1 0,8 2 1' "$(messages SEND | cut -d ' ' -f 1,2 | uniq -c | awk '{ print $1, $2, $3 }' | paste -sd ,)"
}

test_otf2_of_every_layer_is_valid() {
    local trace
    for trace in "$shared/threads.rondo" "$root"/tests/golden/v1-{hdf5,partial,tree,posix}.rondo; do
        rondo export --format otf2 "$trace" -o "${trace##*/}.otf2"
        otf2-print -Werror --silent "${trace##*/}.otf2"
    done
}

test_a_failed_export_says_so() {
    expect_status 2 rondo export --format csv "$shared/job.rondo" -o /dev/full
    expect_status 2 rondo export --format xml "$shared/job.rondo"
    mkdir -p archive/traces
    expect_status 2 rondo export --format otf2 "$shared/job.rondo" -o archive
}

# make_everything TRACE: every kind of output, in ./made.
make_everything() {
    local format
    rondo report "$1" -o made/page.html
    rondo counters "$1" -o made/counters
    rondo dfg "$root/tests/golden/v1-posix.rondo" "$1" -o made/graph.dot
    for format in csv dxt perfetto otf2; do rondo export --format $format "$1" -o made/$format; done
    rondo export --format otf2 "$1" -o made/named.otf2
}

# others_may: the distinct rights of the group and of others to read and write in ./made.
others_may() {
    find made -mindepth 1 -printf '%M\n' | cut -c 5,6,8,9 | sort -u | paste -sd ' '
}

test_outputs_are_as_readable_as_the_trace() {
    local pair
    umask 0
    cp "$shared/ring.rondo" .
    for pair in 644:r-r- 600:----; do
        chmod "${pair%:*}" ring.rondo
        rm -rf made && mkdir made && touch made/{page.html,csv}
        make_everything ring.rondo
        expect_equal "${pair#*:}" "$(others_may)"
    done
    rm -r made/*
    rondo filter ring.rondo -o made/copy.rondo
    chmod 666 made/copy.rondo
    rondo filter ring.rondo -o made/copy.rondo
    expect_equal ---- "$(others_may)"
}

test_only_the_group_of_the_trace_may_read() {
    local other
    umask 0
    mkdir made
    install -m 640 "$shared/ring.rondo" .
    rondo counters ring.rondo -o made/counters
    expect_equal r--- "$(others_may)"
    # Root may give a file to any group, and others only to one of their own.
    [[ $EUID == 0 || $(id -G) == *' '* ]] || skip 'needs root, or a user with a second group'
    for other in $(id -G) 1; do
        if [[ $other == "$(id -g)" ]] || ! chgrp "$other" ring.rondo; then continue; fi
        rondo counters ring.rondo -o made/counters
        expect_equal ---- "$(others_may)"
    done
}

test_no_output_is_ever_wider() {
    umask 0
    mkdir made
    strace -o calls -e trace=%file,fchmod rondo export --format otf2 "$shared/ring.rondo" -o made/archive
    strace -A -o calls -e trace=%file,fchmod rondo export --format csv "$shared/ring.rondo" -o made/csv
    # Inside a private directory, any mode is private.
    grep -E 'O_CREAT|^mkdir|chmod' calls | grep -vE '/\.rondo\.\w+/|= -1 ' | grep -oE '0[0-7]{3}\)' | sort -u >modes
    expect_equal '0600) 0700)' "$(paste -sd ' ' modes)"
}

run_cases "$@"
