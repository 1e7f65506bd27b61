# shellcheck shell=bash
# What RONDO_LOSSY saves, and whether the trace still replays.

table "\`converge 5000\` on 4 ranks with \`RONDO_LOSSY\`" Percent 'Bytes of calls' 'Whole file' Calls Replays
for percent in 0 5 10 25 50; do
    RONDO_LOSSY=$percent must_run rondo 4 converge 5000 out
    rm -rf replayed
    replays=yes
    launch 4 rondo replay log/job.rondo --dir replayed --no-delay >output 2>errors || replays=no
    row "$percent" "$(fact .bytes.calls)" "$(fact .bytes.total)" "$(fact .calls)" "$replays"
done
