# shellcheck shell=bash disable=SC2154 # bench/run sets the folders
# Functions for the benchmarks' results: statistics, Markdown tables and SVG plots.

describe_machine() {
    echo "# Benchmarks"
    echo
    echo "$(nproc) cores of $(sed -n 's/^model name\s*: //p;T;q' /proc/cpuinfo), $(stat -f -c %T .)," \
        "$($CC --version | sed -n 1p), $(rondo --version)"
}

# quantile SHARE: of the numbers on standard input.
quantile() {
    sort -g | awk -v share="$1" '{ all[NR] = $1 } END { if (NR == 0) exit 1; print all[int((NR - 1) * share + 1.5)] }'
}

median() {
    quantile 0.5
}

# standard_error: of the median of the numbers on standard input, if they are normally distributed. Needs two of them.
standard_error() {
    awk '{ sum += $1; squares += $1 * $1 }
        END { if (NR > 1) printf "%.1f", 1.253 * sqrt((squares - sum * sum / NR) / (NR - 1) / NR) }'
}

# calculate FORMAT EXPRESSION
calculate() {
    awk "BEGIN { printf \"$1\", ($2) }"
}

say() {
    printf '%s\n' "$@" | tee -a "$results/report.md"
}

# row CELL...: groups the digits of whole numbers.
row() {
    say "$(printf '| %s ' "$@" | sed -E ':again; s/(\| [0-9]+)([0-9]{3}[ ,])/\1,\2/; t again')|"
}

# tab_separated CELL...: prints a line for `rows`.
tab_separated() {
    local IFS=$'\t'
    echo "$*"
}

# rows FILE
rows() {
    local line cells
    while IFS= read -r line; do
        mapfile -t cells <<<"${line//$'\t'/$'\n'}"
        row "${cells[@]}"
    done <"$1"
}

# table TITLE HEADING...: all columns but the first are numbers.
table() {
    say '' "## $1" ''
    row "${@:2}"
    say "|---$(printf '|--:%.0s' "${@:3}")|"
}

# plot NAME TITLE: takes gnuplot's commands from standard input.
plot() {
    {
        echo "set terminal svg size 720,420 font 'sans-serif,13' background 'white' noenhanced"
        echo "set output '$results/$1.svg'; set title '$2'; set grid ytics; set border 3; set tics nomirror"
        echo "set datafile separator tab; set key outside right top Left reverse"
        cat
    } | gnuplot
}
