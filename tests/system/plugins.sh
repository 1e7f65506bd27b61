#!/usr/bin/env bash
# Tests `rondo analyze` with its plugins, and `rondo stats --by`, against figures that follow from the source of the
# traced programs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# plugin SOURCE OUTPUT
plugin() {
    $CC -shared -fPIC -I"$root/include" "$1" -o "$2"
}

setup() {
    local name
    mkdir out
    for name in examples/{stencil,converge}.c tests/programs/reversed_ring.c; do compile "$name"; done
    record stencil.rondo 4 ./stencil 20 out
    record converge.rondo 3 ./converge 60 out
    record ring.rondo 3 ./reversed_ring
    plugin "$root/tests/programs/printing_plugin.c" probe.so
}

test_the_aggregation_table_follows_from_the_source() {
    local state=42 exchanges=0 collectives=0 step
    for ((step = 0; step < 60; step++)); do
        state=$((state * 6364136223846793005 + 1442695040888963407))
        exchanges=$((exchanges + 8 + (state >> 59 & 31)))
        collectives=$((collectives + 1 + (8 + (state >> 59 & 31)) / 4))
    done
    rondo analyze --plugin aggregate --json "$shared/converge.rondo" >table.json
    # Three histories, each with an open, a close and a block from each rank.
    expect_json --argjson e "$exchanges" --argjson c "$collectives" '.collective == {rank: $c, others: $c} and
        .blocking == {rank: ($e + 6), others: ($e + 3)} and .stdio == {rank: 15, others: 0} and
        ([.posix, .mpiio, .nonblocking] | unique) == [{rank: 0, others: 0}]' table.json
}

test_the_matrix_has_world_ranks() {
    rondo analyze --plugin matrix --json "$shared/ring.rondo" >matrix.json
    expect_json '.pairs == [range(3) | {from: ., to: ((. + 2) % 3), messages: 8, bytes: 264}]' matrix.json
}

test_handles_are_resolved() {
    rondo analyze --plugin "$shared/probe.so" --arg on=MPI_Send "$shared/ring.rondo" >sends
    expect_json -s --argjson line "$(line_of 'MPI_Send(' tests/programs/reversed_ring.c)" \
        'length == 15 and all(.peer == (.rank + 2) % 3 and .type_size == 24 and .bytes == 48 and .line == $line and
         .estimated == 1 and .replayed == 0)' sends
    rondo analyze --plugin "$shared/probe.so" --arg on=class:write --file plot_0+10 "$shared/stencil.rondo" >writes
    expect_json -s 'map(select(.depth == 1).parent) | unique == ["MPI_File_write_all"]' writes
    expect_json -s 'map(select(.depth == 0) | [.offset, .datatype]) == [(0, 256, 16384, 16640) | [., "MPI_DOUBLE"]]' writes
}

test_a_selector_that_can_match_nothing_is_mentioned() {
    expect_status 0 rondo analyze --plugin "$shared/probe.so" --arg on=pwrit,role:foo,H5Dwrite,role:sync "$shared/ring.rondo"
    expect_equal "'pwrit' 'role:foo'" "$(grep -o "for '[^']*'" stderr | cut -c 5- | paste -s -d ' ')"
}

test_a_plugin_watches_a_replay() {
    launch 3 rondo replay "$shared/ring.rondo" --dir replayed --plugin "$shared/probe.so" --arg on=MPI_Send >output
    expect_equal 15 "$(grep -o '"type_size":24[^}]*"replayed":1' output | wc -l)"
}

test_any_number_of_processes_gives_one_result() {
    local command processes
    for command in 'analyze --plugin matrix --plugin aggregate --plugin count' 'counters --all'; do
        # shellcheck disable=SC2086 # words
        rondo $command "$shared/stencil.rondo" >alone
        for processes in 3 5; do
            # shellcheck disable=SC2086
            launch "$processes" rondo $command "$shared/stencil.rondo" >together
            expect_same alone together
        done
    done
}

test_loops_add_up_to_the_calls() {
    local trace
    for trace in "$root"/tests/golden/*.rondo; do
        rondo dump "$trace" | sed -E 's/^[^ ]+ +([A-Za-z_0-9]+)\(.*/\1/' | sort | uniq -c | awk '{ print $2, $1 }' >expected
        rondo analyze --plugin count "$trace" | sort >actual
        expect_same expected actual
    done
}

# refused TEXT ARGUMENT...
refused() {
    expect_status 2 rondo analyze "${@:2}" "$shared/ring.rondo"
    grep -q "$1" stderr || fail "$(<stderr)"
}

test_bad_plugins_are_refused() {
    rondo plugin-template >count.c
    (($(wc -l <count.c) < 30))
    echo 'const int rondo_plugin_entry[32] = {99, 1};' >later.c
    echo 'int other;' >none.c
    sed 's/^    host->on_loops/    void lacking(void); lacking(); &/' count.c >lacking.c
    for name in later none lacking; do plugin $name.c $name.so; done
    refused 'ABI version 99' --plugin ./later.so
    refused rondo_plugin_entry --plugin ./none.so
    refused 'undefined symbol: lacking' --plugin ./lacking.so
    refused absent.so --plugin absent.so
    refused colour --plugin matrix --arg colour=red
    refused class:loud --plugin "$shared/probe.so" --arg on=class:loud
}

