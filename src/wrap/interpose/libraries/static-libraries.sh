#!/bin/sh
# Usage: static-libraries LINK_ARGUMENT...
# Prints, an argument a line, what a link must add to trace an archive of HDF5 or PnetCDF that it names. Only the
# functions that the archive defines are wrapped, so a probe for any other still fails. Shared libraries need nothing.

lib=$(dirname "$(dirname "$(dirname "$(readlink -f "$0")")")")/lib
newline='
'

directories=
is_static=no
previous=
for argument; do
    case $previous,$argument in
    -L,*) directories=$directories$argument$newline ;;
    *,-L?*) directories=$directories${argument#-L}$newline ;;
    *,-static | *,--static | *,-static-pie) is_static=yes ;;
    esac
    previous=$argument
done
directories=$directories$(echo "${LIBRARY_PATH-}" | tr : '\n')
for directory in /usr/local/lib "/usr/lib/$(uname -m)-linux-gnu" /usr/lib64 /usr/lib; do
    directories=$directories$newline$directory
done

# find_archive FILE_NAME SHARED_FILE_NAME: prints the archive unless the linker would meet the shared library first.
find_archive() {
    echo "$directories" | while IFS= read -r directory; do
        [ -z "$2" ] || [ ! -e "$directory/$2" ] || break
        [ ! -e "$directory/$1" ] || { echo "$directory/$1" && break; }
    done
}

# wrap LIBRARY ARCHIVE: fails if the archive is only one of the library's companions.
wrap() {
    [ -f "$2" ] || return
    { nm -u "$lib/rondo-$1.o" && echo ARCHIVE && nm -g --defined-only "$2"; } 2>/dev/null | awk -v object="$lib/rondo-$1.o" '
        $0 == "ARCHIVE" { in_archive = 1 }
        !in_archive { wanted[$NF] = 1; next }
        ("__real_" $NF) in wanted { flags = flags ",--wrap=" $NF ",-u," $NF; found = 1 }
        $NF in wanted { flags = flags ",-u," $NF }
        END { if (found) print "-Wl" flags "\n-Xlinker\n" object; exit !found }'
}

for library in hdf5 pnetcdf; do
    only_archives=$is_static
    for argument; do
        archive=
        case $argument in
        -Wl,*-Bstatic*) only_archives=yes ;;
        -Wl,*-Bdynamic*) only_archives=$is_static ;;
        -l:lib"$library"*.a) archive=$(find_archive "${argument#-l:}" "") ;;
        -l"$library"*)
            shared=lib${argument#-l}.so
            [ "$only_archives" = no ] || shared=
            archive=$(find_archive "lib${argument#-l}.a" "$shared")
            ;;
        lib"$library"*.a | */lib"$library"*.a) archive=$argument ;;
        esac
        [ -z "$archive" ] || ! wrap "$library" "$archive" || break
    done
done
exit 0
