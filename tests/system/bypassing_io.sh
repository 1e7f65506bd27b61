#!/usr/bin/env bash
# Tests I/O that bypasses the wrapped functions: io_uring, mmap, raw system calls, untraced children and so on. Either
# the I/O is recorded, or the trace says that it is not complete and why.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile_serial tests/programs/bypassing_io.c -laio
    compile tests/programs/rank_children_and_signals.c
    compile examples/stencil.c
}

bypass() {
    mkdir out
    record_serial job.rondo "$shared/bypassing_io" "$1"
}

# expect_unseen KIND [FILE_IN_OUT...]: info, diagnose and the report say so, a filter keeps it, and the trace replays.
expect_unseen() {
    local trace
    rondo filter job.rondo --rank 0 -o filtered.rondo
    for trace in filtered.rondo job.rondo; do
        rondo info --json $trace >info.json
        expect_json '.complete == false and .partial == false' info.json
        expect_equal "$*" "$(jq -r --arg out "$PWD/out/" '.unseen | map(.kind, (.files[] | ltrimstr($out))) | join(" ")' info.json)"
    done
    rondo info job.rondo | grep "^unseen .*${2-}" >/dev/null
    rondo diagnose job.rondo >diagnosis
    [[ $(head -n 1 diagnosis) == *'not complete'* ]]
    expect_equal "$(jq -c .unseen info.json)" "$(rondo diagnose --json job.rondo | jq -c .unseen)"
    rondo report job.rondo -o job.html
    grep -q "not complete" job.html
    rondo filter --anonymize job.rondo -o public.rondo
    rondo info --json public.rondo >public.json
    expect_json --arg kind "$1" '.unseen[0].kind == $kind and (.unseen | tostring | contains("/out/") | not)' public.json
    rondo replay job.rondo --dir replayed --no-delay
}

expect_complete() {
    rondo info --json job.rondo >info.json
    expect_json '.complete and .unseen == []' info.json
}

test_io_uring() {
    if grep -qs '[12]' /proc/sys/kernel/io_uring_disabled || grep -q '^Seccomp:.*2' /proc/self/status; then
        skip 'io_uring is disabled, or a seccomp filter may refuse it'
    fi
    bypass ring
    expect_equal 'ring 4096' "$(file_sizes out)"
    expect_unseen io_uring ring
}

test_a_mapped_file() {
    bypass mapping
    expect_unseen mmap mapped
    expect_json ".unseen[0].bytes == $(stat -c %s out/mapped)" info.json
}

test_a_descriptor_that_is_replaced() {
    bypass replaced
    expect_all_written job.rondo
    expect_unseen descriptors first second
}

test_a_descriptor_that_is_moved() {
    bypass moved
    expect_json -s 'map(select(.call == "write").offset) == [0, 1000000]' job.rondo.jsonl
    expect_unseen descriptors moved
}

test_a_move_amid_too_many_calls_to_check_each() {
    bypass moved_late
    expect_unseen descriptors moved
}

test_transfers_by_raw_system_calls() {
    bypass raw
    expect_unseen system_calls known unknown
}

test_a_path_that_is_too_long() {
    bypass deep
    expect_unseen long_paths
    expect_json '.lost_calls >= 2' info.json
    expect_json -s 'all(.call != "write")' job.rondo.jsonl
}

test_libaio_is_recorded_and_replayed() {
    bypass libaio
    expect_complete
    expect_all_written job.rondo
    expect_json -s 'map(select(.call == "libaio_read").bytes) == [4196] and
        map(select(.call == "io_getevents").result) == [12, 1, 1]' job.rondo.jsonl
    expect_exact_replay job.rondo strace -f -qq -o log -e trace=io_submit
    expect_equal '1 FSYNC 1 PREAD 12 PWRITE' "$(grep -oP 'IOCB_CMD_\K\w+' log | sort | uniq -c | xargs)"
}

