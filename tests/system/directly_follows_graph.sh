#!/usr/bin/env bash
# Tests `rondo dfg`, which builds the directly-follows graph from a trace's loops. The graph must match a worked
# example, and the pairs of consecutive calls in `rondo dump`.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# shellcheck disable=SC2016 # they are names
maps=(--map '/p/software=$SOFTWARE' --map '/p/project/=$PROJECT')

# call PID START SECONDS CALL PATH
call() {
    echo "$1 08:55:0$2 $4(3<$5>, \"\"..., 832) = 832 <$3>"
}

setup() {
    {
        call 1 1.0 0.5 read /p/software/a
        call 2 1.2 0.5 read /p/software/a
        call 1 2.0 0.5 read /p/software/lib/b
        call 2 2.0 0.5 read /p/project/in
        call 1 3.0 1.0 write /p/project/out
        call 2 4.0 1.0 write /p/project/out
    } | rondo import strace - -o example.rondo
    {
        call 1 1.0 0.5 read /p/software/a
        call 1 2.0 0.5 write '/p/<b>\"&amp;\\N/x'
    } | rondo import strace - -o other.rondo
}

test_the_worked_example() {
    rondo dfg --json "${maps[@]}" "$shared/example.rondo" >graph.json
    # shellcheck disable=SC2016
    expect_json '(.edges | map([.from, .to, .count]) | sort) == ([
            ["start", "read+$SOFTWARE", 2], ["write+$PROJECT", "end", 2],
            ["read+$SOFTWARE", "read+$SOFTWARE", 1], ["read+$SOFTWARE", "write+$PROJECT", 1],
            ["read+$SOFTWARE", "read+$PROJECT", 1], ["read+$PROJECT", "write+$PROJECT", 1]] | sort) and
        (.nodes | map([.activity, .count, .bytes, .share, .rate, .concurrency]) | sort) == [
            ["read+$PROJECT", 1, 832, 0.125, 1664, 1], ["read+$SOFTWARE", 3, 2496, 0.375, 1664, 2],
            ["write+$PROJECT", 2, 1664, 0.5, 832, 1]]' graph.json
}

# expect_activities LIST OPTION...
expect_activities() {
    expect_equal "$1" "$(rondo dfg --json "${@:2}" "$shared/example.rondo" | jq -r '[.nodes[].activity] | sort | join(" ")')"
}

test_places_by_default_by_prefix_and_by_regex() {
    expect_activities 'read+/p/project read+/p/software write+/p/project'
    expect_activities 'read+/p write+/p' --components 1
    expect_activities 'read+LIB read+P write+P' --map /p/software/lib=LIB --map /p=P --map /p/soft=NO
    expect_activities 'read+/p/software read+in write+out' --regex 'project/(.*)'
    expect_activities 'read+p-proj read+p-soft write+p-proj' --regex '^/(.)/(....)=\1-\2'
    local bad
    for bad in --map={p=x,/p=,/p} --regex={'(','a=\1'} --components={0,x} --top=-1 --format=png --output=a.png; do
        expect_status 2 rondo dfg "$shared/example.rondo" "$bad"
    done
}

test_loops_give_what_a_walk_does() {
    local name
    for name in converge exact pipeline posix random stdio taskfarm tree; do
        echo "$name"
        expect_graph_of_calls "$root/tests/golden/v1-$name.rondo" 1
        expect_graph_of_calls "$root/tests/golden/v1-$name.rondo" 9
    done
    expect_graph_of_calls "$root/tests/golden/v1-stencil.rondo" 1 --rank 1 --layer posix --file '0\.r'
    expect_graph_of_calls "$root/tests/golden/v1-threads.rondo" 1 --rank 0
    # Calls that only some iterations make, in loops of uneven length.
    awk 'BEGIN { srand(1); for (i = 0; i < 3000; i++) { for (n = int(rand() * 4); n >= 0; n--) print "fsync(3</a/f>) = 0"
        if (rand() < 0.2) print "fdatasync(4</b/f>) = 0"; print "syncfs(5</c/f>) = 0" } }' |
        rondo import strace - -o uneven.rondo
    expect_graph_of_calls uneven.rondo 1
    expect_graph_of_calls uneven.rondo 1 --file '^/[ab]'
}

test_two_traces_are_told_apart() {
    rondo dfg --json "$shared"/{example,other}.rondo >graph.json
    expect_json '(.nodes | map([.only_in, .counts])) == [[null, [3, 1]], ["first", [2, 0]], ["first", [1, 0]], ["second", [0, 1]]] and
        (.edges | map(select(.only_in == null)) | map([.from, .counts])) == [["start", [2, 1]]]' graph.json
    rondo dfg "$shared"/{example,other}.rondo >graph.dot
    expect_equal '2 1' "$(grep -c 'only in the first.*#0072b2' graph.dot) $(grep -c 'only in the second.*#d55e00' graph.dot)"
}

test_names_stay_text_in_the_drawing() {
    rondo dfg "$shared/other.rondo" -o graph.svg
    python3 -c 'import sys, xml.etree.ElementTree as xml
for text in xml.parse(sys.argv[1]).iterfind(".//{*}text"): print(text.text)' graph.svg >texts
    grep -qxF 'write+/p/<b>"&amp;\N' texts
}

test_without_graphviz_only_the_drawing_fails() {
    expect_status 2 env PATH=/nowhere "$build/bin/rondo" dfg "$shared/example.rondo" -o graph.svg
    grep -q Graphviz stderr
    [[ ! -e graph.svg ]]
    PATH=/nowhere "$build/bin/rondo" dfg --top 1 "$shared/example.rondo" >graph.dot
    expect_equal 1 "$(grep -c 'of I/O time' graph.dot)"
    grep -q 'write+/p/project' graph.dot
}

run_cases "$@"
