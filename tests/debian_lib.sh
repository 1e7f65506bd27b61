# shellcheck shell=bash
# Unpacks Debian packages into a directory, for those that cannot be installed: they are for another processor, or they
# conflict with an installed one. It needs no root, and leaves the system's apt state alone. Source it after lib.sh.

# debian_unpack DIR ARCHITECTURE PACKAGE...: fills DIR, unless it holds these packages already. It includes what they
# depend on, except for a package that is written as "alone:NAME".
debian_unpack() {
    local dir=$1 state=$1.apt package whole=() alone=()
    [[ ! -e $dir/packages || $(<"$dir/packages") != "${*:2}" ]] || return 0
    command -v apt-get >/dev/null || skip 'this is not Debian or Ubuntu'
    local apt=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "Dir::State=$state"
        -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Acquire::Languages=none -o Acquire::Retries=3
        -o "APT::Sandbox::User=$(id -un)")
    for package in "${@:3}"; do
        if [[ $package == alone:* ]]; then alone+=("${package#alone:}"); else whole+=("$package"); fi
    done
    rm -rf "$dir" "$state"
    mkdir -p "$dir" "$state"/{lists,archives}/partial
    touch "$state/status"
    "${apt[@]}" update
    ((${#whole[@]} == 0)) || "${apt[@]}" install -y --download-only --no-install-recommends "${whole[@]}"
    ((${#alone[@]} == 0)) || (cd "$state/archives" && "${apt[@]}" download "${alone[@]}")
    for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$dir"; done
    # An absolute link would lead out of the directory.
    find "$dir" -lname '/*' -printf '%l %p\n' | while read -r target link; do ln -sfn "$dir$target" "$link"; done
    rm -r "$state"
    echo "${*:2}" >"$dir/packages"
}