test_a_child_without_the_tracer() {
    mkdir out
    echo 'int main(void) { return 0; }' >static.c
    $CC -static -o out/static static.c
    printf '%s\n' '#include <unistd.h>' '#include <sys/wait.h>' \
        'int main(void) { access("out", 0); if (fork() == 0) execl("out/static", "s", (char *)0); wait(0); }' >app.c
    compiler cc -o app app.c
    record_serial job.rondo ./app
    expect_unseen children static
}

# expect_script_lacks FILE_NAME...: the job's trace is whole, and the script's beside it says what it does not hold.
expect_script_lacks() {
    rondo info --json job.rondo >info.json
    expect_json '.complete and (.process_tree | not)' info.json
    rondo info --json job.*.rondo >info.json
    expect_json '.process_tree and .complete == false and .partial == false' info.json
    expect_equal "children $*" "$(jq -r '.unseen | map(.kind, (.files | map(sub(".*/"; "")) | sort)[]) | join(" ")' info.json)"
}

test_a_script_that_launches_an_mpi_job() {
    mkdir out
    rondo run -o job.rondo -- sh -c 'echo >a; "$@"; echo >b' sh "$MPIEXEC" -n 2 "$shared/stencil" 10 out
    expect_script_lacks job.rondo "${MPIEXEC##*/}"
}

test_a_script_that_becomes_a_launcher() {
    mkdir out
    rondo run -o job.rondo -- sh -c 'echo >a; exec "$@"' sh "$MPIEXEC" -n 2 "$shared/stencil" 10 out
    expect_script_lacks "${MPIEXEC##*/}"
    rm job.*.rondo
    rondo run -o job.rondo -- env "$MPIEXEC" -n 1 "$shared/stencil" 10 out
    expect_equal 'job.rondo 1 true' "$(echo ./*.rondo | xargs basename -a | xargs) $(rondo info --json job.rondo | jq -j '.ranks, " ", .complete')"
}

test_a_last_job_leaves_the_name_to_the_first() {
    mkdir out
    # shellcheck disable=SC2016 # for the inner shell
    rondo run -o job.rondo -- sh -c '"$0" -n 2 "$@"; exec "$0" -n 1 "$@"' "$MPIEXEC" "$shared/stencil" 10 out
    expect_equal 2 "$(rondo info --json job.rondo | jq .ranks)"
    for trace in job.*.rondo; do rondo info --json "$trace"; done >infos
    expect_json -s 'map(select(.process_tree | not).ranks) == [1]' infos
}

test_a_script_whose_child_becomes_a_rank() {
    mkdir out
    rondo run -o job.rondo -- sh -c 'echo >a; "$@"; echo >b' sh "$shared/stencil" 10 out
    expect_script_lacks job.rondo
}

test_a_script_that_becomes_a_rank() {
    mkdir out
    rondo run -o job.rondo -- sh -c 'echo >a; exec "$@"' sh "$shared/stencil" 10 out
    expect_script_lacks job.rondo
}

test_a_script_that_traces_a_command_apart() {
    rondo run -o job.rondo -- sh -c 'echo >a; rondo run -o inner.rondo -- cp a b; echo >c'
    expect_unseen children "$(command -v rondo)"
}

test_a_fork_without_handlers_is_recorded() {
    bypass child-_Fork
    expect_complete
    expect_equal 'child 4096 parent 2' "$(file_sizes out | xargs)"
    expect_all_written job.rondo
}

test_ranks_that_never_start_mpi() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/bypassing_io" child-_Fork
    expect_unseen ranks
    RONDO_OUTPUT=each.%p.rondo launch_traced 2 "$shared/bypassing_io" child-_Fork
    expect_equal 'true true' "$(for trace in each.*.rondo; do rondo info --json "$trace" | jq .complete; done | xargs)"
}

test_a_child_of_clone() {
    bypass child-clone
    expect_unseen children
}

test_a_child_of_a_raw_system_call() {
    bypass child-raw
    expect_unseen children
}

