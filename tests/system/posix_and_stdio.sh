#!/usr/bin/env bash
# Runs programs that make every traced POSIX and stdio call, and that print what the trace should hold. They are
# compiled with each set of flags under which glibc renames these functions, as in pwrite64 or __read_chk.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

libc_has() {
    grep -q " $1@" <(nm -D "$($CC -print-file-name=libc.so.6)")
}

# compare_with_account PROGRAM "SYMBOL..." FLAG...: the symbols show that the flags had their effect.
compare_with_account() {
    local symbol
    "$MPICC" -D_GNU_SOURCE -w -fno-builtin "${@:3}" -c -o app.o "$root/tests/programs/$1.c"
    nm -uj app.o >symbols
    for symbol in $2; do
        grep -qx "$symbol" symbols
    done
    compiler mpicc -o app app.o -lrt
    rm -rf out job.rondo
    mkdir out
    record job.rondo 1 ./app | jq -c . >expected
    jq -c --arg out "$PWD/out" 'select(.file // "" | startswith($out)) | [.call, .file] +
        if has("errno") then [.errno] elif has("bytes") then [.offset, .bytes] else [] end' job.rondo.jsonl >actual
    expect_same expected actual
    jq -r .call job.rondo.jsonl >>tested
    rondo info --json job.rondo >info.json
    # shellcheck disable=SC2016 # a variable of jq
    expect_json --slurpfile calls job.rondo.jsonl '.lost_calls == 0 and (.partial | not) and (.unseen | map(.kind)) == [$calls[] | select(.call == "mmap" and (has("errno") | not)).call][:1]' info.json
}

test_plain() {
    compare_with_account posix_calls 'read pwrite open' -O0
    expect_faithful_replay job.rondo 1
    compare_with_account rare_posix_calls 'aio_read sendfile fcntl readdir' -O0
    expect_json -s 'map(select(.call == "write"))[0].notes.alignment == 2 and
        (map(select(.call == "open"))[0].notes.block_size > 0)' job.rondo.jsonl
    expect_exact_replay job.rondo
    compare_with_account stdio_calls 'fprintf \(__isoc.._\)\?fscanf fread_unlocked' -O0
    expect_json -s 'map(select(.call == "fread"))[0].result == 2' job.rondo.jsonl
    expect_exact_replay job.rondo

    rondo functions --json | jq -r '.[] | select(.layer == "posix" or .layer == "stdio") | .name' | sort |
        grep -vE '^(libaio_|io_getevents)' >listed # those are in bypassing_io.sh
    libc_has getdents64 || sed -i '/^getdents64$/d' listed
    sort -u tested | grep -v ^MPI_ >called
    expect_same listed called
}

test_fortified() {
    compare_with_account posix_calls '__read_chk __pread_chk __open_2 __openat_2' -O2 -D_FORTIFY_SOURCE=2
    compare_with_account rare_posix_calls '' -O2 -D_FORTIFY_SOURCE=2
    compare_with_account stdio_calls '__fprintf_chk __fread_chk __fgets_chk __dprintf_chk' -O2 -D_FORTIFY_SOURCE=2
}

test_64_bit_offsets() {
    compare_with_account posix_calls 'pwrite64 open64 stat64 lseek64 preadv64v2' -O0 -D_FILE_OFFSET_BITS=64
    compare_with_account rare_posix_calls 'aio_read64 mmap64 fcntl64 mkstemp64 readdir64' -O0 -D_FILE_OFFSET_BITS=64
    compare_with_account stdio_calls 'fopen64 fseeko64 fsetpos64' -O0 -D_FILE_OFFSET_BITS=64
}

test_fortified_with_64_bit_offsets() {
    compare_with_account posix_calls '__pread64_chk __open64_2 __openat64_2' -O2 -D_FORTIFY_SOURCE=2 \
        -D_FILE_OFFSET_BITS=64
}

# As a library that was built before glibc 2.33 calls stat.
test_the_old_names_of_stat() {
    local version
    version=$(nm -D "$($CC -print-file-name=libc.so.6)" | grep -o '\b__xstat@.*')
    printf '%s\n' '#include <sys/stat.h>' "__asm__(\".symver __xstat, ${version/@@/@}\");" \
        'int __xstat(int, const char *, struct stat *);' \
        'int look(void) { struct stat status; return __xstat(0, "old.c", &status) | !S_ISREG(status.st_mode); }' >old.c
    $CC -shared -fPIC -o libold.so old.c
    echo 'int look(void); int main(void) { return look(); }' >app.c
    compiler cc -o app app.c -L. -lold "-Wl,-rpath,$PWD"
    record_serial job.rondo ./app
    expect_equal "stat $PWD/old.c" "$(jq -r '"\(.call) \(.file)"' job.rondo.jsonl)"
}

# From glibc 2.38 on, <stdio.h> renames fscanf. Here a library adds the new names to an older glibc.
test_the_names_of_a_newer_glibc() {
    cat >newer.c <<'END'
#include <stdarg.h>
#include <stdio.h>
int __vfscanf(FILE *, const char *, va_list);
int __isoc23_vfscanf(FILE *stream, const char *format, va_list list) { return __vfscanf(stream, format, list); }
int __isoc23_fscanf(FILE *stream, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    return __vfscanf(stream, format, list);
}
END
    printf '%s\n' '#include <stdio.h>' 'int __isoc23_fscanf(FILE *, const char *, ...), n;' \
        'int main(void) { return __isoc23_fscanf(fopen("input", "r"), "%d", &n) != 1 || n != 123; }' >app.c
    # A configure script must not find a function that the C library lacks.
    libc_has __isoc23_fscanf || expect_status 1 compiler cc -o app app.c
    $CC -shared -fPIC -Wl,-Bsymbolic -o libnewer.so newer.c
    compiler cc -o app app.c -L. -lnewer "-Wl,-rpath,$PWD"
    echo 123 >input
    record_serial job.rondo ./app
    expect_json -s 'map([.call, .bytes]) == [["fopen", null], ["fscanf", 3]]' job.rondo.jsonl
}

test_an_inherited_descriptor_and_a_name_that_is_not_utf_8() {
    printf '%s\n' '#include <unistd.h>' 'int main(void) { return write(5, "abc", 3) != 3; }' >app.c
    compiler cc -o app app.c
    { echo head >&5 && record_serial job.rondo ./app; } 5>$'caf\xe9'
    grep -qF "\"file\":\"$PWD/caf\\udce9\",\"offset\":5,\"bytes\":3" job.rondo.jsonl
}

test_wide_characters_are_counted_as_lost() {
    printf '%s\n' '#include <stdio.h>' '#include <wchar.h>' \
        'int main(void) { FILE *f = fopen("wide", "w"); fputws(L"ab", f); return fwprintf(f, L"%d", 1) != 1; }' >wide.c
    compiler cc -o app wide.c
    record_serial job.rondo ./app
    rondo info --json job.rondo >info.json
    expect_json '.lost_calls == 2 and .complete == false' info.json
}

for_each_way run_cases "$@"
