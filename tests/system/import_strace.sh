#!/usr/bin/env bash
# rondo import strace, on real logs in every form and on the odd lines that real runs rarely give.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# imported_bytes TRACE CALLS DIR: in the form of file_sizes, what the calls that match moved.
imported_bytes() {
    # shellcheck disable=SC2016 # variables of jq
    rondo dump --json "$1" | jq -rs --arg dir "$PWD/$3/" --arg calls "$2" '
        map(select(.bytes != null and (.call | test($calls)) and (.file | startswith($dir)))) |
        group_by(.file)[] | "\(.[0].file | ltrimstr($dir)) \(map(.bytes) | add)"' | sort
}

# expect_forks_imported LOG...: every byte in ./out is accounted for, and the replay writes the same.
expect_forks_imported() {
    rondo import strace --json "$@" -o job.rondo >imported.json
    expect_json '.unreadable == 0 and .ranks == 8' imported.json
    file_sizes out >sizes.expected
    imported_bytes job.rondo 'write|sendfile|copy_file_range' out >sizes.actual
    expect_same sizes.expected sizes.actual
    rondo replay job.rondo --dir replayed --no-delay >/dev/null
    file_sizes "replayed$PWD/out" >sizes.actual
    expect_same sizes.expected sizes.actual
    rm -rf replayed out log*
}

forks() {
    mkdir out
    PATH=/usr/bin:/bin strace "$@" python3 -IS "$root/tests/programs/forks.py"
}

# import_text [OPTION...]: imports standard input, and leaves the calls in ./calls.
import_text() {
    cat >log
    rondo import strace --json "$@" log -o job.rondo >imported.json
    rondo dump --json job.rondo | jq -s . >calls
}

# calls_on_out TRACE: the calls on ./out, without what differs between runs.
calls_on_out() {
    rondo dump --json --file "^$PWD/out" "$1" | jq -c 'del(.start, .seconds) | if .call == "mmap" then del(.result) else . end'
}

# expect_offsets_imported PROGRAM: in every notation, the import has what large_offsets.c says that it did.
expect_offsets_imported() {
    local notation
    for notation in abbrev raw verbose; do
        rm -rf out && mkdir out
        strace -X "$notation" -tt -T -y -o log "$1" | cat >expected
        rondo import strace log -o job.rondo >/dev/null 2>stderr
        expect_equal '' "$(<stderr)"
        calls_on_out job.rondo >"$notation"
        expect_same abbrev "$notation"
    done
    jq -r 'select(.call != "lseek") | (.offset // .args.offset // .args.start // .args.length // empty) as $number |
        "\(.call) \($number)"' raw >actual
    expect_same expected actual
    expect_equal "$(grep -v MAP_ANON log | grep -cF -e "<$PWD/out" -e '"out')" "$(grep -vc copy_source raw)"
    expect_exact_replay job.rondo
}

test_numbers_mean_what_names_do() {
    $CC -D_GNU_SOURCE -o app "$root/tests/programs/large_offsets.c"
    expect_offsets_imported ./app
}

test_a_32_bit_program() {
    if ! $CC -m32 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -o app "$root/tests/programs/large_offsets.c"; then
        [[ $(uname -m) != x86_64 ]] || fail 'a 32-bit program needs gcc-multilib'
        skip 'only x86-64 builds 32-bit programs'
    fi
    expect_offsets_imported ./app
    grep -q _llseek log
    # Only on standard error does strace say that the mode has changed.
    strace -f -tt -T -y ./app 2>log >/dev/null
    rondo import strace --json log -o job.rondo >imported.json
    expect_json '.lost == 0' imported.json
}