test_a_child_that_writes_from_its_parents_memory() {
    bypass child-borrowed
    expect_unseen children child
}

test_a_library_keeps_its_own_clone() {
    echo 'char *clone(char *text) { return text + 1; }' >own.c
    $CC -shared -fPIC -o libown.so own.c
    printf '%s\n' 'char *clone(char *); int access(const char *, int);' \
        'int main(void) { char path[] = "x."; return access(clone(path), 0); }' >app.c
    compiler cc -o app app.c "$PWD/libown.so"
    record_serial job.rondo ./app
    expect_complete
}

# library NAME FILE [FLAG...]: save() writes five bytes to out/FILE, and so does its constructor.
library() {
    cat >"$1.c" <<END
#include <fcntl.h>
#include <unistd.h>
__attribute__((constructor)) void save(void)
{
    int fd = open("out/$2", O_WRONLY | O_CREAT | O_APPEND, 0644);
    write(fd, "hello", 5);
    close(fd);
}
END
    $CC -w -shared -fPIC -o "$1.so" "$1.c" "${@:3}"
}

test_libraries_of_any_name_and_binding() {
    local name
    mkdir out
    for name in libmpi_helpers libmpi mca_io_mine libpmidata libnuma; do library $name $name; done
    library bound_now now -Wl,-z,now
    echo 'long write(int fd, const void *data, unsigned long size) { return size; }' >own_write.c
    $CC -shared -fPIC -o libown_write.so own_write.c
    library with_own_write empty -L. -lown_write -Wl,-rpath,"$PWD"
    printf '%s\n' '#include <dlfcn.h>' 'int main(int count, char **names) { while (*++names)' \
        '((void (*)(void))dlsym(dlopen(*names, RTLD_LAZY | RTLD_DEEPBIND), "save"))(); }' >app.c
    compiler cc -D_GNU_SOURCE -o app app.c
    record_serial job.rondo ./app ./libmpi*.so ./mca_*.so ./libpmi*.so ./libnuma.so ./bound_now.so ./with_own_write.so
    [[ -e out/empty && ! -s out/empty ]]
    rm out/empty
    expect_equal 6 "$(file_sizes out | grep -c ' 10$')"
    expect_all_written job.rondo
    expect_complete
}

test_mpi_through_dlsym() {
    local starts library
    library=$(ldd "$shared/rank_children_and_signals" | awk '$1 ~ /^libmpi(ch)?\.so/ { print $1 }')
    cat >app.c <<END
#include <dlfcn.h>
#include <mpi.h>
#define FIND(name) ((__typeof__(&name))dlsym(dlopen("$library", RTLD_NOW), #name))
int main(int count, char **words)
{
    count > 1 ? FIND(MPI_Init)(0, 0) : MPI_Init(0, 0);
    FIND(MPI_Barrier)(MPI_COMM_WORLD);
    return count > 1 ? FIND(MPI_Finalize)() : MPI_Finalize();
}
END
    compiler mpicc -o app app.c
    for starts in '' unseen; do
        RONDO_TREE=run record job.rondo 1 ./app $starts
        rondo info --json job.rondo >info.json
        expect_json '.complete == false and (.unseen | map(.kind)) == ["mpi"]' info.json
    done
}

test_a_signal_handler_in_an_mpi_call() {
    mkdir out
    record job.rondo 2 "$shared/rank_children_and_signals" waiting
    expect_complete
    expect_all_written job.rondo
    expect_exact_replay job.rondo launch 2
}

test_a_signal_handler_in_the_tracer() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/rank_children_and_signals" polling
    expect_complete
    expect_equal "$(stat -c %s out/checkpoint.0)" "$(rondo stats --json job.rondo | jq .calls.write.bytes)"
}

test_the_children_of_ranks() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/rank_children_and_signals" loaders | cat
    expect_complete
    expect_equal job.rondo "$(echo job*)"
    expect_all_written job.rondo
    expect_json '.ranks == 2' info.json
    expect_exact_replay job.rondo launch 2
}

