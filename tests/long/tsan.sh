#!/usr/bin/env bash
# Runs programs with many threads against a tracer that is built with ThreadSanitizer, which must find no data race.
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

run_cases "$@"