test_ordinary_logs_give_no_warning() {
    mkdir in
    echo text >in/file
    ln -s file in/link
    cat >app.py <<'END'
import os, socket, threading, time
reader, writer = os.pipe()
threading.Thread(target=os.read, args=(reader, 1), daemon=True).start()
ours, theirs = socket.socketpair()
ours.send(b"unread")
theirs.close()
try:
    os.read(ours.fileno(), 1)
except ConnectionResetError:
    os.pwrite(os.memfd_create("memory"), b"x", 5)
time.sleep(0.1)
END
    local options
    for options in '-y -C' '-X raw' '-z'; do
        # shellcheck disable=SC2086 # words
        PATH=/usr/bin:/bin strace -f -tt -T $options -o log sh -c \
            'ls -l in; cp -a --reflink=never in copy; tar -c in | tar -xC copy; rm -r copy; python3 -IS app.py' >listing
        rondo import strace --json --cwd "$PWD" log -o job.rondo >imported.json 2>stderr
        expect_equal '' "$(<stderr)"
        expect_json ".untraced.utimensat == $(grep -c ' utimensat(' log)" imported.json
        rondo info --json job.rondo >info.json
        expect_json .complete info.json
    done
}

test_calls_that_are_not_understood_are_counted_by_name() {
    import_text 2>stderr <<'END'
1 open("/d/a", O_RDWR|O_CREAT, 0644) = 3
1 future(3, 10 <unfinished ...>
2 future(7<pipe:[1]>, 10) = 0
1 <... future resumed>) = 10
1 future(0, 4</d/b>) = 0
1 future("/proc/self") = 0
1 syscall_0x3e7(0xffffff9c, 0x7ffc, 0) = 0
1 syscall_0x3e8(0x3, 0, 0) = -1 ENOSYS (Function not implemented)
1 ioctl(3, BTRFS_IOC_CLONE or FICLONE, 4) = 0
1 ioctl(3, FIONREAD, [0]) = 0
1 io_submit(0x7f00, 1, [{aio_lio_opcode=IOCB_CMD_PWRITE, aio_fildes=3, aio_nbytes=4}]) = 1
1 kill(3, SIGHUP) = 0
1 write(3, "x", 1) = 1
END
    expect_json '.unknown == {future: 2, syscall_0x3e7: 1, ioctl: 1, io_submit: 1} and
        .untraced == {syscall_0x3e8: 1, ioctl: 1} and .calls == 2' imported.json
    grep -qF 'does not understand: future (2), io_submit (1)' stderr
    rondo info --json job.rondo >info.json
    expect_json '.complete == false and .lost_calls == 5' info.json
    rondo replay job.rondo --dir replayed >/dev/null
    expect_equal 'd/a 1' "$(file_sizes replayed)"
}

test_calls_on_an_inherited_file_are_lost_without_its_name() {
    PATH=/usr/bin:/bin strace -o log python3 -IS -c 'import os; os.fsync(9); os.write(os.dup(9), b"x")' 9>inherited
    rondo import strace --json log -o job.rondo >imported.json 2>stderr
    expect_json '.unnamed == 3 and .lost == 3' imported.json
    grep -q 'does not name' stderr
}

test_a_thread_that_execs_keeps_the_descriptors() {
    cat >app.py <<'END'
import os, threading, time
os.dup2(os.open("out/kept", os.O_WRONLY | os.O_CREAT), 1)
threading.Thread(target=os.execv, args=("/bin/echo", ["echo", "after"])).start()
time.sleep(60)
END
    local options
    for options in -f '-f -z' '-ff -tt'; do
        mkdir out
        # shellcheck disable=SC2086 # words
        PATH=/usr/bin:/bin strace $options -o log python3 -IS app.py
        rondo import strace --json log* -o job.rondo >imported.json
        expect_json '.ranks == 1 and .lost == 0' imported.json
        expect_equal "$(file_sizes out)" "$(imported_bytes job.rondo write out)"
        rm -r out log*
    done
}

test_lines_as_strace_z_splits_and_orders_them() {
    import_text <<'END'
7 10:00:00.000000 open("/d/a", O_RDWR) = 3 <0.000010>
8 10:00:00.000200 read(3,  <unfinished ...>
"abc", 10)                              = 3 <0.000010>
7 10:00:00.000100 clone(child_stack=0x7f, flags=CLONE_VM|CLONE_FILES|CLONE_THREAD <unfinished ...>
, parent_tid=[8]) = 8 <0.000200>
8 10:00:00.000400 write(3, "x", 1 <unfinished ...>
)                                       = 1 <0.000010>
END
    expect_json '.lost == 0 and .ranks == 1' imported.json
    expect_json 'map([.thread, .call, .offset]) == [[0, "open", null], [1, "read", 0], [1, "write", 3]]' calls
}

