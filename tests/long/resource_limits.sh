#!/usr/bin/env bash
# A program must run as usual under the tracer when it has little address space, a small stack or few file descriptors,
# when it forbids malloc, or when it is built with ThreadSanitizer. A job must also end if one rank is not traced.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile_serial tests/programs/resource_limits.c -pthread -Wl,-z,now
}

# check KIND [LAUNCHER...]
check() {
    mkdir out
    RONDO_OUTPUT=job.rondo expect_status 0 traced "${@:2}" "$shared/resource_limits" "$1"
    expect_equal '' "$(cat stderr)"
    expect_equal "$(space_in_bytes out)" "$(rondo stats --json job.rondo | jq .calls.write.bytes)"
}

space_in_bytes() {
    find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum }'
}

test_a_limit_on_address_space() { check threads prlimit --as=$((1 << 30)); }
test_a_limit_that_the_program_sets() { check lowered; }
test_a_limit_on_data() { check threads prlimit --data=$((64 << 20)); }
test_a_limit_on_the_stack() { RONDO_EXCLUDE='x{1000}' check malloc prlimit --stack=$((64 << 10)); }
test_a_small_signal_stack() { RONDO_EXCLUDE='(a|b)+\.log$' check handler; }
test_a_small_signal_stack_with_exact_times() { RONDO_TIMING=exact check handler; }
test_no_call_allocates() { RONDO_EXCLUDE='(a|b)+\.log$' check malloc; }
test_the_saver_is_no_child_of_the_program() { check wait; }

test_a_limit_on_descriptors() {
    mkdir out
    RONDO_OUTPUT=job.rondo expect_status 0 traced prlimit --nofile=10 "$shared/resource_limits" wait
    expect_all_written job.rondo
}

test_thread_sanitizer_reports_only_the_program_s_races() {
    local kind
    compiler cc -D_GNU_SOURCE -O1 -g -fsanitize=thread -pthread -o pipeline "$root/tests/programs/ordered_workers.c"
    compiler cc -D_GNU_SOURCE -O1 -g -fsanitize=thread -pthread -o many "$root/bench/workloads/many_workers.c"
    for kind in 'pipeline threads files 4 50' 'many threads 100 out'; do
        rm -rf out && mkdir out
        # shellcheck disable=SC2086 # several words
        RONDO_OUTPUT=job.rondo expect_status 0 traced ./$kind
        expect_equal '' "$(cat stderr)"
    done
    expect_all_written job.rondo
    printf '%s\n' '#include <pthread.h>' '#include <unistd.h>' 'int shared;' \
        'void *work(void *p) { access("a", 0); shared++; access("a", 0); return p; }' \
        'int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); usleep(50000); work(0); pthread_join(t, 0); }' >race.c
    compiler cc -g -fsanitize=thread -pthread -o race race.c
    RONDO_OUTPUT=job.rondo expect_status 66 traced ./race
    expect_equal 1 "$(grep -c '^SUMMARY.*race.c' stderr)"
}

test_a_job_with_an_untraced_rank_ends_and_says_why() {
    compile examples/stencil.c
    $MPICC -o plain "$root/examples/stencil.c"
    mkdir out
    RONDO_OUTPUT=job.rondo expect_status 0 timeout 60 "$MPIEXEC" -n 1 env "LD_PRELOAD=$way_preload" "$shared/stencil" 20 out : \
        -n 1 ./plain 20 out
    grep -q '^rondo: rank 0 has waited .* not to be traced' stderr
    rondo info --json job.rondo >info.json
    expect_json '.complete == false and .unseen == [{kind: "ranks", files: []}]' info.json
    expect_equal 0 "$(rondo replay job.rondo --dir replayed --no-delay --json | jq .differed)"
}

once=(test_a_job_with_an_untraced_rank_ends_and_says_why)
for_each_way run_cases "$@"
