#!/bin/sh
# Usage: pack-library.sh <implementation's folder> <output folder> <symbol prefix> <objects>...
# Joins the objects into one whose only global symbols are the functions of api.h and sidh.h.
# The compiler says what those headers declare and define; they are copied, and never edited.
set -eu
export LC_ALL=C
folder=$1 output=$2 prefix=$3
shift 3

fail() {
    echo "$*" >&2
    exit 1
}

case $prefix in
[0-9]* | *[!A-Za-z0-9_]*) fail "SYMBOL_PREFIX is \"$prefix\", but must be the start of a C name, such as p434_" ;;
esac
[ -f "$folder/api.h" ] || fail "$folder has no api.h"

sh mk/owned.sh remove "$output"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/library"

public_headers=api.h
[ ! -f "$folder/sidh.h" ] || public_headers="api.h sidh.h"

# Runs the compiler on the public headers, followed by its standard input.
# shellcheck disable=SC2086 # lists of words
compile() {
    { printf '#include "%s"\n' $public_headers && cat; } | "$CROSS_PREFIX-gcc" -iquote "$folder" $PREPROCESSOR_FLAGS "$@" -xc -
}

refuse_fpu_code() {
    "$CROSS_PREFIX-objdump" -d "$work/scheme.o" | cut -s -f 3 | grep -q '^v' || return 0
    others=$(for other in "$folder"/../*/api.h; do
        grep -Rqs '\.fpu\|vmov' "${other%/*}" || basename "${other%/*}"
    done | xargs)
    fail "$folder uses the FPU's registers, so with FLOAT_ABI=soft it would fault wherever the FPU is absent or off." \
        "Use FLOAT_ABI=softfp and enable the FPU${others:+, or take an implementation that needs none: $others}."
}

# Prints the functions that the folder's public headers declare and the objects define.
public_functions() {
    "$CROSS_PREFIX-nm" -j --defined-only --extern-only "$work/scheme.o" | sort >"$work/defined"
    compile -fsyntax-only -aux-info "$work/declared" </dev/null
    grep -F "/* $folder/" "$work/declared" | grep -oE '[A-Za-z0-9_]+ \(' | tr -d ' (' | sort -u | comm -12 - "$work/defined"
}

# Prints the macros that they define, each with its parameters.
public_macros() {
    compile -E -dD </dev/null | awk -v start="\"$folder/" '
        $1 == "#" { is_ours = index($3, start) == 1 }
        is_ours && $1 == "#define" && !seen[$2]++ { print $2 }'
}

# Prints the macros under their new names. A name in upper case gets the prefix in upper case.
# shellcheck disable=SC2046 # a list of words
prefixed_macros() {
    awk -v prefix="$prefix" '{ print "@define " (/^[a-z]/ ? prefix : toupper(prefix)) $0 " " $0 }' "$work/macros" |
        compile -E -P $(sed "s/.*/-D&=$prefix&/" "$work/functions") | sed -n 's/^@/#/p'
}

# Prints a header that declares the functions under their new names, and leaves every old name as it found it.
prefixed_header() {
    public_macros >"$work/macros"
    cut -d '(' -f 1 "$work/macros" "$work/functions" | sort -u >"$work/names"
    echo "/* Made by \`make lib\`: the headers in unprefixed/, which have the comments, with the prefix $prefix. */"
    printf '#ifndef %s\n#define %s\n\n' "${prefix}library_h" "${prefix}library_h"
    prefixed_macros
    echo
    awk '{ printf "#pragma push_macro(\"%s\")\n#undef %s\n", $0, $0 }' "$work/names"
    sed "s/.*/#define & $prefix&/" "$work/functions"
    # shellcheck disable=SC2086 # a list of words
    printf '#include "unprefixed/%s"\n' $public_headers
    sed 's/.*/#pragma pop_macro("&")/' "$work/names"
    printf '\n#endif\n'
}

"$CROSS_PREFIX-ld" -r --unique -o "$work/scheme.o" "$@"
[ "$FLOAT_ABI" != soft ] || refuse_fpu_code

public_functions >"$work/functions"
[ -s "$work/functions" ] || fail "$folder/api.h declares no function that the folder defines"
"$CROSS_PREFIX-objcopy" --keep-global-symbols="$work/functions" "$work/scheme.o"
sed "s/.*/& $prefix&/" "$work/functions" >"$work/renamed"
"$CROSS_PREFIX-objcopy" --redefine-syms="$work/renamed" "$work/scheme.o"
"$CROSS_PREFIX-ar" rcs "$work/library/lib${output##*/}.a" "$work/scheme.o"

copies=$work/library${prefix:+/unprefixed}
mkdir -p "$copies"
for header in $(compile -MM </dev/null | tr ' ' '\n' | grep '\.h$'); do
    cp "$header" "$copies"
    [ -z "$prefix" ] || echo '#include "api.h"' >"$work/library/${header##*/}"
done
[ -z "$prefix" ] || prefixed_header >"$work/library/api.h"
cp common/randombytes.h "$work/library"

sh mk/owned.sh install "$work/library" "$output"
echo "  LIB     $output"
