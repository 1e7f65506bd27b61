#!/usr/bin/env bash
# Checks `rondo counters` against values that follow from the source of the traced programs. bench/parts/counters.sh
# compares the counters with those of Darshan itself.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    mkdir out
    compile examples/stencil.c
    record job.rondo 4 ./stencil 10 out
}

# expect_counters ROWS RANK FILE_ENDING NAME=VALUE...
expect_counters() {
    local pair
    for pair in "${@:4}"; do
        expect_equal "$pair" "$(awk -F '\t' -v rank="$2" -v file="$3\$" -v name="${pair%=*}" \
            '$2 == rank && $4 == name && $6 ~ file { print $4 "=" $5 }' "$1")"
    done
}

test_rows_have_the_parsers_columns() {
    rondo counters "$shared/job.rondo" | awk -F '\t' '!/^(#|$)/ { print NF, $7, $8 }' | sort -u >actual
    expect_equal "8 $(df --output=target,fstype "$shared" | awk 'END { print $1, $2 }')" "$(<actual)"
}

test_a_private_file() {
    rondo counters "$shared/job.rondo" >rows
    expect_counters rows 2 restart_000010.r2 POSIX_{OPENS=1,WRITES=32,BYTES_WRITTEN=8192,MAX_BYTE_WRITTEN=16127} \
        POSIX_{SEQ_WRITES=31,CONSEC_WRITES=0,SIZE_WRITE_100_1K=32,STRIDE1_STRIDE=256,STRIDE1_COUNT=31,MODE=420} \
        POSIX_{ACCESS1_ACCESS=256,ACCESS1_COUNT=32,RW_SWITCHES=0} "POSIX_FILE_ALIGNMENT=$(stat -c %o "$shared/job.rondo")"
}

test_a_shared_file_is_reduced_unless_asked_not_to_be() {
    rondo counters "$shared/job.rondo" >rows
    expect_counters rows -1 plot_000010.dat MPIIO_{COLL_OPENS=4,COLL_WRITES=4,INDEP_WRITES=0,VIEWS=4,BYTES_WRITTEN=32768}
    rondo counters --per-rank "$shared/job.rondo" >rows
    expect_counters rows 3 plot_000010.dat MPIIO_{COLL_WRITES=1,BYTES_WRITTEN=8192}
}

test_bin_edges_switches_and_failures() {
    cat >app.py <<'END'
import os
fd = os.open("data", os.O_RDWR | os.O_CREAT)
for size in 100, 101, 1024, 1025:
    os.write(fd, bytes(size))
os.read(fd, 10)
os.write(os.dup(fd), b"x")
os.fsync(fd)
try:
    os.pread(fd, 1, -5)
except OSError:
    pass
END
    rondo run -o job.rondo -- python3 app.py
    rondo counters job.rondo >rows
    expect_counters rows 0 /data POSIX_SIZE_WRITE_{0_100=2,100_1K=2,1K_10K=1} POSIX_{OPENS=2,DUPS=1,FSYNCS=1} \
        POSIX_{READS=1,BYTES_READ=0,RW_SWITCHES=2,SEQ_WRITES=4,CONSEC_WRITES=4,MAX_BYTE_WRITTEN=2250}
}

test_datasets() {
    # shellcheck disable=SC2046 # the flags are a list
    compile examples/h5checkpoint.c $(parallel_hdf5)
    mkdir out
    record job.rondo 2 "$shared/h5checkpoint" 1 out
    rondo counters job.rondo >rows
    expect_counters rows -1 chk_0000 H5F_{OPENS=2,USE_MPIIO=1}
    expect_counters rows -1 :/var07 H5D_{WRITES=2,BYTES_WRITTEN=65536,REGULAR_HYPERSLAB_SELECTS=2,DATASPACE_NDIMS=4} \
        H5D_{DATATYPE_SIZE=8,USE_MPIIO_COLLECTIVE=1}
}

test_totals_and_the_performance_estimate() {
    rondo counters --json "$shared/job.rondo" >all.json
    expect_json '.estimated and .totals.POSIX.POSIX_BYTES_WRITTEN == 65536' all.json
    expect_json '[.records[] | select(.module == "POSIX")] as $all | .performance.POSIX.seconds -
        ([$all[] | select(.rank >= 0).counters | .POSIX_F_WRITE_TIME + .POSIX_F_META_TIME] | max) -
        ([$all[] | select(.rank < 0).counters.POSIX_F_SLOWEST_RANK_TIME] | add) | fabs < 1e-8' all.json
    rondo counters "$shared/job.rondo" | grep -q '^# metadata: times = estimates'
}

run_cases "$@"
