# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# The speed and the memory of `rondo import strace`, on real logs that are repeated up to a size.

# measure_import NAME COMMAND...
measure_import() {
    local copies megabytes run calls figures=()
    strace -f -tt -T -y -o once.log "${@:2}" >/dev/null
    calls=$(rondo import strace --json once.log -o once.rondo | jq .calls)
    for megabytes in 100 800; do
        copies=$((megabytes * 1000000 / $(stat -c %s once.log) + 1))
        for ((run = 0; run < copies; run++)); do cat once.log; done >all.log
        for ((run = 0; run < REPEATS; run++)); do
            /usr/bin/time -f '%e %M' -a -o "times.$megabytes" rondo import strace all.log -o all.rondo >/dev/null 2>&1
            (($(rondo info --json all.rondo | jq .calls) >= calls * copies)) || fail "bench: $1: calls are missing"
        done
        figures+=("$(calculate %.0f "$(stat -c %s all.log) / 1e6 / $(cut -d ' ' -f 1 "times.$megabytes" | median)")"
            "$(calculate %.0f "$(cut -d ' ' -f 2 "times.$megabytes" | median) / 1024")")
        rm all.log "times.$megabytes"
    done
    row "$1" "${figures[@]}"
}

mkdir -p out
table 'Import of strace -f -tt -T -y' Log '100 MB: MB/s' 'MiB of memory' '800 MB: MB/s' 'MiB of memory'
measure_import 'dd, 100 bytes at a time' dd if=/usr/bin/bash of=out/copy bs=100 status=none
measure_import 'tar of /usr/include' tar -cf out/all.tar -C /usr include
# shellcheck disable=SC2016 # the child expands it
measure_import 'Four dd at once' sh -c 'for n in 1 2 3 4; do dd if=/usr/bin/bash of=out/$n bs=100 status=none & done; wait'
