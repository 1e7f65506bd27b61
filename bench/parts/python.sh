# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# The Python package: the rate of events(), the memory of to_parquet(), and the time of the fleet view.

"$root/tests/python_env" "$build/python"
"$build/python/bin/python" -m pip install -q --no-deps --no-index --no-build-isolation --target "$programs/package" "$root/python"

run_python() {
    PYTHONPATH=$programs/package "$build/python/bin/python" "$@"
}

must_run rondo 1 percall pwrite 10000000 out/data && has_all rondo 10000000 pwrite && cp log/job.rondo writes.rondo
must_run rondo 2 stencil 200000 out && has_all rondo 400000 MPI_Allreduce && cp log/job.rondo steps.rondo
must_run rondo 2 percall pwrite 25000000 out/data && has_all rondo 50000000 pwrite && cp log/job.rondo long.rondo
rm -rf out/*

table 'Millions of calls in a second from events()' Trace 'All columns' 'In batches of a million' 'Five columns'
for trace in 'writes percall pwrite' 'steps stencil'; do
    # shellcheck disable=SC2046 # figures
    row "\`${trace#* }\`" $(run_python "$root/bench/tools/time_python_package.py" rates "${trace%% *}.rondo" "$REPEATS")
done

table 'to_parquet() on 50 million calls' Seconds 'Peak memory, MB' 'Files, MB'
# shellcheck disable=SC2046
row $(run_python "$root/bench/tools/time_python_package.py" parquet long.rondo "$programs/parquet")

mkdir -p site/0
for ((i = 0; i < 34; i++)); do
    for name in stencil converge taskfarm; do
        must_run rondo $((2 + i % 3)) "$name" $((50 + i * i / 3)) out
        cp log/job.rondo "site/0/$name-$i.rondo"
    done
done
for ((i = 1; i < 99; i++)); do cp -r site/0 "site/$i"; done
table 'The fleet view' Traces 'Calls in each' Seconds
# shellcheck disable=SC2046
row $(run_python "$root/bench/tools/time_python_package.py" fleet site fleet.html)
