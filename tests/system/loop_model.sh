#!/usr/bin/env bash
# Tests the loop tree: the process grid, and the formulas of `rondo dump --loops` and <rondo/model.h>. The listing of a
# halo exchange is compared with text that this file derives from the program's options. check_model compares every
# formula with the calls of a cursor. SEEDS (5) sets the number of random programs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/random_calls_lib.sh
. "$root/tests/random_calls_lib.sh"

setup() {
    compile tests/programs/grid_halo.c
    compile tests/programs/random_halo.c
    compile tests/programs/rank_patterns.c
    compile examples/stencil.c
    compile_random
    $CC -O2 -o "$shared/check_model" "$root/tests/programs/check_model.c" -I"$build/include" -L"$build/lib" \
        -lrondo-reader -lzstd
}

# check TRACE: leaves the listing in ./listing, and the checker's counts in ./counts.json.
check() {
    rondo dump --loops "$1" >listing
    "$shared/check_model" "$1" >counts.json
    expect_json '.exact > 0' counts.json
}

# halo SIZES PERIODIC [OPTION...]
halo() {
    rm -f job.rondo
    RONDO_OUTPUT=job.rondo launch "$((${1//x/*}))" "$shared/grid_halo" "$@"
    check job.rondo
}

expect_line() {
    grep -qF -- "$1" listing || fail "no '$1' in: $(cat listing)"
}

# Prints the listing's conditions and sends, with only their count, peer and tag.
listed_sends() {
    sed -nE -e 's/^ *(if .*:).*/\1/p' \
        -e 's/^ *MPI_Isend\((count=[^,]*), datatype=MPI_DOUBLE, (dest=.*, tag=[^,]*),.*/\1, \2/p' listing
}

listed_peers() {
    sed -nE 's/.*MPI_Isend.*dest=\(([^)]*)\).*/\1/p' listing | paste -sd '|'
}

# expected_sends DIMENSIONS BOUNDED_AXES [faces]: the same for grid_halo, whose neighbours are skipped on these axes.
expected_sends() {
    local direction axis step name names=(x y z) weights=(9 3 1) count moves peer condition shown=''
    for ((direction = 0; direction < 27; direction++)); do
        count=1 moves=0 peer='' condition=''
        for axis in 0 1 2; do
            step=$((direction / weights[axis] % 3 - 1)) name=${names[axis]}
            ((axis < $1 || step == 0)) || continue 2
            ((step == 0)) && count=$((count * 8)) || moves=$((moves + 1))
            ((axis < $1)) || continue
            case $step in
            -1) peer+=", $name-1" && [[ $2 == *$name* ]] && condition+=" and $name > 0" ;;
            1) peer+=", $name+1" && [[ $2 == *$name* ]] && condition+=" and $name < n$name-1" ;;
            0) peer+=", $name" ;;
            esac || true
        done
        ((moves == 1)) || [[ $moves -gt 1 && ${3-} != faces ]] || continue
        [[ -z $condition || $condition == "$shown" ]] || echo "if ${condition# and }:"
        shown=$condition peer=${peer#, }
        (($1 == 1)) || peer="($peer)"
        echo "count=$count, dest=$peer, tag=$direction"
    done
}

expect_sends() {
    expected_sends "$@" >expected
    listed_sends >actual
    expect_same expected actual
}

test_a_27_point_halo_reads_the_same_on_any_grid() {
    halo 3x3x3 -
    expect_line 'grid: nx = 3, ny = 3, nz = 3; rank = (x*ny + y)*nz + z'
    expect_sends 3 xyz
    (($(wc -l <listing) < 400)) || fail "$(wc -l <listing) lines"
    sed -E '/^(grid:|ranks )/d; s/, [0-9.]+%$//' listing >small
    halo 4x3x5 -
    expect_line 'grid: nx = 4, ny = 3, nz = 5;'
    sed -E '/^(grid:|ranks )/d; s/, [0-9.]+%$//' listing >large
    expect_same small large
}

test_separate_call_sites() {
    halo 3x3x3 - sites
    expect_sends 3 xyz
    halo 3x4 - sites faces dup
    expect_sends 2 xy faces
}

test_null_peers_get_their_direction() {
    halo 3x2x2 - null cart
    expect_line 'A peer outside the grid is MPI_PROC_NULL.'
    expect_sends 3 ''
    halo 4x3 y sendrecv
    expect_line 'dest=(x-1, y+1), sendtag=7, recvcount=8, recvtype=MPI_DOUBLE, source=(x+1, y-1), recvtag=7'
}

test_periodic_axes() {
    halo 3x3x3 xyz
    expect_line '; periodic in x, y, z'
    expect_sends 3 ''
    halo 3x4 y
    expect_equal 'grid: nx = 3, ny = 4; rank = x*ny + y; periodic in y' "$(head -n 1 listing)"
    expect_sends 2 x
}

test_lines_and_rings() {
    halo 4 -
    expect_sends 1 x
    halo 3 x
    expect_equal 'grid: nx = 3; rank = x; periodic in x' "$(head -n 1 listing)"
    expect_line 'dest={x-1,x+1}['
}

test_two_ranks_on_each_axis() {
    halo 2x2x2 -
    expect_sends 3 xyz
    halo 2x2 xy faces
    expect_line 'periodic in x, y'
    expect_line 'dest={(x+1, y),(x, y+1),(x, y+1),(x+1, y)}['
}

test_offsets_use_coordinates() {
    halo 3x4 - faces output
    expect_line 'offset=8*x + 24*y'
    # The listing's x is always the axis that varies slowest.
    halo 3x4 - faces output xfast
    expect_line 'grid: nx = 4, ny = 3;'
    expect_line 'offset=8*rank'
}

