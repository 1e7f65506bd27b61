# shellcheck shell=bash
# For tests of software that Debian lacks, which comes from conda-forge. Source it after lib.sh.

# conda_install DIR PACKAGE...: makes an environment in DIR, unless it is there with these packages. Skips the case, or
# the file, if micromamba cannot install them. Files that run at the same time may ask for the same one.
conda_install() {
    local lock
    mkdir -p "${1%/*}"
    exec {lock}>"${1%/*}/lock"
    flock "$lock"
    if [[ ! -e $1/packages || $(<"$1/packages") != "${*:2}" ]]; then
        command -v micromamba >/dev/null || skip 'micromamba is not installed'
        rm -rf "$1"
        timeout 400 micromamba create -q -y -p "$1" --override-channels -c conda-forge "${@:2}" ||
            skip "micromamba could not install ${*:2}"
        echo "${*:2}" >"$1/packages"
    fi
    exec {lock}>&-
}
