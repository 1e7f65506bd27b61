#!/usr/bin/env bash
# The outline of `rondo dump --loops`, and the source lines and shares in the full listing. The programs' sources and
# their own clocks say what these must show.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
    compile tests/programs/timed_loops.c
    compile_serial tests/programs/hidden_loops.c
    local mode
    for mode in regular irregular; do
        RONDO_OUTPUT=$mode.rondo launch 2 ./timed_loops "$mode" >"$mode.clock"
    done
}

print_outline() {
    rondo dump --loops --outline "$@"
}

# expect_line FILE PATTERN
expect_line() {
    grep -qE -- "$2" "$1" || fail "no line matches '$2' in:"$'\n'"$(<"$1")"
}

# line_of COMMENT: the line of timed_loops.c that has the comment.
line_of() {
    grep -n "/\* $1 \*/" "$root/tests/programs/timed_loops.c" | cut -d: -f1
}

# expect_share MODE PART PERCENT: compares a share with what the program measured, to within 3% of the run.
expect_share() {
    local run own
    run=$(rondo info --json "$shared/$1.rondo" | jq .seconds)
    own=$(awk -v part="$2" -v run="$run" '$1 == part { print 100 * $2 / run }' "$shared/$1.clock")
    awk -v own="$own" -v shown="$3" 'BEGIN { exit !(shown != "" && own > 0 && (own - shown) ^ 2 < 9) }' ||
        fail "$2 took $own% of the run, and is shown with '$3'%"
}

# margin_of FILE PATTERN: the share in the margin of the first line that matches.
margin_of() {
    grep -m 1 -E -- "$2" "$1" | sed -E 's/^ *([0-9.]+)%.*/\1/'
}

test_a_loop_is_where_the_stacks_of_its_calls_part() {
    rondo dump --loops "$shared/regular.rondo" >listing
    expect_line listing "for i < 6:  # timed_loops.c:$(line_of 'first of step')-$(line_of 'last of step') \(main\)"
    expect_line listing "for k < 3:  # timed_loops.c:$(line_of 'first of sweep')-$(line_of 'last of sweep') \(sweep\)"
}

test_a_place_without_debugging_information_is_a_function_or_an_address() {
    cp "$shared/timed_loops" app
    RONDO_OUTPUT=job.rondo launch 2 ./app >/dev/null
    strip --strip-debug app
    rondo dump --loops job.rondo >named
    expect_line named 'for k < 3:  # sweep, '
    rm app
    rondo dump --loops job.rondo >unnamed
    expect_line unnamed 'for k < 3:  # app\+0x[0-9a-f]+, '
    rondo dump --loops --exe "$shared/timed_loops" job.rondo >found
    expect_line found 'for k < 3:  # timed_loops.c:'
}

test_shares_of_the_listing_follow_the_programs_clock() {
    rondo dump --loops --rank 0 "$shared/regular.rondo" >listing
    expect_share regular steps "$(sed -nE 's/.*for i < 6:.* ([0-9.]+)%$/\1/p' listing)"
    expect_share regular sweeps "$(sed -nE 's/.*for k < 3:.* ([0-9.]+)%$/\1/p' listing)"
    print_outline --rank 0 "$shared/regular.rondo" >outline
    expect_share regular steps "$(margin_of outline 'for i < 6')"
    grep -B 1 MPI_Allreduce outline >before
    expect_share regular forces "$(margin_of before computation)"
}

test_steps_that_do_not_fold_are_gathered_into_rounds() {
    (($(rondo dump --loops "$shared/irregular.rondo" | wc -l) > 1000))
    print_outline --rank 0 "$shared/irregular.rondo" >outline
    (($(wc -l <outline) < 50))
    expect_line outline "120 rounds:  # timed_loops.c:$(line_of 'first of step')-$(line_of 'last of step')"
    expect_line outline 'sweep, 3 rounds each time:'
    expect_line outline 'MPI_Send of 128 B'
    expect_line outline 'save, 6 times, every 20 rounds'
    expect_line outline 'write of 2 KiB on "<b>save_#.0"'
    expect_equal 'sweep MPI_Allreduce adapt save' "$(grep -oE '^.{6} {4}(sweep|MPI_Allreduce|adapt|save)' outline |
        cut -c 11- | xargs)"
    expect_share irregular warm_up "$(margin_of outline '30 rounds')"
    expect_share irregular steps "$(margin_of outline '120 rounds')"
    expect_share irregular sweeps "$(margin_of outline 'sweep,')"
    expect_share irregular saves "$(margin_of outline 'save,')"
}

