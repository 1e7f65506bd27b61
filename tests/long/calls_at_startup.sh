#!/usr/bin/env bash
# Calls each traced function of the C library as the first call of a process, before the tracer has set itself up: from
# main, from a constructor, and before any constructor. The result must be the same as without the tracer.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Prints a call of each, with arguments that suit the kinds of its parameters.
list_calls() {
    nm -D --defined-only "$($CC -print-file-name=libc.so.6)" | sed 's/.* //; s/@.*//' >exported
    sed -n '/^layer posix/,/^layer mpi /p' "$root/wrappers.def" | sed -z 's/,\n */, /g' |
        sed 's/([^()]*)//g; s/([^()]*)//g' | awk '
        function argument(kind) {
            if (kind ~ /^(path|text|source)$|format/) return "\"file\""
            if (kind ~ /mode/ && name ~ /^f.*open/) return "\"r\""
            if (kind ~ /stream/) return "stdin"
            if (kind ~ /fd$/) return "3L"
            if (kind == "directory") return "-100L"
            if (kind ~ /^(size|width|length|int|unsigned)$|char/) return "1L"
            return kind ~ /flags|whence|mode|command|allocation|advice|protection|lockf/ ? "0L" : "room"
        }
        FILENAME == "exported" { real[$1]; next }
        !($1 in real) || $2 !~ /:$/ || $2 == "watch:" { next }
        {
            name = $1; sub(/^[^:]*: */, ""); sub(/ *->.*/, "")
            if ($1 == "like") $0 = signature[$2]
            signature[name] = $0; line = "TRY(" name
            for (i = 1; i <= split($0, params, ", "); i++)
                if (split(params[i], word, " ") && word[1] !~ /^[.]/) line = line ", " argument(word[2])
            print line ")"
        }' exported -
}

setup() {
    list_calls >calls.def
    (($(wc -l <calls.def) > 100))
    cp "$root/tests/programs/first_call.c.in" first_call.c
    $CC -w -fno-builtin -o plain first_call.c
    compiler cc -w -fno-builtin -o traced first_call.c
}

# outcomes MOMENT COMMAND...: each function's status, and the size of the file after it.
outcomes() {
    local name status
    while read -r name; do
        mkdir "$name" && cd "$name" && echo 'some text' >file
        status=0
        # shellcheck disable=SC2094 # both are meant to be this file
        "${@:2}" "$1" "$name" 3<>file <file >output 2>&1 || status=$?
        echo "$name $status $([[ ! -e file ]] || wc -c <file) $(<output)"
        cd ..
    done < <(sed 's/^TRY(\(\w*\).*/\1/' "$shared/calls.def") 2>/dev/null
}

check_moment() {
    mkdir plain traced
    (cd plain && outcomes "$1" "$shared/plain") >expected
    (cd traced && outcomes "$1" env "LD_PRELOAD=$way_preload" RONDO_OUTPUT=job.rondo "$shared/traced") >actual
    expect_same expected actual
    (($(awk '$2 == 0' expected | wc -l) > 70))
    [[ $1 == earliest ]] || expect_equal 1 "$(rondo dump traced/pwrite/job.rondo | grep -c 'pwrite.*/file')"
}

test_from_main() { check_moment main; }
test_from_a_constructor() { check_moment constructor; }
test_before_any_constructor() { check_moment earliest; }

for_each_way run_cases "$@"
