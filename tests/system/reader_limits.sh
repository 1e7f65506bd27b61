#!/usr/bin/env bash
# Builds traces byte by byte from docs/format.md, with valid checksums and extreme contents. Readers must accept any
# number of calls, and must refuse a size past their limits without using much memory. The functions that encode values
# print escape sequences for `printf %b`.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

uint() {
    local n
    for n; do
        for (( ; n > 127; n >>= 7)); do printf '\\x%02x' $((n & 127 | 128)); done
        printf '\\x%02x' "$n"
    done
}

int() { uint $(($1 < 0 ? -2 * $1 - 1 : 2 * $1)); }
bytes() { uint "$(printf '%b' "$1" | wc -c)" && printf %s "$1"; }
constant() { uint 0 && int "$1"; }
link_to() { uint 2 1 "$1" 0 0; }

# entity TYPE BYTES FIELDS [DIFFERENCE...]
entity() {
    local difference
    uint "$1" && bytes "$2" && uint "$3" $(($# - 3))
    for difference in "${@:4}"; do int "$difference"; done
}

# whole_series FIRST OPERATIONS: a field that gives every stream that series.
whole_series() { uint 2 $(($(printf '%b' "$2" | wc -c) << 2 | 2)) && printf %s "$2" && int "$1" && uint 0; }

# Writes ./t, in which each stream makes one call $calls times. The variables change it.
forge() {
    local level depth=${depth:-0} calls=${calls:-1}
    {
        printf '\\n##JOB %s' "$(uint "${ranks:-1}" 3 0 0 && bytes "${command:-app}" && uint 0 0 0)"
        printf '\\n##CALL%s' "$(uint "${streams:-1}" "$calls" 0 0 $((6 + depth)))"
        entity 0 "${descriptor:-posix write write path:path count:amount size:unit items:int[]}" 0
        entity 2 '' 0
        entity 3 "${name:-/file}" 0
        entity 4 '\x00' 5 -3 1 1
        for ((level = 0; level < depth; level++)); do entity 5 '' 1 -1; done
        entity 6 '' 1 -1
        entity 7 '' 11
        constant 0 && printf %s "${amounts:-$(constant 1)}${units:-$(constant 1)}${lengths:-$(constant "${items:-0}")}"
        constant 0
        for ((level = 0; level < depth; level++)); do constant 1; done
        constant "$calls" && link_to $((4 + depth))
        for level in {1..10}; do constant 0; done
    } >escapes
    printf '%b' "$(<escapes)" | "$build/tests/fuzz/repack_trace" pack >t
}

# expect_refusal REGEX [READER...]
expect_refusal() (
    local reader readers=("${@:2}")
    (($# > 1)) || readers=(info dump 'dump --loops' stats 'diff t' 'replay --dry-run --dir replayed')
    for reader in "${readers[@]}"; do
        # shellcheck disable=SC2086 # a reader is several words
        expect_status 2 /usr/bin/time -o kilobytes -qf %M timeout 60 rondo $reader t
        grep -qE "$1" stderr || fail "$reader: $(cat stderr)"
        (($(cat kilobytes) < 1000000)) || fail "$reader took $(cat kilobytes) kB"
    done
)

test_a_trillion_calls_are_a_good_trace() {
    local amounts units
    # The amounts go 1, 2, 3 and the units 10, 20, round and round.
    amounts=$(whole_series 1 "$(uint 3 1 && int 1 && uint 2 0 && int -2 && uint 10 0)")
    units=$(whole_series 10 "$(uint 3 0 && int 10 && uint 0 && int -10 && uint 10 0)")
    calls=$((6 * 10 ** 12 + 2)) forge
    rondo info --json t >info.json
    expect_json '.calls == 6000000000002 and .complete and .bytes.total < 400' info.json
    timeout 60 rondo stats --json t >stats.json
    expect_json '.calls.write | .count == 6000000000002 and .bytes == 180000000000050' stats.json
    timeout 60 rondo dump --loops t | grep -q 'for i < 6000000000002'
    timeout 60 rondo dump --loops --outline t | grep -q 'for i < 6000000000002'
    expect_equal '10 40 30 20 20 60 10' "$( (rondo dump --json t || true) | head -n 7 | jq .bytes | paste -sd ' ')"
}

test_growing_amounts_and_units_add_up() {
    local amounts units
    amounts=$(whole_series 5 "$(uint 4 0 && int 100 && uint 1 && int 3 && uint 2 0 && int -1 && uint 10 0)")
    units=$(whole_series 1 "$(uint 3 0 && int 7 && uint 0 && int -2 && uint 10 0)")
    calls=2003 forge
    expect_equal "$(rondo dump --json t | jq -s 'map(.bytes) | add')" "$(rondo stats --json t | jq .calls.write.bytes)"
}

test_too_many_ranks() {
    ranks=$((1 << 30)) streams=$((1 << 30)) forge
    expect_refusal 'past a limit.* ranks'
}

test_too_many_streams() {
    streams=$((1 << 40)) forge
    expect_refusal 'past a limit.* streams'
}

test_too_deep() {
    depth=48 forge
    expect_equal 1 "$(rondo dump t | wc -l)"
    depth=49 forge
    expect_refusal 'past a limit.* loops within'
}

test_too_long() {
    name=/$(printf 'a%.0s' {1..17000}) forge
    expect_refusal 'past a limit.* bytes in a name'
    command=$(printf 'a%.0s' {1..17000}) forge
    expect_refusal 'past a limit.* bytes in a text'
}

test_an_endless_array() {
    items=$((1 << 40)) forge
    expect_refusal 'past a limit.* items' dump 'diff t'
}

test_a_section_that_decompresses_to_gigabytes() {
    local size=$((3 << 29)) shift
    forge
    head -c "$size" /dev/zero | zstd -q -1 --stream-size="$size" >frame
    {
        cat t && printf xact
        for shift in 0 8 16 24 32 40 48 56; do printf '%b' "\\x$(printf %02x $(($(wc -c <frame) >> shift & 255)))"; done
        cat frame && printf checksum
    } | "$build/tests/fuzz/repack_trace" seal >bomb
    mv bomb t
    expect_refusal 'past a limit: a section decompresses'
}

test_no_control_character_reaches_a_terminal() {
    local reader evil='\x1b]0;x\x07\x0d\xc2\x9b\x7f'
    forge
    mv t plain
    name=/$evil command=$evil forge
    cp t "$(printf '%b' "$evil")"
    for reader in info 'info --json' dump 'dump --json' 'dump --loops' stats 'diff plain' 'diff --json plain' recover; do
        # shellcheck disable=SC2086 # a reader is several words
        rondo $reader t >>shown 2>&1 || rondo $reader "$(printf '%b' "$evil.missing")" >>shown 2>&1 || true
    done
    (($(grep -c '0;x' shown) >= 7))
    descriptor="posix write$evil write path:path count:amount size:unit items:int[]" forge
    rondo stats t >>shown 2>&1 || true
    expect_equal 0 "$(grep -acP '[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' shown || true)"
}

test_an_export_stops_where_the_damage_begins() {
    local lengths
    # The array has no items in 50,000 calls, and then -5.
    lengths=$(whole_series 0 "$(uint 2 1 && int 0 && uint 49999 0 && int -5)")
    calls=100000 forge
    expect_refusal damaged 'export --format dxt' 'export --format csv -o calls.csv' 'export --format csv'
    expect_equal 50000 "$(grep -c '^0,0,0,posix,write,' stdout)"
    expect_equal '' "$(find . -name calls.csv -o -name '.rondo.*')"
}

run_cases "$@"