test_the_children_of_ranks_that_are_killed() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch_traced 2 "$shared/rank_children_and_signals" killed >/dev/null 2>&1 || true
    await_saver
    rondo recover job.rondo.spool
    # The launcher may kill a helper within its last write.
    rm out/{outliver,persistent}.*
    expect_equal "$(file_sizes out)" "$(bytes_written out job.rondo | grep -v 'outliver\|persistent')"
    launch 2 rondo replay job.rondo --dir replayed --no-delay
}

test_a_pool_that_terminates_its_workers() {
    local method
    cat >job.py <<'END'
import multiprocessing, sys
def save(n):
    with open(f"out/{n}", "w") as file:
        file.write("hello")
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(3) as pool:
        pool.map(save, range(9))
END
    for method in spawn fork forkserver; do
        rm -rf out && mkdir out
        rondo run -o job.rondo -- /usr/bin/python3 -B job.py $method
        expect_complete
        expect_equal job.rondo "$(echo job*rondo*)"
        expect_all_written job.rondo
        rondo replay job.rondo --dir "$method" --no-delay
        expect_equal "$(file_sizes out)" "$(file_sizes "$method$PWD/out")"
    done
}

test_a_mount_behind_a_link() {
    local elsewhere name
    elsewhere=$(mktemp -d /dev/shm/link.XXXXXX)
    ln -s "$elsewhere" scratch
    ln -s "$elsewhere/target" single
    mkdir scratch/sub
    rondo run -o job.rondo -- sh -c 'for name in scratch/a scratch/sub/b single plain; do echo >$name; done'
    for name in scratch/a scratch/sub/b single plain; do
        df --output=target,fstype $name | tail -n 1 | xargs echo "$PWD/$name"
    done | sort >expected
    rm -r "$elsewhere"
    rondo counters job.rondo | awk -F '\t' '$4 == "POSIX_BYTES_WRITTEN" && $5 > 0 { print $6, $7, $8 }' | sort >actual
    expect_same expected actual
}

test_open_mpi_s_own_files_are_left_out() {
    rondo run -o job.rondo -- touch data.locktest.12 data_cid-0-31532.sm data.locktest data.sm data.12
    expect_equal 'data.12 data.locktest data.sm' "$(rondo dump --json job.rondo | jq -r '.file // empty' | grep -o 'data.*' | sort -u | xargs)"
}

test_two_callers_of_one_helper_are_two_sites() {
    cat >app.c <<'END'
#include <fcntl.h>
#include <unistd.h>
static int fd, calls;
__attribute__((noinline)) static void inner(int size) { calls += pwrite(fd, "123", size, 0) > 0; }
__attribute__((noinline)) static void helper(void) { inner(3); calls++; }
int main(void)
{
    fd = open("out", O_WRONLY | O_CREAT, 0644);
    for (int i = 0; i < 1000; i++) {
        for (int j = 0; j < 20; j++)
            helper();
        helper();
    }
    helper();
    return calls == 0;
}
END
    compiler cc -O1 -g -o app app.c
    RONDO_OUTPUT=job.rondo traced ./app
    printf '%s\n' '#include <rondo/trace.h>' 'int main(void) { rondo_error e;' \
        'rondo_cursor *cursor = rondo_cursor_open(rondo_open("job.rondo", &e), &e); rondo_cursor_seek(cursor, 0);' \
        'for (const rondo_call *c; (c = rondo_cursor_next(cursor));) printf("%s %zu\n", c->function->name, c->site->index); }' >sites.c
    $CC -o sites sites.c -I"$build/include" -L"$build/lib" -lrondo-reader -lzstd
    expect_equal '1 1000 20000' "$(./sites | grep pwrite | sort | uniq -c | awk '{ print $1 }' | sort -n | xargs)"
}

once=(test_open_mpi_s_own_files_are_left_out test_a_pool_that_terminates_its_workers test_a_mount_behind_a_link)
for_each_way run_cases "$@"
