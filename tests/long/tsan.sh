#!/usr/bin/env bash
# Runs the tracer under programs with many threads, and the exports, in a build with ThreadSanitizer. It must find no data
# race.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# without_races PROGRAM ARGUMENT...
without_races() {
    $CC -O1 -g -D_GNU_SOURCE -fsanitize=thread -pthread -o app "$root/tests/programs/$1.c" -L"$build/tsan/lib" \
        "-Wl,@$build/tsan/lib/rondo.wrap,-u,rondo_tracer" -lrondo-serial -lrondo-hooks -lzstd
    rm -rf out && mkdir out
    # ThreadSanitizer cannot place its shadow under every kernel's randomisation.
    RONDO_OUTPUT=job.rondo TSAN_OPTIONS=halt_on_error=1 timeout 200 setarch -R ./app "${@:2}"
    expect_all_written job.rondo
}

test_threads() {
    without_races shared_log_writers threads
    without_races shared_log_writers stream
    without_races ordered_workers threads shared 3 20
    without_races short_lived_threads
}

# export_without_races ARGUMENT...: with four threads.
export_without_races() {
    TSAN_OPTIONS=halt_on_error=1 timeout 200 setarch -R env CPUS=4 LD_PRELOAD=./claim_cpus.so \
        "$build/tsan/bin/rondo" export "$@"
}

test_exports() {
    local format
    $CC -D_GNU_SOURCE -shared -fPIC -o claim_cpus.so "$root/tests/programs/claim_cpus.c"
    rondo-cc -o app "$root/tests/programs/changing_calls.c"
    RONDO_OUTPUT=job.rondo ./app 100000 "$PWD" >/dev/null
    for format in csv dxt perfetto; do
        rondo export --format $format job.rondo >expected
        export_without_races --format $format job.rondo >actual
        expect_same expected actual
        (ulimit -f 3000 && trap '' XFSZ && expect_status 2 export_without_races --format $format job.rondo -o cut)
    done
}

run_cases "$@"
