#!/usr/bin/env bash
# Checks `rondo dfg` on the golden traces that are too large for tests/system/directly_follows_graph.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_loops_give_what_a_walk_does() {
    local name
    for name in late stencil threads; do
        echo "$name"
        expect_graph_of_calls "$root/tests/golden/v1-$name.rondo" 1
        expect_graph_of_calls "$root/tests/golden/v1-$name.rondo" 9
    done
}

run_cases "$@"
