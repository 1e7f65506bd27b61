#!/usr/bin/env bash
# Replay stays inside its directories, and refuses with one message before it has changed anything.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/touch_paths.c
    compile examples/stencil.c
    cat >graph.c <<'EOF'
#include <mpi.h>
int main(int argc, char **argv)
{
    MPI_Comm graph;
    MPI_Init(&argc, &argv);
    PMPI_Comm_dup(MPI_COMM_WORLD, &graph);
    MPI_Barrier(graph);
    return MPI_Finalize();
}
EOF
    rondo-mpicc -o graph graph.c
}

record_writes() {
    RONDO_OUTPUT=job.rondo launch 1 "$shared/touch_paths" "$@"
}

# expect_refusal WORDS RANKS OPTION...
expect_refusal() {
    find . ! -name 'std*' ! -name 'tree.*' ! -name . -printf '%p %s %T@\n' | sort >tree.before
    expect_status 2 launch "$2" rondo replay job.rondo "${@:3}"
    expect_equal 1 "$(wc -l <stderr)"
    grep -qF -- "$1" stderr || fail "$(cat stderr)"
    find . ! -name 'std*' ! -name 'tree.*' ! -name . -printf '%p %s %T@\n' | sort >tree.after
    expect_same tree.before tree.after
}

test_an_untraced_member_of_a_datatype_is_refused() {
    printf '%s\n' '#include <mpi.h>' 'int main(void) { MPI_Datatype types[2] = {MPI_INT}, both; MPI_Init(0, 0);' \
        'PMPI_Type_contiguous(2, MPI_INT, &types[1]);' \
        'MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, types, &both); return MPI_Finalize(); }' >app.c
    rondo-mpicc -o app app.c
    RONDO_OUTPUT=job.rondo launch 1 ./app
    expect_refusal 'MPI_Type_create_struct, and it uses a handle' 1 --dir replayed
}

test_dot_dot_stops_at_the_directory() {
    record_writes "/../../../../../../../../..$PWD/victim" 0
    echo old >victim
    launch 1 rondo replay job.rondo --dir replayed
    expect_equal old "$(cat victim)"
    expect_equal 3 "$(stat -c %s "replayed$PWD/victim")"
}

test_links_are_not_followed() {
    mkdir out
    record_writes out/file 0
    mkdir -p "replayed$PWD"
    ln -s "$PWD/out" "replayed$PWD/out"
    expect_refusal 'symbolic link' 1 --dir replayed --force
    rm "replayed$PWD/out" && mkdir "replayed$PWD/out"
    ln -s "$PWD/out/file" "replayed$PWD/out/file"
    expect_refusal 'symbolic link' 1 --dir replayed --force
    ln -f out/file "replayed$PWD/out/file"
    expect_refusal 'hard link' 1 --dir replayed --force
}

test_existing_files_need_force() {
    mkdir out
    RONDO_OUTPUT=job.rondo launch 3 "$shared/stencil" 10 out
    launch 3 rondo replay job.rondo --dir replayed
    expect_refusal --force 3 --dir replayed
    launch 3 rondo replay job.rondo --dir replayed --force
}

test_maps_take_the_longest_whole_prefix() {
    mkdir -p a/b ab
    record_writes a/one 0 a/b/two 0 ab/three 0
    launch 1 rondo replay job.rondo --dir rest --map "$PWD/a/b/=deep" --map "$PWD/a=new/shallow"
    expect_equal "deep/two new/shallow/one rest$PWD/ab/three" "$(find deep new rest -type f | sort | xargs)"
}

test_a_dry_run_counts_only_what_is_touched() {
    record_writes sparse 0 sparse 5 sparse $((1 << 33)) small 0
    rondo replay job.rondo --dir replayed --dry-run --json >needs.json
    expect_json '.ranks == 1 and .bytes == 3 * 4096 and .files == 2' needs.json
    [[ ! -e replayed ]]

    mkdir out
    RONDO_OUTPUT=job.rondo launch 4 "$shared/stencil" 20 out
    rondo replay job.rondo --dry-run --json >needs.json
    expect_json --argjson used "$(space_of out)" \
        '.ranks == 4 and .bytes == $used and .directories == []' needs.json
    rondo replay --dry-run --json --map "$PWD/out=mapped" -- job.rondo >needs.json
    expect_json '.bytes > 0 and [.directories[].bytes] == [.bytes]' needs.json
}

# The program brings its own pread, which claims a petabyte without the test having to read one.
test_too_little_space_is_refused() {
    cat >reader.c <<'EOF'
#include <unistd.h>
ssize_t pread(int fd, void *buffer, size_t size, off_t offset) { return (ssize_t)size; }
EOF
    cat >app.c <<'EOF'
#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int fd = open("huge", O_RDONLY);
    for (off_t i = 0; i < 1000000; i++)
        if (pread(fd, argv[0], (size_t)argc << 30, i << 30) < 0)
            return 1;
    return MPI_Finalize();
}
EOF
    touch huge
    rondo-mpicc -U_FORTIFY_SOURCE -o app app.c reader.c
    RONDO_OUTPUT=job.rondo launch 1 ./app
    expect_refusal 'too little space' 1 --dir replayed
}

test_an_untraced_handle_is_refused() {
    RONDO_OUTPUT=job.rondo launch 2 "$shared/graph"
    expect_refusal MPI_Barrier 2 --dir replayed
}

test_a_refused_replay_leaves_no_trace_if_its_first_rank_cannot_remove_it() {
    RONDO_OUTPUT=job.rondo launch 3 "$shared/stencil" 1 .
    local replay=(rondo replay job.rondo --dir replayed --record "$PWD/new.rondo")
    expect_status 2 launch 1 strace -DD -o /dev/null -P "$PWD/new.rondo" -e inject=unlinkat:error=EINTR "${replay[@]}" : \
        -n 1 "${replay[@]}"
    grep -q 'has 3 ranks' stderr
    [[ ! -e new.rondo ]]
}

test_bad_options_are_named() {
    record_writes file 0
    expect_refusal --dir 1
    expect_refusal --speed 1 --dir replayed --speed 0
    expect_refusal --map 1 --dir replayed --map relative=path
    expect_refusal --layer 1 --dir replayed --layer stdio
    expect_refusal '--bogus is not an option' 2 --dir replayed --bogus --seed x --record new.rondo
    expect_refusal '--seed needs a value' 2 --dir replayed --seed
    expect_refusal 'give one trace' 2 --dir replayed -- job.rondo
    rondo replay --bogus --help | grep '^usage:'
    expect_refusal 'Not a directory' 1 --dir file/below
    expect_refusal 'has 1 ranks' 2 --dir replayed
    expect_refusal 'has 1 ranks' 2 --dir replayed --record new.rondo
    expect_refusal 'it exists' 1 --dir replayed --force --record job.rondo
    expect_refusal 'dry run' 1 --dry-run --record new.rondo
    expect_refusal 'needs a directory' 1 --dir replayed --map "$PWD/file=elsewhere"
}

run_cases "$@"
