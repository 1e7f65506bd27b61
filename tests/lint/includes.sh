#!/usr/bin/env bash
# Checks that includes run one way. A folder of src may include from itself and from the folders to its left:
#
#   base <- compress <- format <- model <- analyze <- convert <- replay, recover <- cli, python/binding
#
# In addition:
#   - wrap and gen include only from base, compress and format. No other folder includes from wrap, gen or cli,
#     except that replay may include from wrap/arch.
#   - Only cli includes from replay or recover.
#   - Only format and model include from format/reader, which holds the reader's internal structures.
#   - Code that can be linked into a traced process does not include from base/command, which is for the commands.
#   - An include names a file beside the including file, or gives the whole path from src.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# violations: prints "FILE:LINE: PROBLEM" for each wrong include under the working directory.
violations() {
    find src python/binding -name '*.[ch]' -print0 | sort -z | xargs -0 awk '
        BEGIN {
            uses["base"] = "base"
            uses["compress"] = uses["base"] " compress"
            uses["format"] = uses["compress"] " format"
            uses["wrap"] = uses["format"] " wrap"
            uses["gen"] = uses["format"] " gen"
            uses["model"] = uses["format"] " model"
            uses["analyze"] = uses["model"] " analyze"
            uses["convert"] = uses["analyze"] " convert"
            uses["binding"] = uses["convert"]
            uses["replay"] = uses["convert"] " replay"
            uses["recover"] = uses["convert"] " recover"
            uses["cli"] = uses["convert"] " replay recover cli"
        }
        function complain(problem) { print FILENAME ":" FNR ": " problem }
        FNR == 1 {
            split(FILENAME, parts, "/")
            from = parts[2]
            if (!(from in uses)) complain("this file is in an unknown folder")
        }
        from in uses && match($0, /^[ \t]*#[ \t]*include[ \t]*["<][^">]*/) {
            is_quoted = substr($0, 1, RLENGTH) ~ /"/
            path = substr($0, 1, RLENGTH)
            sub(/^[^"<]*./, "", path)
            has_folder = split(path, parts, "/") > 1
            to = parts[1]
            if (path ~ /(^|\/)\.\.?\//)
                complain(path " is a relative path")
            else if (!has_folder || to == "rondo" || !is_quoted && !(to in uses))
                next
            else if (!(to in uses))
                complain(path " is in an unknown folder")
            else if (from == "replay" && path ~ /^wrap\/arch\//)
                next
            else if (index(" " uses[from] " ", " " to " ") == 0)
                complain(from " may not include " path)
            else if (path ~ /^format\/reader\// && from != "format" && from != "model")
                complain("only format and model may include " path)
            else if (path ~ /^base\/command\// && FILENAME ~ /^src\/(base\/[^\/]*$|wrap\/|compress\/|format\/)/)
                complain("code for the traced process may not include " path)
        }'
}

test_the_source_follows_the_rules() {
    (cd "$root" && violations) >found
    [[ ! -s found ]] || fail "$(<found)"
}

# expect_violations COUNT FILE INCLUDE: checks a tree whose only file has that include.
expect_violations() {
    rm -rf src python
    mkdir -p src python/binding "${2%/*}"
    printf '#include <stdio.h>\n#include %s\n' "$3" >"$2"
    violations >found
    (($(grep -c "^$2:" found) == $1)) || fail "$2 includes $3, and the check says: $(<found)"
}

test_a_planted_violation_is_caught() {
    expect_violations 1 src/base/a.c '"compress/b.h"'
    expect_violations 1 src/format/reader/a.h '"model/b.h"'
    expect_violations 1 src/analyze/stats/a.c '"convert/b.h"'
    expect_violations 1 src/wrap/core/a.c '"model/b.h"'
    expect_violations 1 src/gen/a.c '"wrap/core/b.h"'
    expect_violations 1 src/cli/a.c '<wrap/core/b.h>'
    expect_violations 1 src/cli/a.c '"gen/b.h"'
    expect_violations 1 src/replay/a.c '"recover/b.h"'
    expect_violations 1 src/replay/a.c '"wrap/core/b.h"'
    expect_violations 1 python/binding/a.c '"replay/b.h"'
    expect_violations 1 python/binding/a.c '"cli/b.h"'
    expect_violations 1 src/cli/a.c '"format/reader/b.h"'
    expect_violations 1 src/base/a.c '"base/command/b.h"'
    expect_violations 1 src/wrap/mpi/a.c '"base/command/b.h"'
    expect_violations 1 src/model/a.c '"../cli/b.h"'
    expect_violations 1 src/model/a.c '"model/../cli/b.h"'
    expect_violations 1 src/model/a.c '"misc/b.h"'
    expect_violations 1 src/misc/a.c '"base/b.h"'
}

test_allowed_includes_pass() {
    expect_violations 0 src/cli/a.c '"recover/b.h"'
    expect_violations 0 src/model/loops/a.c '"format/reader/b.h"'
    expect_violations 0 src/base/command/a.c '"base/command/b.h"'
    expect_violations 0 python/binding/a.c '"convert/b.h"'
    expect_violations 0 src/wrap/core/a.c '"rondo/region.h"'
    expect_violations 0 src/wrap/core/a.c '<sys/mman.h>'
}

run_cases "$@"
