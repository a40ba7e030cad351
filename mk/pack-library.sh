#!/bin/sh
# Usage: pack-library.sh <implementation's folder> <output folder> <symbol prefix> <objects>...
# Joins the objects into one whose only global symbols are the functions of api.h and sidh.h.
set -eu
export LC_ALL=C
folder=$1 output=$2 prefix=$3
shift 3

case $prefix in
[0-9]* | *[!A-Za-z0-9_]*)
    echo "SYMBOL_PREFIX is \"$prefix\", but must be the start of a C name, such as p434_" >&2
    exit 1
    ;;
esac
[ -f "$folder/api.h" ] || {
    echo "$folder has no api.h" >&2
    exit 1
}

rm -rf "$output"
work=$output.work
rm -rf "$work"
mkdir -p "$work/library"
trap 'rm -rf "$work"' EXIT

# The public headers, and those of the folder that they include.
public_headers=$folder/api.h
[ ! -f "$folder/sidh.h" ] || public_headers="$public_headers $folder/sidh.h"
headers=$("$CROSS_PREFIX-gcc" -MM -Icommon $public_headers | tr ' ' '\n' | grep '\.h$' | sort -u)

"$CROSS_PREFIX-ld" -r --unique -o "$work/kem.o" "$@"
"$CROSS_PREFIX-nm" --defined-only --extern-only "$work/kem.o" | cut -d ' ' -f 3 | sort >"$work/defined"
grep -ohE '[A-Za-z0-9_]+ *\(' $public_headers | tr -d ' (' | sort -u | comm -12 - "$work/defined" >"$work/functions"
sed -nE 's/^# *define +([A-Za-z0-9_]+).*/\1/p' $headers | sort -u >"$work/macros"

"$CROSS_PREFIX-objcopy" --keep-global-symbols="$work/functions" "$work/kem.o"
sed "s/.*/& $prefix&/" "$work/functions" >"$work/renamed"
"$CROSS_PREFIX-objcopy" --redefine-syms="$work/renamed" "$work/kem.o"
"$CROSS_PREFIX-ar" rcs "$work/library/lib${output##*/}.a" "$work/kem.o"

# Macros and include guards get the prefix too, so that one file can include two sets.
{
    sed "s|.*|s/\\\\b&\\\\b/$prefix\\&/g|" "$work/functions"
    sed "s|.*|s/\\\\b&\\\\b/$(echo "$prefix" | tr a-z A-Z)\\&/g|" "$work/macros"
} >"$work/rename.sed"
for header in $headers; do
    sed -f "$work/rename.sed" "$header" >"$work/library/${header##*/}"
done
cp common/randombytes.h "$work/library"

mv "$work/library" "$output"
echo "  LIB     $output"
