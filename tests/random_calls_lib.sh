# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# Shared functions for the tests that run tests/programs/random_calls, a random MPI program that logs its own calls.
# Source this file after lib.sh.

compile_random() {
    compiler mpicc -D_GNU_SOURCE -O1 -fno-builtin -o "$shared/random_calls" "$root"/tests/programs/random_calls/*.c
}

# logged RANKS: the whole lines of the program's logs, each after its rank. A running program may fill in what was
# read as zeros, so a log ends at the first.
logged() {
    local rank
    for ((rank = 0; rank < $1; rank++)); do
        [[ ! -e log.$rank ]] || { head -z -n 1 "log.$rank" | tr -d '\0' && echo; } | sed "\$d; s/^/$rank /"
    done
}

# as_logged TRACE [DIRECTORY]: the trace's outermost calls in that form. Its files are in DIRECTORY/out.
as_logged() {
    rondo dump --json "$1" | grep -v -e '"depth":[1-9]' -e '"unfinished":true' -e '"call":"MPI_\(Init\|Finalize\)' |
        awk -v prefix="${2:-$PWD}/" '
        function value(key) {
            if (!match(line, "\"" key "\":\"?[^,\"{}[]+")) return ""
            found = substr(line, RSTART + length(key) + 3, RLENGTH - length(key) - 3)
            sub(/^"/, "", found)
            return index(found, prefix) == 1 ? substr(found, length(prefix) + 1) : found
        }
        function show(key) { return value(key) == "" ? "" : " " key "=" value(key) }
        {
            at = index($0, ",\"result\":")
            line = substr($0, at)
            text = show("errno") show("file") show("offset") show("bytes")
            line = substr($0, 1, at)
            sub(/,"statuse?s?":\[.*/, "", line)
            # A wildcard gives way to what it matched, as it does in a replay.
            sub(/"source":"MPI_ANY_SOURCE"/, "", line)
            print value("rank"), value("call") text show("count") show("dest") show("source") show("tag") show("root")
        }'
}

# expect_leading LINES MORE_LINES [MOST_BEYOND]: each rank's lines are its first in the second file.
expect_leading() {
    awk -v most="${3:--1}" 'FILENAME == ARGV[1] { line[$1, ++count[$1]] = $0; next }
        ++seen[$1] <= count[$1] && $0 != line[$1, seen[$1]] {
            print "call " seen[$1] ": " line[$1, seen[$1]] " is " $0; bad = 1; exit
        }
        END {
            for (rank in count) if (!bad && seen[rank] < count[rank]) {
                print "rank " rank " has " seen[rank] + 0 " of " count[rank] " calls"; bad = 1
            }
            for (rank in seen) if (!bad && most >= 0 && seen[rank] > count[rank] + most) {
                print "rank " rank " has " seen[rank] " calls, and logged " count[rank] + 0; bad = 1
            }
            exit bad
        }' "$1" "$2"
}

# each_seed FUNCTION COUNT: runs it in an empty directory for each of the seeds from FIRST_SEED on.
each_seed() {
    local seed
    for ((seed = ${FIRST_SEED:-1}; seed < ${FIRST_SEED:-1} + $2; seed++)); do
        mkdir -p "$seed/out"
        echo "seed $seed"
        cd "$seed" || return
        "$1" "$seed"
        cd .. && rm -rf "$seed"
    done
}