test_tar_has_the_sizes_of_its_files() {
    mkdir -p in/deep/er out unpacked
    local size
    for size in 1 511 10240 100000 3000000; do
        head -c "$size" /dev/urandom | tee "in/deep/er/$size" >"in/$size"
    done
    strace -f -tt -T -y -o log tar -cf out/all.tar in
    strace -o log2 tar -C unpacked -xf out/all.tar
    rondo import strace log -o pack.rondo
    rondo import strace log2 -o unpack.rondo
    expect_equal "$(file_sizes in)" "$(imported_bytes pack.rondo read in)"
    expect_equal "$(file_sizes out)" "$(imported_bytes pack.rondo write out)"
    expect_equal "$(file_sizes unpacked)" "$(imported_bytes unpack.rondo write unpacked)"
    for command in info stats counters diagnose profile waits dfg 'dump --loops' 'export --format csv' 'report -o page.html'; do
        # shellcheck disable=SC2086 # words
        rondo $command pack.rondo >/dev/null
    done
}

test_a_forking_script_in_every_form_of_log() {
    local options
    for options in '-f -tt -T -y' '-f -t' '-f -ttt -T -yy -i -n' '-f -r -T -xx -y -v -s 99' '-ff -tt -T' '-ff -y' '-f -X raw' '-f -y -X verbose' '-f -z'; do
        echo "strace $options"
        # shellcheck disable=SC2086 # words
        forks $options -o log
        expect_forks_imported log*
    done
    forks -f -tt -T 2>log
    grep -q '^\[pid ' log
    sed -i 's/$/\r/' log
    expect_forks_imported - < <(cat log)
}

test_offsets_follow_the_shared_descriptor() {
    forks -f -tt -T -o log
    rondo import strace log -o job.rondo
    rondo dump --json --file '/(shared|twice)$' job.rondo | jq -s 'map(select(.call == "write"))' >calls
    expect_json 'map(select(.file | endswith("shared"))) | sort_by(.offset) |
        reduce .[] as {$offset, $bytes} (0; if . == $offset then . + $bytes else -1 end) == 1650' calls
    expect_json 'map(select(.bytes == 4).offset) | sort == [9900, 10100, 10302]' calls
}

test_interrupted_calls_signals_and_exits() {
    import_text <<'END'
7 10:00:00.000000 open("/d/a", O_RDWR|O_CREAT|O_TRUNC, 0644) = 3 <0.000010>
7 10:00:00.000100 clone(child_stack=0x7f, flags=CLONE_VM|CLONE_FILES|CLONE_THREAD <unfinished ...>
8 10:00:00.000200 write(3, "a) = 9 <unfinished ...>"..., 100 <unfinished ...>
7 10:00:00.000300 <... clone resumed>, parent_tid=[8]) = 8 <0.000200>
7 10:00:00.000400 --- SIGCHLD {si_signo=SIGCHLD, si_pid=9} ---
8 10:00:00.500200 <... write resumed>) = 60 <0.500000>
8 10:00:00.600000 read(3, 0x7ffc, 10) = ? ERESTARTSYS (To be restarted if SA_RESTART is set) <0.1>
8 10:00:00.800000 close(3 <unfinished ...>
7 10:00:00.800100 open("/d/b", O_RDONLY) = 3 <0.000010>
8 10:00:00.800200 <... close resumed>) = 0 <0.000200>
7 10:00:00.900000 read(3, "", 10) = 0 <0.000010>
7 10:00:01.000000 read(3,  <unfinished ...>
8 10:00:01.100000 +++ killed by SIGKILL +++
7 10:00:01.100000 <... read resumed> <unfinished ...>) = ?
7 10:00:01.100000 +++ killed by SIGKILL +++
END
    expect_json '.unreadable == 0 and .unfinished == 1 and .ranks == 1' imported.json
    expect_json 'map([.thread, .call, .file // .args.path]) ==
        [[0, "open", "/d/a"], [0, "open", "/d/b"], [0, "read", "/d/b"], [1, "write", "/d/a"], [1, "close", "/d/a"]] and
        (.[3] | .bytes == 60 and .offset == 0 and .start == 0.0002 and .seconds == 0.5)' calls
}

