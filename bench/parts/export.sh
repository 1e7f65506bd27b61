# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Times what must visit each call: the text exports, on one processor and on all, and a plugin of single calls. Also
# compares the memory of the exports on a short and a long trace.

# rate_of TRACE COMMAND...: prints millions of calls in a second.
rate_of() {
    local run start calls
    calls=$(rondo info --json "$1" | jq .calls)
    for ((run = 0; run < REPEATS; run++)); do
        rm -f exported
        start=$EPOCHREALTIME
        "${@:2}" "$1" >/dev/null
        calculate '%.1f\n' "$calls / 1e6 / ($EPOCHREALTIME - $start)"
    done | median
}

# megabytes_of COMMAND...
megabytes_of() {
    /usr/bin/time -o kilobytes -f %M "$@" >/dev/null
    calculate %.1f "$(<kilobytes) * 1024 / 1e6"
}

must_run rondo 1 percall pwrite 100000 out/data && has_all rondo 100000 pwrite && cp log/job.rondo few.rondo
must_run rondo 1 percall pwrite 10000000 out/data && has_all rondo 10000000 pwrite && cp log/job.rondo writes.rondo
must_run rondo 2 stencil 200000 out && has_all rondo 400000 MPI_Allreduce && cp log/job.rondo steps.rondo
rm -rf out/*
one_cpu=(taskset -c "$(taskset -pc $$ | grep -oP ': \K\d+')")
$CC -O2 -shared -fPIC -I"$root/include" -o "$programs/count_each_call.so" "$root/bench/workloads/count_each_call.c"

table 'Millions of calls in a second' Command Trace 'One processor' 'All processors' 'To a file, one' 'To a file, all'
for trace in 'steps stencil' 'writes percall pwrite'; do
    file=${trace%% *}.rondo
    for format in csv dxt perfetto; do
        words=(rondo export --format "$format")
        row "\`export --format $format\`" "\`${trace#* }\`" \
            "$(rate_of "$file" "${one_cpu[@]}" "${words[@]}")" "$(rate_of "$file" "${words[@]}")" \
            "$(rate_of "$file" "${one_cpu[@]}" "${words[@]}" -o exported)" "$(rate_of "$file" "${words[@]}" -o exported)"
    done
    words=(rondo analyze --plugin "$programs/count_each_call.so")
    expect_equal "$(rondo info --json "$file" | jq .calls)" "$("${words[@]}" "$file")"
    row 'A plugin of single calls' "\`${trace#* }\`" "$(rate_of "$file" "${words[@]}")" '' '' ''
done
rm -f exported

table 'Peak memory of the exports, in MB' Format '100 thousand calls' '10 million calls' Ratio
for format in csv dxt perfetto; do
    short=$(megabytes_of rondo export --format $format few.rondo)
    long=$(megabytes_of rondo export --format $format writes.rondo)
    row "\`$format\`" "$short" "$long" "$(calculate %.2f "$long / $short")"
done
