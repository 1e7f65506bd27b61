#!/usr/bin/env bash
# Traces written by earlier releases must still read the same.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Beside NAME.rondo lies its dump, NAME.jsonl.zst, or the dump's SHA-256, NAME.sha256.
test_golden_traces_dump_as_they_did() {
    local trace
    for trace in "$root"/tests/golden/*.rondo; do
        rondo dump --json "$trace" >actual
        if [[ -e ${trace%.rondo}.jsonl.zst ]]; then
            zstd -qdc "${trace%.rondo}.jsonl.zst" >expected
            expect_same expected actual
        else
            expect_equal "$(cut -c -64 "${trace%.rondo}.sha256")" "$(sha256sum actual | cut -c -64)"
        fi
    done
}

run_cases "$@"