test_names_that_are_escaped_deleted_or_no_files() {
    import_text <<'END'
write(3</d/a\76b\n\303\251>, "x", 1) = 1
write(4</d/old (deleted)>, "x", 1) = 1
write(5</d/new>(deleted), "x", 1) = 1
write(6<TCP:[10.0.0.1:1->10.0.0.2:2]>, "x", 1) = 1
write(7</dev/pts/0<char 136:0>>, "x", 1) = 1
write(8<pipe:[12]>, "x", 1) = 1
write(9, "x", 1) = 1
END
    expect_json 'map(.file) == ["/d/a>b\né", "/d/old", "/d/new"]' calls
    expect_json '.skipped == 4 and .unreadable == 0' imported.json
}

test_midnight_within_a_log_and_between_logs() {
    echo '2 00:00:02.000000 mkdir("/d/c", 0777) = 0 <0.000010>' >later
    import_text later <<'END'
1 23:59:59.000000 mkdir("/d/a", 0777) = 0 <0.000010>
1 00:00:01.000000 mkdir("/d/b", 0777) = 0 <0.000010>
END
    expect_json 'map([.rank, .start]) == [[0, 3], [1, 0], [1, 2]]' calls
}

test_relative_paths_start_where_the_user_says() {
    import_text --cwd /job <<<'creat("../x/./a", 0600) = 3' 2>stderr
    expect_json '.[0].file == "/x/a"' calls
    expect_equal 0 "$(grep -c -e --cwd stderr)"
    import_text <<<'creat("a", 0600) = 3' 2>stderr
    expect_json ".[0].file == \"$PWD/a\"" calls
    grep -q -e --cwd stderr
}

test_what_a_log_cannot_tell_is_said() {
    printf '%s\n' '1 chdir("/d") = 0 <0.1>' '2 mkdir("a", 0777) = 0 <0.1>' | import_text 2>stderr
    grep -q 'lacks the forks' stderr
    grep -q 'no timestamps' stderr
}

test_unreadable_lines_are_counted_and_the_first_is_shown() {
    {
        yes 'write(1</d/a>, "0123456789"..., 832) = 832' | head -n 20000 || true
        printf 'hello \033[1m\n\nwrite(1</d/a>, "x", 1) = one\nwrite(1</d/a>, ""..., 832) = 83'
    } | import_text 2>stderr
    expect_json '.calls == 20000 and .unreadable == 3' imported.json
    grep -qF '3 lines could not be read; the first is log:20001: hello \x1b[1m' stderr
    printf 'write(1</d/a>, ""..., 832) = 832' | import_text
    expect_json '.[0].bytes == 832' calls
}

test_bad_input_is_refused_and_writes_nothing() {
    echo 'not a log' >text
    echo 'close(3) = 0' >log
    printf 'close(3) = 0\rclose(4) = 0\r' >returns
    : >empty
    local words
    for words in 'strace text' 'strace returns' 'strace empty' 'strace log text' 'strace missing' 'strace .' 'ltrace log' strace \
        "strace $root/tests/golden/v1-posix.rondo"; do
        # shellcheck disable=SC2086 # words
        expect_status 2 rondo import $words -o job.rondo
        expect_equal 1 "$(wc -l <stderr)"
        [[ ! -e job.rondo ]]
    done
    expect_status 2 rondo import strace log -o log
    expect_status 2 rondo import strace log
    expect_equal 'close(3) = 0' "$(<log)"
}

run_cases "$@"
