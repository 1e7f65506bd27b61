# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# Times the commands that take a directory, on a chain of jobs in which each copies the file of the one before.

# seconds_on DIRECTORY COMMAND...
seconds_on() {
    local run start
    for ((run = 0; run < LONG_REPEATS; run++)); do
        start=$EPOCHREALTIME
        rondo "${@:2}" "$1" >/dev/null
        calculate '%.2f\n' "$EPOCHREALTIME - $start"
    done | median
}

mkdir chain hundred thousand
dd if=/dev/zero of=chain/0 bs=64k count=4 status=none
for ((job = 1; job <= 1000; job++)); do
    rondo run -o "thousand/$job.rondo" -- dd if="chain/$((job - 1))" of="chain/$job" bs=4k status=none
    ((job > 100)) || cp "thousand/$job.rondo" hundred
done
rondo flow --json thousand >flow.json
expect_json '(.steps | length) == 1000 and (.findings[-1].steps | length) == 1000 and
    ([.files[] | select(.writers != [] and .readers == [.writers[0] + 1])] | length) == 999' flow.json

table 'Seconds for a directory of traces' Command '100 traces' '1,000 traces'
for command in flow stats dfg diagnose report; do
    row "\`$command\`" "$(seconds_on hundred "$command")" "$(seconds_on thousand "$command")"
done
rm -r chain hundred thousand
