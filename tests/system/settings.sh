#!/usr/bin/env bash
# The RONDO_ variables, the config file, exact timing and regions.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile examples/stencil.c
    compile bench/workloads/percall.c
    # shellcheck disable=SC2046 # the flags are a list
    compile tests/programs/regions.c $(rondo config --cflags)
}

layers_of() {
    jq -r .layer job.rondo.jsonl | sort -u | xargs
}

run_stencil() {
    rm -rf out job.rondo
    mkdir out
    record job.rondo 2 "$shared/stencil" 10 out 2>stderr
}

expect_restarts() {
    expect_json -s 'map(select(.call == "pwrite" and (.file | contains("restart")))) | length == 64' job.rondo.jsonl
}

test_layers() {
    RONDO_LAYERS=posix run_stencil
    expect_equal posix "$(layers_of)"
    expect_json -s 'all(.depth == 0)' job.rondo.jsonl
    expect_restarts
    RONDO_LAYERS='MPI, mpiio' run_stencil
    expect_equal 'mpi mpiio' "$(layers_of)"
}

test_paths_for_all_layers_or_one() {
    RONDO_EXCLUDE=/out RONDO_INCLUDE='restart.*r1' run_stencil
    expect_equal "$PWD/out/restart_000010.r1" "$(jq -r '.file // empty' job.rondo.jsonl | sort -u)"
    RONDO_EXCLUDE_POSIX=/out run_stencil
    expect_equal 'mpi mpiio' "$(layers_of)"
    RONDO_EXCLUDE=mpiio:plot run_stencil
    expect_equal 'mpi posix' "$(layers_of)"
    expect_restarts
}

test_programs_that_are_left_alone() {
    mkdir out
    RONDO_APP_EXCLUDE='ls,sten.*' RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/stencil" 10 out
    RONDO_DISABLE=1 RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/stencil" 10 out
    expect_equal out "$(ls)"
    RONDO_APP_EXCLUDE=sten run_stencil
}

test_each_bad_setting_is_named_once() {
    local setting
    for setting in TIMING=fast LAYERS=posix,nfs 'EXCLUDE=(' MEMORY=lots CONFIG=absent LOSSY=much INCLUDE= OUTPT=x; do
        (export "RONDO_${setting?}" && run_stencil)
        expect_equal 1 "$(grep -c . stderr)"
        grep -q "RONDO_${setting%%=*}" stderr
        expect_restarts
    done
}

test_a_config_file_as_editors_save_it() {
    printf '\xef\xbb\xbf# site\r\nLayers = "MPI"\r\n\r\nexport RONDO_MEMORY=8M\r\nrondo_timing: '\''Exact'\''' >site.conf
    RONDO_CONFIG=site.conf run_stencil
    expect_equal 'mpi ' "$(layers_of) $(cat stderr)"
    expect_json -s 'all(has("start"))' job.rondo.jsonl
    RONDO_CONFIG=site.conf RONDO_LAYERS=posix run_stencil
    expect_equal posix "$(layers_of)"
}

test_a_utf16_config_file_is_named_as_such() {
    printf 'layers = mpi\n' | iconv -t UTF-16 >site.conf
    RONDO_CONFIG=site.conf run_stencil
    expect_equal 1 "$(grep -c . stderr)"
    grep -q 'site.conf: it is not UTF-8 text .* save it as UTF-8; ignored' stderr
    expect_restarts
}

test_typographic_quotes_are_named_as_the_cause() {
    printf 'timing = exact\nlayers = \xe2\x80\x9cmpi\xe2\x80\x9d\n' >site.conf
    RONDO_CONFIG=site.conf RONDO_DISABLE=$'\xe2\x80\x980\xe2\x80\x99' RONDO_EXCLUDE=$'"restart\xe2\x80\x9d' run_stencil
    expect_equal 3 "$(grep -c . stderr)"
    grep -q 'RONDO_EXCLUDE has typographic quotes.*; ignored' stderr
    grep -q 'site.conf, line 2: layers has typographic quotes.*; ignored' stderr
    grep -q 'RONDO_DISABLE has typographic quotes.*; ignored' stderr
    expect_json -s 'all(has("start"))' job.rondo.jsonl
    expect_restarts
}

test_a_site_log_directory() {
    mkdir out logs
    USER=ada SLURM_JOB_ID=77 RONDO_LOGDIR=logs launch_traced 2 "$shared/stencil" 10 out
    [[ $(find logs -type f) =~ ^logs/20[0-9]{2}/[01][0-9]/[0-3][0-9]/ada_stencil_77_[-0-9_]+\.rondo$ ]]
}

test_past_the_memory_budget_nothing_is_dropped() {
    mkdir out
    RONDO_MEMORY=256k RONDO_OUTPUT=job.rondo launch_traced 1 "$shared/percall" random 200000 out/file
    rondo stats --json job.rondo >stats.json
    expect_json '.calls.pwrite.count == 200000' stats.json
}

test_exact_times_are_on_one_clock() {
    RONDO_TIMING=exact record job.rondo 2 "$shared/regions"
    # No rank leaves the barrier before the last has come, which slept first.
    expect_json -s 'map(select(.call == "MPI_Barrier")) | .[1].start + .[1].seconds >= .[0].start' job.rondo.jsonl
    expect_json -s 'map(select(.rank == 0)) | .[3].start - .[2].start >= 0.2' job.rondo.jsonl
    launch 2 rondo replay job.rondo --dir replayed --json >summary
    expect_json '.replay_seconds >= 0.19' summary
}

test_exact_times_nest() {
    RONDO_TIMING=exact run_stencil
    # shellcheck disable=SC2016 # variables of jq
    expect_json -s '[foreach .[] as $call ({}; if $call.depth == 0 then {outer: $call} else . + {inner: $call} end;
        select(.inner) | .inner.start >= .outer.start and
            .inner.start + .inner.seconds <= .outer.start + .outer.seconds + 1e-8)] | length > 4 and all' job.rondo.jsonl
}

test_regions() {
    record job.rondo 2 "$shared/regions"
    expect_json -s 'map(select(.rank == 1 and .result == 0) | [.call, .args.name // .args.level])[2:6] ==
        [["rondo_region_begin", "solve"], ["MPI_Barrier", null], ["MPI_Pcontrol", 2], ["rondo_region_end", "solve"]]' \
        job.rondo.jsonl
    [[ $way == relinked ]] || launch 2 "$shared/regions"
}

for_each_way run_cases "$@"
