#!/usr/bin/env bash
# Traces existing programs, such as tar, sqlite3, fio and Python, with `rondo run`. The bytes read and written in each
# file must equal those that strace sees, and the replay must write the same files.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# compare_with_strace COMMAND...: one run is watched by both.
compare_with_strace() {
    mkdir -p out
    strace -ff -qq -y -s 0 -o log -e trace=read,write,pread64,pwrite64,readv,writev,preadv,pwritev \
        rondo run -o job.rondo -- "$@" >/dev/null
    expect_equal job.rondo "$(find . -maxdepth 1 -name 'job*' -printf '%P\n')"
    cat log.* | sed -nE "s|^p?(read\|write)[v64]*\([0-9]+<$PWD/out/([^>]*)>.* = ([0-9]+)$|\2 \1 \3|p" | sum_up >expected
    # shellcheck disable=SC2016 # a variable of jq
    rondo dump --json job.rondo | jq -r --arg out "$PWD/out/" 'select(.bytes and (.file | startswith($out))) |
        "\(.file | ltrimstr($out)) \(if .call | test("write|put|print") then "write" else "read" end) \(.bytes)"' |
        sum_up >actual
    expect_same expected actual
    rondo replay job.rondo --dir replayed --no-delay
    expect_equal "$(file_sizes out)" "$(file_sizes "replayed$PWD/out")"
}

sum_up() {
    awk '$3 > 0 { sum[$1 " " $2] += $3 } END { for (key in sum) print key, sum[key] }' | sort
}

test_tar() {
    mkdir -p out/in/deep out/again
    seq 100000 >out/in/numbers
    seq 100 >out/in/deep/few
    compare_with_strace sh -c 'cd out && tar cf all.tar in && tar xf all.tar -C again'
}

test_sqlite() {
    compare_with_strace sqlite3 out/data.db 'create table t(x); insert into t select randomblob(900)
        from generate_series(1, 2000); delete from t where rowid % 3 = 0; select count(*) from t'
}

test_fio_with_threads() {
    compare_with_strace fio --name=job --directory=out --thread --numjobs=3 --size=1m --rw=randrw --bs=4k
    expect_json -s 'map(select(.call == "pread").thread) | unique | length == 3' <(rondo dump --json job.rondo)
}

test_python_multiprocessing() {
    cat >pool.py <<'END'
import multiprocessing
def produce(n):
    with open(f"out/part{n}", "wb") as part:
        part.write(bytes(1000 * n))
def consume(n):
    with open(f"out/part{n}", "rb") as part:
        return len(part.read())
with multiprocessing.get_context("fork").Pool(3) as pool:
    pool.map(produce, range(1, 20), 1)
    assert sum(pool.map(consume, range(19, 0, -1), 1)) == 190000
END
    compare_with_strace /usr/bin/python3 pool.py
}

test_a_shell_pipeline_that_clears_the_environment() {
    mkdir out
    seq 5000 >out/input
    rondo run -o job.rondo -- bash -c 'env -i /usr/bin/sort -r out/input >out/sorted; echo head >out/joined
        sed s/1/one/ out/sorted | cut -c 1-3 >>out/joined'
    expect_equal "$(file_sizes out | grep -v input)" "$(bytes_written out job.rondo)"
    expect_exact_replay job.rondo
}

test_a_script_that_removes_the_spool_is_told() {
    RONDO_SPOOL=spool rondo run -o job.rondo -- sh -c 'seq 9 >a; cp a b; rm -r spool; echo >c' 2>&1 | grep -q 'spool was removed'
    rondo info --json job.rondo >info.json
    expect_json '.complete == false' info.json
}

test_a_relative_config_holds_in_other_directories() {
    echo layers=posix >site.conf
    mkdir out
    RONDO_CONFIG=site.conf rondo run -o job.rondo -- sh -c 'cd out; seq 9 >a; sed s/1/2/ a; true' >/dev/null
    expect_equal posix "$(rondo dump --json job.rondo | jq -r .layer | sort -u)"
}

test_converge_replays_with_the_same_system_calls() {
    local calls=(strace -qq -y -s 0 -e 'trace=openat,write,lseek,close' -ff -o)
    compile examples/converge.c
    mkdir out
    RONDO_OUTPUT=job.rondo launch 2 "${calls[@]}" job.log "$shared/converge" 200 "$PWD/out"
    launch 2 "${calls[@]}" replay.log rondo replay job.rondo --dir replayed --no-delay
    grep -h /out/history job.log.* | sed 's/[0-9]*</</g' >expected
    grep -h /out/history replay.log.* | sed "s/[0-9]*</</g; s|$PWD/replayed||g" >actual
    expect_same expected actual
}

run_cases "$@"