test_exchanges_axis_by_axis() {
    local options
    for options in axes 'axes apart' 'axes apart solver'; do
        # shellcheck disable=SC2086 # several words
        halo 3x4 - $options
        expect_equal 'x-1, y|x+1, y|x, y-1|x, y+1' "$(listed_peers)"
        expect_equal '2 0' "$(grep -c MPI_Waitall listing) $(grep -c 'on rank' listing)"
    done
}

test_varying_trips_and_sizes() {
    halo 3x3 - solver
    expect_sends 2 xy
    halo 3x3 - varied
    expect_line 'MPI_Isend(count=varies(65..72), datatype=MPI_DOUBLE, dest=(x-1, y)'
}

test_the_stencil_example() {
    mkdir out
    local ranks
    for ranks in 4 6; do
        RONDO_OUTPUT=$ranks.rondo launch "$ranks" "$shared/stencil" 20 out
        check "$ranks.rondo"
        expect_line "grid: nx = $((ranks / 2)), ny = 2;"
        expect_equal 'x-1, y|x+1, y|x, y-1|x, y+1' "$(listed_peers | cut -d '|' -f 1-4)"
    done
}

test_other_patterns_claim_no_grid() {
    mkdir out
    local pattern
    for pattern in butterfly strides names; do
        RONDO_OUTPUT=$pattern.rondo launch 8 "$shared/rank_patterns" 10 out "$pattern"
        check "$pattern.rondo"
        expect_json '.dimensions == 0' counts.json
    done
    RONDO_OUTPUT=job.rondo launch 8 "$shared/rank_patterns" 10 out subcommunicators
    check job.rondo
}

# from_source NAME RANKS STATEMENTS: traces an MPI program that has the variables rank and size.
from_source() {
    printf '%s\n' '#include <mpi.h>' '#define W MPI_COMM_WORLD' 'static char in[99], out[99]; MPI_Status status;' \
        'int main(void) { int rank, size; MPI_Init(0, 0); MPI_Comm_rank(W, &rank); MPI_Comm_size(W, &size);' \
        '#define SWAP(n, to, from) MPI_Sendrecv(out, n, MPI_CHAR, to, 0, in, 99, MPI_CHAR, from, 0, W, &status)' \
        "$3" 'return MPI_Finalize(); }' >"$1.c"
    compiler mpicc -o "$1" "$1.c"
    RONDO_OUTPUT=$1.rondo launch "$2" "./$1"
    check "$1.rondo"
}

test_all_to_all_is_no_grid() {
    from_source pairs 9 'for (int i = 1; i < size; i++) SWAP(1, (rank + i) % size, (rank + size - i) % size);'
    expect_json '.dimensions == 0' counts.json
}

test_one_odd_rank_rules_a_grid_out() {
    from_source line 60 'int up = rank == 37 || rank == size - 1 ? MPI_PROC_NULL : rank + 1;
        SWAP(1, up, rank == 38 || rank == 0 ? MPI_PROC_NULL : rank - 1);'
    expect_json '.dimensions == 0' counts.json
}

test_two_values_are_listed() {
    from_source two 2 'SWAP(11 - 3 * rank, 1 - rank, 1 - rank);
        for (int i = 0; i < 2; i++) SWAP(20 + 7 * i, 1 - rank, 1 - rank);
        for (int i = 0; i < 3; i++) SWAP(40 + 7 * i, 1 - rank, 1 - rank);'
    expect_line 'sendcount={11,8}[rank],'
    expect_line 'sendcount={20,27}[i],'
    expect_line 'sendcount=40 + 7*i,'
    expect_line 'rank=rank)'
}

random_program() {
    RONDO_OUTPUT=job.rondo launch "$((2 + $1 % 4))" "$shared/random_calls" "$1" $((1 + $1 % 7))
    check job.rondo
}

test_random_programs() {
    each_seed random_program "${SEEDS:-5}"
}

random_halo() {
    RONDO_OUTPUT=job.rondo launch "$((4 + $1 % 9))" "$shared/random_halo" "$1"
    check job.rondo
    expect_json '.dimensions > 0' counts.json
}

test_random_halo_exchanges() {
    each_seed random_halo "$((3 * ${SEEDS:-5}))"
}

# These jobs are wide enough that a few ranks stand for all. The checker reads every rank.
test_wide_jobs() {
    local ranks
    for ranks in 2400 2520 2560 2760 2816 2944 3072 3456; do
        "$build/bench/simulate" formulas "$ranks" job.rondo >/dev/null
        check job.rondo
        expect_json '.exact > 10 * .unknown' counts.json
    done
    "$build/bench/simulate" stencil 4352 job.rondo >/dev/null
    check job.rondo
    expect_json '.unknown == 0' counts.json
    expect_line 'ranks 0-4351:'
    expect_line 'starts=[16*x, 16*y, 16*z]'
    rondo dump --loops --rank 100-3000 job.rondo >listing
    expect_line 'ranks 100-3000:'
}

# Both ranks have one long root, which is listed in parts.
test_long_irregular_streams() {
    from_source long 2 'for (unsigned i = 0, r = 1; i < 40000; i++) switch ((r = r * 1103515245 + 12345) >> 16 & 3) {
        case 0: SWAP(r >> 26, 1 - rank, 1 - rank); break;
        case 1: SWAP((r >> 27) + rank, rank, rank); break;
        case 2: MPI_Barrier(MPI_COMM_SELF); break;
        case 3: MPI_Comm_size(MPI_COMM_SELF, &size); }'
    expect_equal 1 "$(grep -c '^rank' listing)"
    (($(wc -l <listing) > 20000)) || fail "only $(wc -l <listing) lines"
    expect_line MPI_Finalize
}

run_cases "$@"
