# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# For the long tests that run other test files under another MPI. Source it after lib.sh.

# run_suites BUILD MPI FILE...: runs the files, which are named from tests/ and without .sh. MPI is the start of a name
# that `rondo config --mpis` prints.
run_suites() {
    local name file status=0
    name=$("$1/bin/rondo" config --mpis | awk -v start="$2" 'index($1, start) == 1 { print $1; exit }')
    [[ -n $name ]] || { echo "not ok $2: $1 was not built for it; run configure again" && return 1; }
    for file in "${@:3}"; do
        BUILD=$1 TEST_MPI=$name "$root/tests/$file.sh" </dev/null || status=1
    done
    return "$status"
}