test_a_trace_without_times_has_shares_of_calls() {
    RONDO_TIMING=none record job.rondo 2 "$shared/timed_loops" irregular >/dev/null
    print_outline --rank 1 job.rondo >outline
    expect_line outline 'shares of the calls'
    expect_equal "$(jq -s 'map(select(.rank == 1)) | 120 * 3 * 3 * 100 / length | round' job.rondo.jsonl)" \
        "$(margin_of outline 'sweep,')"
    expect_line outline 'adapt, in no fixed order'
    local calls
    calls=$(jq -s 'map(select(.rank == 1 and .call == "MPI_Type_size")) | length' job.rondo.jsonl)
    expect_line outline " $calls MPI_Type_size in all"
}

test_stacks_that_tell_nothing_give_phases_with_exact_counts() {
    compile_serial tests/programs/deep_phases.c -s
    RONDO_OUTPUT=job.rondo "$shared/deep_phases" >counts
    print_outline job.rondo >outline
    sed -n '/phase 1/,/phase 2/p' outline >first
    sed -n '/phase 2/,$p' outline >second
    local call count
    while read -r call count; do
        case $call in
        pwrite | lseek | ftruncate | fchmod) expect_line first " $count $call.*\"first\"" ;;
        *) expect_line second " $count $call.*\"second\"" ;;
        esac
    done <counts
    expect_equal 8 "$(wc -l <counts)"
    expect_equal 0 "$(grep -c rounds outline)"
}

# The larger run has loops that are taken whole.
test_steps_that_differ_now_and_then_are_one_loop() {
    local steps
    for steps in 40 4000; do
        RONDO_TIMING=none RONDO_OUTPUT=$steps.rondo "$shared/hidden_loops" steps "$steps"
        print_outline "$steps.rondo" | tr -d , >outline
        expect_line outline 'one loop whose rounds are those of exchange'
        expect_line outline "exchange $((steps * 4 * 3)) rounds in all"
        expect_line outline "check_sum $steps times every 12 rounds"
        expect_line outline "save $((steps / 5)) times every 60 rounds"
        expect_equal 4 "$(grep -c rounds outline)"
    done
}

# The steps fold into a short listing, but none of its loops has 200 rounds.
test_steps_with_two_intervals_are_one_loop() {
    RONDO_TIMING=none RONDO_OUTPUT=job.rondo "$shared/hidden_loops" intervals
    print_outline job.rondo >outline
    expect_line outline 'run_intervals, 200 rounds'
    expect_line outline 'save, 10 times, every 20 rounds'
    expect_line outline 'check_sum, 8 times, every 25 rounds'
}

test_sizes_that_differ_widely_have_no_mean() {
    RONDO_TIMING=none RONDO_OUTPUT=job.rondo "$shared/hidden_loops" steps
    print_outline job.rondo >outline
    expect_line outline '2 write \(64 KiB together\)'
    expect_equal 0 "$(grep -c 'of 32 KiB' outline)"
}

test_a_stack_that_is_cut_short_belongs_to_the_caller_around_it() {
    RONDO_TIMING=none RONDO_OUTPUT=job.rondo "$shared/hidden_loops" recursion
    print_outline job.rondo >outline
    local all name rounds line
    all=$(rondo dump job.rondo | wc -l)
    while read -r name rounds; do
        line=$(grep -n "/\* $name solve \*/" "$root/tests/programs/hidden_loops.c" | cut -d: -f1)
        expect_line outline "solve, $rounds rounds:  # hidden_loops.c:$line\$"
        expect_equal "$(jq -n "100 * $rounds * (6 + 1) / $all | round")" "$(margin_of outline "solve, $rounds rounds")"
    done <<<$'first 20\nsecond 30'
}

