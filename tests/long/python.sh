#!/usr/bin/env bash
# The Python package: built by pip from a git URL, and then tested away from the checkout on traces of real jobs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

python=$build/python/bin/python
[[ -x $python ]] || skip "no Python with the test packages; run tests/python_env $build/python"

# record_job NAME RANKS PROGRAM SIZE
record_job() {
    rm -rf out && mkdir out
    RONDO_OUTPUT=$1.rondo launch "$2" "$shared/$3" "$4" out
}

setup() {
    local name i
    mkdir source site
    cp -r "$root"/{python,src,include,configure.ac,wrappers.def} source
    git -C source init -q && git -C source add . && git -C source -c user.name=test -c user.email=test commit -qm Test
    CFLAGS='-Og -Wall -Wextra -Werror' "$python" -m pip wheel -q --no-deps --no-index --no-build-isolation \
        --no-cache-dir -w wheels "git+file://$PWD/source#subdirectory=python"
    (cd source/python && "$python" -c 'from setuptools import build_meta; build_meta.build_sdist("../../archives")')
    rm -rf source
    "$python" -m pip install -q --no-deps --no-index --target package wheels/rondo-*.whl
    for name in stencil taskfarm converge; do
        compile "examples/$name.c"
    done
    # shellcheck disable=SC2046 # flags
    compile examples/h5checkpoint.c $(parallel_hdf5)
    record_job stencil 4 stencil 200
    record_job taskfarm 3 taskfarm 300
    RONDO_TIMING=exact record_job h5checkpoint 2 h5checkpoint 2
    compile tests/programs/bottlenecks/posix.c
    RONDO_OUTPUT=slow.rondo launch 2 "$shared/posix" small-writes faulty
    compile tests/programs/bottlenecks/waiting.c
    RONDO_OUTPUT=waiting.rondo launch 4 "$shared/waiting" halo faulty
    # shellcheck disable=SC2046 # flags
    compile tests/programs/regions.c $(rondo config --cflags)
    RONDO_OUTPUT=regions.rondo launch 2 "$shared/regions"
    mkdir workflow
    (cd workflow && rondo run -o job.rondo -- "$root/tests/programs/workflow.sh" "$MPIEXEC" "$shared/stencil")
    for ((i = 0; i < 30; i++)); do
        for name in stencil taskfarm converge; do
            record_job "site/$name-$i" $((2 + i % 7 / 5 + i % 7 / 6)) "$name" $((50 + i * i / 3))
        done
        record_job "site/h5checkpoint-$i" $((1 + i % 3)) h5checkpoint $((1 + i % 4))
    done
}

run_python() {
    PYTHONPATH=$shared/package PYTHONDONTWRITEBYTECODE=1 MPLBACKEND=agg MPLCONFIGDIR=$PWD "$python" "$@"
}

test_the_wheel_needs_no_mpi() {
    ldd "$shared"/package/rondo/*.so >libraries
    grep -q libzstd libraries
    expect_equal 0 "$(grep -c mpi libraries)"
}

test_the_source_archive_builds_alone() {
    CFLAGS=-O0 "$python" -m pip install -q --no-deps --no-index --no-build-isolation --no-cache-dir --target package \
        "$shared"/archives/rondo-*.tar.gz
    expect_equal 4 "$(PYTHONPATH=package "$python" -c 'import rondo, sys; print(rondo.open(sys.argv[1]).info.ranks)' \
        "$shared/stencil.rondo")"
    expect_same "$root/src/analyze/report/report.css" package/rondo/fleet/report.css
}

test_the_example_draws_its_plot() {
    run_python "$root/examples/plot.py" "$shared/stencil.rondo" plot.png >stdout
    grep -q 'restart_' stdout
    expect_equal PNG "$(head -c 4 plot.png | tail -c 3)"
}

for file in "$root"/python/tests/test_*.py; do
    eval "$(basename "$file" .py)() { TRACES=\$shared run_python -m pytest -q -p no:cacheprovider --basetemp=tmp ${file@Q}; }"
done

run_cases "$@"
