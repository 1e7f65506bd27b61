#!/usr/bin/env bash
# A replay finds and leaves the files that the job did: links, sizes, listings and files that were removed while open.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# record_script SCRIPT: runs it in ./out.
record_script() {
    mkdir -p out
    (cd out && rondo run -o ../job.rondo -- sh -ec "$1" >/dev/null)
}

replay() {
    rondo replay job.rondo --dir replayed --no-delay --json "$@" >summary
}

describe_tree() {
    find "$1" ! -type d -printf '%P %y %n ' \( -type f -printf %s -o -true \) -printf '\n' | sort
}

expect_same_tree() {
    replay
    expect_json '.differed == 0 and (.layers | all(.replay_bytes == .original_bytes))' summary
    describe_tree out >tree.expected
    describe_tree "replayed$PWD/out" >tree.actual
    expect_same tree.expected tree.actual
}

test_links_lead_to_the_same_data() {
    # shellcheck disable=SC2016
    record_script 'mkdir step; head -c 70000 /dev/zero >step/data; ln -s step latest; ln -s "$PWD/step/data" absolute
        ln step/data second; ln -s ../second step/up; ln -s nowhere dangling; echo more >>second
        for name in latest/data absolute second step/up; do dd if=$name of=/dev/null status=none; done'
    expect_same_tree
    expect_equal step "$(readlink "replayed$PWD/out/latest")"
    expect_equal "$PWD/replayed$PWD/out/step/data" "$(realpath "replayed$PWD/out/absolute")"
}

test_a_link_that_is_replaced() {
    record_script 'for step in 1 2 3; do head -c ${step}000 /dev/zero >data$step; ln -sf data$step latest
        dd if=latest of=/dev/null status=none; done'
    expect_same_tree
    expect_equal data3 "$(readlink "replayed$PWD/out/latest")"
}

test_an_input_is_found_through_a_link_that_the_job_made() {
    mkdir -p out/inputs
    head -c 12345 /dev/urandom >out/inputs/mesh
    record_script 'ln -s inputs/mesh fort.10; dd if=fort.10 of=copy status=none'
    expect_same_tree
}

test_links_cannot_lead_out() {
    local link
    mkdir outside
    record_script "ln -s $PWD/outside/a absolute; echo new >absolute; ln -s ../../../../../../../../../..$PWD/outside up
        echo new >up/b; echo new >../outside/c; ln ../outside/c hard; echo more >>hard
        mkdir -p deep/er; ln -s ../../../outside/d deep/er/moved; echo new >deep/er/moved; mv deep/er/moved ."
    echo old | tee outside/{a,b,c,d}
    replay
    expect_equal 'old old old old' "$(cat outside/* | xargs)"
    expect_equal 'a 4 b 4 c 9 d 4' "$(file_sizes "replayed$PWD/outside" | xargs)"
    for link in absolute up moved; do
        [[ $(realpath "replayed$PWD/out/$link") == "$PWD/replayed/"* ]] || fail "$link leads out"
    done
}

test_an_input_has_the_size_that_stat_gave() {
    mkdir out
    head -c 5000000 /dev/zero | tee out/only_stat >out/partly_read
    record_script 'stat only_stat partly_read; dd if=partly_read of=/dev/null bs=100 count=1 status=none'
    expect_same_tree
}

# Replay takes a run of transfers as one when it prepares, so these alternate between files and directions.
test_inputs_that_are_read_in_small_pieces() {
    mkdir out
    seq 30000 | tee out/first out/changed >out/second
    record_script 'paste first second >both; dd if=changed of=changed bs=7 seek=3 skip=900 conv=notrunc status=none'
    expect_same_tree
    (($(zstd -c "replayed$PWD/out/second" | wc -c) > 160000)) || fail "the input compresses"
    rondo replay job.rondo --dry-run --json >needs.json
    expect_json ".bytes == $(space_of out)" needs.json
}

test_a_listed_directory_has_its_entries() {
    mkdir -p out/{inputs,changing}
    touch out/inputs/{1..200} out/changing/{1..5}
    echo text >out/inputs/7
    record_script 'ls inputs; dd if=inputs/7 of=/dev/null status=none; echo >changing/new; rm changing/1; ls changing'
    replay
    expect_json '.differed == 0' summary
    expect_equal '200 5' "$(find "replayed$PWD/out/"{inputs,changing} -mindepth 1 -printf '%h\n' | uniq -c | awk '{ print $1 }' | xargs)"
}

test_an_inherited_file_keeps_its_data_when_removed() {
    record_script 'head -c 30000 /dev/zero >scratch; exec 3<scratch; rm scratch; dd of=copy status=none <&3'
    expect_same_tree
    expect_equal '' "$(find replayed -name '.rondo*')"
}

test_a_wrong_size_or_listing_is_counted() {
    mkdir -p out/inputs
    echo short >out/file
    record_script 'stat file; ls inputs'
    replay
    expect_json '.differed == 0' summary
    echo 'longer than it was' >"replayed$PWD/out/file"
    replay --force
    expect_json '.differed == 1' summary
    rondo replay job.rondo --dir replayed --force | grep "such as statx .* on \"$PWD/out/file\""
    touch "replayed$PWD/out/inputs/extra"
    replay --force
    expect_json '.differed == 2' summary
}

test_what_the_job_could_execute_is_executable() {
    mkdir out
    install -m 755 /dev/null out/input
    record_script 'echo >made; chmod +x made; bash -c "test -x made && test -x input"'
    rondo dump job.rondo | grep 'faccessat.*/made.*AT_EACCESS'
    expect_same_tree
}

test_git() {
    export HOME=$PWD GIT_CONFIG_NOSYSTEM=1
    record_script "git init -q .; git config user.name A; git config user.email a@example.org; cp -r '$root/examples' .
        git add .; git commit -qm first; git checkout -qb other; echo text >>examples/stencil.c; git commit -qam second
        git gc -q; git status"
    replay
    expect_json '.calls > 1000 and .differed == 0' summary
}

test_configure() {
    mkdir out
    printf '%s\n' 'AC_INIT([sample], [1])' AC_PROG_CC AC_PROG_INSTALL AC_PROG_LN_S 'AC_CHECK_HEADERS([unistd.h absent.h])' \
        'AC_CHECK_SIZEOF([long])' 'AC_CONFIG_HEADERS([config.h])' 'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >out/configure.ac
    (cd out && touch Makefile.in install-sh && autoheader && autoconf)
    record_script ./configure
    replay
    expect_json '.calls > 10000 and .differed == 0' summary
    expect_equal "$(stat -c %s out/config.{h,log,status})" "$(stat -c %s "replayed$PWD/out/config."{h,log,status})"
}

run_cases "$@"