test_stats_by_group() {
    local by
    rondo stats --json "$shared/stencil.rondo" >all.json
    for by in site file rank node region; do
        rondo stats --json --by $by "$shared/stencil.rondo" >$by.json
        expect_json --slurpfile all all.json '([.groups[].calls.pwrite.count] | add) == $all[0].calls.pwrite.count' $by.json
    done
    expect_json --arg name "stencil.c:$(line_of 'pwrite(' examples/stencil.c) (write_private)" \
        '.groups[] | select(.name == $name).calls.pwrite.count == 256' site.json
    expect_json '[.groups[] | select(.name | test("restart_")).calls.pwrite.bytes] == [range(8) | 8192]' file.json
    rondo stats --json --by dataset "$root/tests/golden/v1-hdf5.rondo" |
        jq '[.groups[].calls.H5Dwrite.bytes // empty] | sort' >actual
    rondo dump --json "$root/tests/golden/v1-hdf5.rondo" |
        jq -s 'map(select(.call == "H5Dwrite")) | [group_by(.file, .args.dataset)[] | map(.bytes) | add] | sort' >expected
    expect_same expected actual
}

test_lines_come_only_from_the_binary_that_ran() {
    cp "$shared/reversed_ring" app
    record job.rondo 2 ./app
    mv app moved
    cp "$shared/stencil" app
    rondo stats --by site job.rondo | grep 'MPI_Send ' | grep -q 'app+0x'
    rondo stats --by site --exe moved job.rondo | grep 'MPI_Send ' | grep -q 'reversed_ring.c:'
    expect_status 2 rondo stats --by site --exe app job.rondo
}

test_lines_from_a_binary_without_a_build_id() {
    printf '%s\n' 'int access(const char *, int);' 'int main(void) { return access(".", 0); }' >app.c
    $CC -g -Wl,--build-id=none -o app app.c
    rondo run -o job.rondo -- ./app
    rondo stats --by site job.rondo | grep -q 'app.c:2 (main)'
    mv app moved
    sed -i '1s/^/\n/' app.c
    $CC -g -Wl,--build-id=none -o app app.c
    rondo stats --by site job.rondo | grep -q 'app+0x'
    rondo stats --by site --exe moved job.rondo | grep -q 'app.c:2 (main)'
    sed -i '1s/^/int other(void) { return 1; }/' app.c
    $CC -g -Wl,--build-id=none -o app app.c
    touch -r moved app
    rondo stats --by site job.rondo | grep -q 'app+0x'
}

test_a_summary_of_two_runs() {
    mkdir out
    record longer.rondo 3 "$shared/converge" 80 out
    expect_status 0 rondo diff --summary longer.rondo longer.rondo
    expect_status 1 rondo diff --summary --json "$shared/converge.rondo" longer.rondo
    expect_json '.calls | .MPI_Init.equal and [.MPI_Bcast | .a.count, .b.count, .equal] == [180, 240, false]' stdout
}

test_only_runtimes_are_passed_over() {
    cat >solver.cpp <<'END'
#include <cstdio>
extern "C" FILE *open_for(const char *path);
namespace cfd {
struct Grid { void save(const char *path); };
void Grid::save(const char *path) { std::fclose(open_for(path)); }
}
extern "C" void f() { cfd::Grid().save("grid"); std::remove("grid"); }
END
    printf '#include <stdio.h>\nFILE *open_for(const char *path) { return fopen(path, "w"); }\n' >io.c
    echo 'void f(void); int main(void) { f(); }' >main.c
    $CC -g -shared -fPIC io.c -o libnetcdf.so.19
    $MPICXX -s -shared -fPIC solver.cpp -o libcfd.so -Wl,--as-needed "$PWD/libnetcdf.so.19"
    $CC -g main.c -o app "$PWD/libcfd.so"
    rondo run -o job.rondo -- ./app
    rondo stats --by site --json --file grid job.rondo >sites.json
    expect_json --arg save "$(nm -DC libcfd.so | grep -o 'cfd::.*')" 'all(.groups[]; .name | startswith("libcfd.so+0x")) and
        ([.groups[].source.function] | sort) == [$save, $save, "f"]' sites.json
}

# Distributions put the work of jq in a library, beside the C library.
test_a_packaged_library_is_not_the_system() {
    echo 1 >input.json
    rondo run -o job.rondo -- jq . input.json
    rondo stats --by site --json --file input.json job.rondo >sites.json
    expect_json --arg library "$(ldd "$(command -v jq)" | grep -o -m 1 'libjq[.a-z]*' | head -n 1)" \
        '.groups | length > 0 and all(.name | startswith($library))' sites.json
}

run_cases "$@"