test_the_order_of_calls_gives_the_loops_that_stacks_do_not_show() {
    strip -o app "$shared/hidden_loops"
    RONDO_OUTPUT=job.rondo ./app tasks >count
    print_outline job.rondo >outline
    expect_equal "5 rounds:|$(<count) rounds in all:" "$(grep -oE '[0-9]+ rounds.*' outline | paste -sd '|')"
    expect_equal 'pread computation pwrite' "$(sed -n '/rounds in all/,/other calls/p' outline |
        grep -oE '^.{6} +(pread|computation|pwrite)' | cut -c 7- | xargs)"
}

test_children_add_up_to_no_more_than_their_parent() {
    compile tests/programs/one_rank_works.c
    RONDO_OUTPUT=job.rondo launch 2 "$shared/one_rank_works"
    print_outline job.rondo >outline
    expect_line outline '^ *[0-9]+% +on rank 0:'
    # Each share is rounded, by up to half a percent.
    awk '/^ *[0-9.]+%/ {
            match(substr($0, 7), /^ */)
            share[RLENGTH] = $1 + 0.5
            sum[RLENGTH + 2] = 0
            if (RLENGTH > 0 && (sum[RLENGTH] += $1 - 0.5) > share[RLENGTH - 2]) exit 1
        }' outline || fail "the shares do not add up in:"$'\n'"$(<outline)"
}

test_filters() {
    print_outline --layer posix "$shared/irregular.rondo" >outline
    expect_line outline 'write\("<b>save_'
    expect_equal 0 "$(grep -c 'MPI_\|computation' outline)"
    print_outline --layer mpi --rank 1 "$shared/irregular.rondo" >outline
    expect_line outline 'rank 1:'
    expect_line outline '120 rounds'
    expect_equal 0 "$(grep -c 'save' outline)"
    print_outline --file 'save_[0-9]*\.1$' "$shared/irregular.rondo" >outline
    expect_line outline 'rank 1:'
    expect_equal 0 "$(grep -c 'rank 0\|MPI_' outline)"
    expect_equal '' "$(print_outline --file no-such-file "$shared/irregular.rondo" 2>errors)"
    expect_line errors 'no call passes the filter'
}

test_requests_are_shown_on_demand() {
    expect_equal 0 "$(rondo dump --loops "$shared/regular.rondo" | grep -c req)"
    rondo dump --loops --requests "$shared/regular.rondo" >listing
    expect_line listing 'MPI_Wait\(request=req0\)'
}

test_a_terminal_gets_the_outline_and_a_pipe_everything() {
    command -v script >/dev/null || skip 'needs script, from util-linux'
    cp "$shared/irregular.rondo" t
    print_outline t >outline
    rondo dump --loops t >listing
    script -qec 'rondo dump --loops t' /dev/null </dev/null | tr -d '\r' >actual
    expect_same outline actual
    script -qec 'rondo dump --loops --all t' /dev/null </dev/null | tr -d '\r' >actual
    expect_same listing actual
    expect_status 2 rondo dump --outline t
    expect_status 2 rondo dump --loops --outline --all t
}

test_the_report_has_the_outline_as_text() {
    rondo report "$shared/irregular.rondo" -o page.html
    sed -n '/id="loops"/,/id="files"/p' page.html >section
    expect_line section '<summary class="loop">120 rounds'
    expect_line section 'b&[a-z#0-9]+;save_#.0'
    expect_equal 0 "$(grep -c '<b>save' section)"
}

test_every_golden_trace_has_a_short_outline() {
    local trace
    for trace in "$root"/tests/golden/*.rondo; do
        print_outline "$trace" >outline 2>/dev/null
        expect_line outline '^Percentages are'
        (($(wc -l <outline) <= 120)) || fail "$trace: $(wc -l <outline) lines"
    done
}

run_cases "$@"
