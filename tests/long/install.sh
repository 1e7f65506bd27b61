#!/usr/bin/env bash
# Tests that an installed Rondo works without its source tree. The setup runs `make install` with DESTDIR in a copy of
# the checkout, moves the result, and deletes the copy.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    mkdir checkout
    (cd "$root" && cp -a Makefile config.mk wrappers*.def mk bench docs examples include packaging src "$shared/checkout")
    cp -a "$build" checkout/build
    MAKEFLAGS='' make -C checkout install DESTDIR="$shared/stage" prefix=/opt/rondo mandir=/opt/rondo/share/man
    mv stage/opt/rondo prefix
    rm -r checkout stage
    cp "$root/examples/stencil.c" "$root/tests/programs/count_calls.c" .
}

use_installed_tree() {
    PATH=$shared/prefix/bin:${PATH#*:}
    export HOME=$PWD PKG_CONFIG_PATH=$shared/prefix/lib/pkgconfig
    mkdir out
}

test_records_and_replays() {
    use_installed_tree
    # The original checkout still exists, so watch that nothing reaches for it.
    strace -f -e trace=%file -o accesses rondo-mpicc -o app "$shared/stencil.c"
    record job.rondo 1 ./app 20 out
    strace -f -e trace=%file -A -o accesses rondo replay job.rondo --dir alone
    rondo config --libs >>accesses
    grep -qF "$shared/prefix/lib/librondo-$MPI.a" accesses
    expect_equal '' "$(grep -F -e "$root/" -e "$build/" accesses)"
    expect_faithful_replay job.rondo 1
}

# shellcheck disable=SC2046 # the flags are lists
test_pkg_config_builds_a_tracer_and_a_reader() {
    use_installed_tree
    "$MPICC" -o app "$shared/stencil.c" $(pkg-config --libs rondo)
    $CC -o count_calls "$shared/count_calls.c" $(pkg-config --cflags --libs rondo-reader)
    record job.rondo 3 ./app 20 out
    expect_equal 60 "$(./count_calls job.rondo MPI_Allreduce)"
}

# shellcheck disable=SC2016 # backquotes of Markdown
test_the_tutorial_plugin_builds_and_runs() {
    use_installed_tree
    rondo-mpicc -g -o app "$shared/stencil.c"
    record job.rondo 2 ./app 20 out
    awk '/^```c$/ { file = ++count == 1 ? "small.c" : "matching.c"; next } /^```$/ { file = "" } file { print >file }' \
        "$root/docs/plugins.md"
    sed -n '/^```sh$/,/^```$/{//!p}' "$root/docs/plugins.md" | grep -v mpiexec | bash -e >output
    grep -qx 'MPI_Allreduce 40' output
    grep -qE '^ *128 .*stencil.c:[0-9]+ \(write_private\)' output
    $CC -shared -fPIC -I"$root/include" matching.c -o matching.so
    expect_equal '40 2' "$(rondo analyze --plugin ./matching.so job.rondo | cut -d ' ' -f 1 | sort | uniq -c |
        awk '{ print $1 }' | uniq -c | awk '{ print $1, $2 }')"
}

test_the_modulefile_turns_tracing_on_and_off() {
    local modules=(/usr/lib/*/modulecmd.tcl) before=$PATH
    export HOME=$PWD MODULEPATH=$shared/prefix/share/modulefiles LD_PRELOAD=$build/yield.so
    install -d -m 1777 "$shared/prefix/var/log/rondo"
    "$MPICC" -o app "$shared/stencil.c"
    mkdir out

    eval "$(tclsh "${modules[0]}" bash load rondo)"
    timeout -k 5 200 "$MPIEXEC" -n 2 ./app 20 out </dev/null
    expect_equal "$shared/prefix/bin/rondo" "$(command -v rondo)"
    eval "$(tclsh "${modules[0]}" bash unload rondo)"

    expect_equal "$before $build/yield.so" "$PATH $LD_PRELOAD${RONDO_LOGDIR-}"
    rondo stats --json "$shared"/prefix/var/log/rondo/2*/*/*/*app*.rondo >stats.json
    expect_json '.calls.MPI_Allreduce.count == 40' stats.json
}

test_every_command_has_a_man_page() {
    local name
    for name in $(ls "$shared/prefix/bin") $(rondo --help | awk '/^$/ { on = 0 } on { print "rondo-" $1 } /^Commands/ { on = 1 }'); do
        grep -q '^\.TH' "$shared/prefix/share/man/man1/$name.1"
    done
}

run_cases "$@"
