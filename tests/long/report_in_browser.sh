#!/usr/bin/env bash
# Opens the pages of `rondo report` in headless Chromium, and checks their contents, their sorting and their size.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# browse PAGE [SCRIPT]: leaves what the script's `answer` is in ./answer, and fails on any message of the console.
browse() {
    { cat "$1" && echo "<script>let answer = null; ${2-}
        document.body.textContent = 'ANSWER' + encodeURIComponent(JSON.stringify(answer))</script>"; } >probed.html
    local as_root=()
    ((EUID != 0)) || as_root=(--no-sandbox)
    HOME=$PWD timeout 100 chromium --headless "${as_root[@]}" --disable-gpu --disable-quic --no-first-run \
        --disable-background-networking --disable-component-update --disable-sync \
        --user-data-dir=profile --enable-logging=stderr --dump-dom "file://$PWD/probed.html" >dom 2>console
    if grep -a CONSOLE console; then return 1; fi
    printf '%b' "$(grep -aoP '<body>ANSWER\K[^<]+' dom | sed 's/%/\\x/g')" >answer
}

texts='const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);'

test_names_stay_text_and_tables_sort() {
    local name='<script>alert("x")<\x2fscript><img src=x onerror=a()>&amp;'\'
    name=$(printf '%b' "$name")
    mkdir -p "out/${name%/*}"
    # shellcheck disable=SC2016 # the child expands it
    rondo run -o job.rondo -- sh -c 'dd if=/dev/zero of="$0" bs=1 count=100000 status=none; echo abc >"out/<script>"' "out/$name"
    rondo report --components 9 job.rondo -o page.html
    browse page.html "$texts"'
        const heading = [...document.querySelectorAll("#files th")].find((th) => th.textContent == "Written");
        const click = () => (heading.click(), texts("#files table:first-of-type td:nth-child(7)").slice(0, 2));
        answer = {scripts: document.scripts.length, images: document.images.length, down: click(), up: click(),
            places: ["header", "#findings", "#graph svg", "#loops", "#files"].map((place) => texts(place)[0]),
            links: [...document.querySelectorAll("[src], [href]")].map((node) => node.getAttribute("href"))};'
    expect_json '.scripts == 2 and .images == 0 and all(.links[]; test("^(#|data:)"))' answer
    expect_json 'all(.places[]; contains("<img src=x onerror=a()>&amp;")) and (.places[4] | contains("/out/<script>"))' answer
    expect_json '.down == ["97.7 KiB", "4 B"] and .up[0] != "97.7 KiB"' answer
    if browse page.html 'console.error("seen")'; then fail 'the console is not watched'; fi
}

test_the_sections_of_an_mpi_job() {
    compile examples/stencil.c
    mkdir out
    RONDO_OUTPUT=job.rondo launch 4 "$shared/stencil" 100 out
    rondo report job.rondo -o page.html
    browse page.html "$texts"'
        answer = {sections: texts("h2"), matrix: texts("#matrix .square title"), heat: texts("#heat title").length,
            marks: texts("figure rect").length, tips: texts("figure rect title").length, loops: texts("#loops summary"),
            patterns: texts("#files > .wide td:nth-child(-n+2)"),
            legends: texts("figure .legend").length, charts: texts("figure > svg").length, kinds: texts("#summary td")};'
    expect_json '.sections[:2] == ["Where the time went", "Findings"] and (.sections | length) == 13 and .heat > 0 and .marks > 10 and
        .tips == .marks and .legends == .charts and any(.loops[]; startswith("for i < 10"))' answer
    expect_json --arg out "$PWD/out" '.patterns | index([$out + "/restart_#.r#", "40"]) != null' answer
    expect_json '.kinds | index(["write-only", "50"]) != null' answer
    rondo analyze --plugin matrix job.rondo | awk '$1 ~ /^[0-9]/ { print $1, $2, $3 }' >expected
    jq -r '.matrix[] | capture("(?<a>\\d+) to (?<b>\\d+): .* in (?<n>\\d+) ") | "\(.a) \(.b) \(.n)"' answer >actual
    expect_same expected actual
    rondo report --file 'restart_0*10\.r1$' job.rondo -o page.html
    browse page.html "$texts"'answer = {files: texts("#files td:first-child"), counters: texts("#counters dl div")};'
    expect_json --arg bytes "POSIX_MAX_BYTE_WRITTEN$(($(stat -c %s out/restart_*010.r1) - 1))" \
        '(.files | length) == 1 and (.counters | index($bytes)) != null' answer
}

test_the_sections_on_waiting() {
    compile tests/programs/bottlenecks/waiting.c
    mkdir out
    RONDO_OUTPUT=job.rondo launch 4 "$shared/waiting" load-imbalance faulty
    rondo report job.rondo -o page.html
    browse page.html "$texts"'
        const box = (selector) => [...document.querySelectorAll(selector)].map((node) => node.getBoundingClientRect());
        answer = {parts: box(".split i").map((part) => part.width / box(".split")[0].width), cause: texts(".findings dd")[1],
            ranks: texts("#ranks rect.s2 title"), flames: texts("#profile title"), waiting: texts("#waiting title"),
            site: texts("#matrix tbody tr:first-child td"), sizes: texts("#matrix rect title"), headline: texts("h1")[0],
            command: texts(".command code")[0], empty: box("#datasets")[0].height};'
    # shellcheck disable=SC2016 # variables of jq
    expect_json --slurpfile own <(jq -s . out/account.*) --argjson run "$(rondo info --json job.rondo | jq .seconds)" \
        '(.parts | add - 1 | fabs < 0.01) and (.parts[2] - ($own[0] | map(.waiting) | add / 4) / $run | fabs < 0.05)' answer
    expect_json '(.cause | startswith("rank 1, computation in load_imbalance")) and any(.ranks[]; startswith("rank 3, waiting")) and
        any(.flames[]; startswith("computation between MPI_Bcast")) and
        ([.waiting[] | select(startswith("rank 0 "))] | length) > 10 and
        .site[0] == "MPI_Allreduce" and .site[2] == "48" and .site[-1] == "1" and .sizes == ["to 16 B, collective: 96 calls"] and
        .empty < 30' answer
    expect_json '(.headline | length) <= 60 and ((.command // .headline) | endswith("/waiting load-imbalance faulty"))' answer
}

test_datasets_with_their_chunks_and_selections() {
    # shellcheck disable=SC2046 # flags
    compile tests/programs/bottlenecks/mpiio_and_hdf5.c $(parallel_hdf5)
    mkdir out
    RONDO_OUTPUT=job.rondo launch 1 "$shared/mpiio_and_hdf5" hdf5-chunking faulty
    rondo report job.rondo -o page.html
    browse page.html "$texts"'answer = {set: texts("#datasets td"), layers: texts("#layers td:first-child"), first: texts("h3")[0]};'
    expect_json '.set[0] == "/field" and .set[2:5] == ["8x1048576", "8x512", "1x1048576"] and .layers[0] == "HDF5" and
        .layers[-1] == "POSIX" and (.first | startswith("hdf5-chunking"))' answer
}

test_every_kind_of_trace_has_a_page() {
    local trace
    echo 'getpid() = 1' | rondo import strace - -o idle.rondo
    for trace in "$root"/tests/golden/*.rondo idle.rondo; do
        rondo report "$trace" -o page.html
        if grep -aE '[>" ]-?(nan|inf)\b' page.html | cut -c -200; then fail "$trace"; fi
    done
    browse page.html "$texts"'answer = texts("#findings p")'
    expect_json '.[0] | endswith("made no I/O calls.")' answer
    expect_status 0 env PATH=/nowhere "$build/bin/rondo" report "$root/tests/golden/v1-posix.rondo" -o page.html
    grep -q Graphviz stderr
    grep -q Graphviz page.html
}

# Every section is as full as it can be: the names share no pattern, and must all be escaped.
test_the_page_stays_small() {
    awk 'BEGIN { srand(1); for (i = 0; i < 100000; i++) { name = "/"
        for (n = 0; n < 24; n++) name = name (n == 2 ? "/" : substr("abcdef&&", 1 + int(rand() * 8), 1))
        printf "%d 10:00:%09.6f write(3<%s>, \"\"..., 10) = 10 <0.0004>\n", i % 64 + 1, i / 2000, name } }' |
        rondo import strace - -o files.rondo
    "$build/bench/simulate" stencil 4352 ranks.rondo >/dev/null
    local name
    for name in files ranks; do
        rondo report "$name.rondo" -o page.html
        (($(stat -c %s page.html) < 1500000))
    done
    grep -qF '>pwrite+/out/restart_#.r#<' page.html
    grep -qF '>ranks 0-4351:<' page.html
    rondo report --rank 4350-4351 ranks.rondo -o page.html
    grep -qF '>pwrite+/out/restart_000010.r4351<' page.html
    grep -qF '>ranks 4350-4351:<' page.html
}

run_cases "$@"
