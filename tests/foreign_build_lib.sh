# shellcheck shell=bash
# shellcheck disable=SC2154 # lib.sh sets the variables
# For the tests that build Rondo for another system, and run other test files on that build. Source it after lib.sh.

# write_script FILE: makes a shell script from the standard input.
write_script() {
    mkdir -p "${1%/*}"
    { echo '#!/bin/sh' && cat; } >"$1"
    chmod +x "$1"
}

# build_in DIR TARGET CONFIGURE_ARGUMENT...: builds out of tree, into DIR/build. An earlier build is brought up to date.
build_in() (
    mkdir -p "$1"
    cd "$1" || exit
    unset MAKEFLAGS MAKELEVEL MPICC MPICXX MPIFORT MPIEXEC
    [[ config.mk -nt $root/configure ]] || "$root/configure" --quiet --enable-werror "${@:3}"
    # shellcheck disable=SC2086 # a list
    make -j "${JOBS:-2}" $2 >/dev/null
)

# relay LABEL COMMAND...: runs a test file, and prints its results with the label before each name.
relay() {
    local output status=0
    output=$("${@:2}" 2>&1 </dev/null) || status=$?
    sed -E "s/^(ok|not ok|skipped) /&$1: /" <<<"$output"
    ((status == 0)) || grep -q '^not ok ' <<<"$output" || echo "not ok $1: ${*:2}: exit status $status"
    [[ -n $output ]] || echo "not ok $1: ${*:2}: it printed no result"
    return "$status"
}
