#!/bin/sh
# What sikem4/owned.py does, for make: we delete or replace only what we wrote, and only while it is unchanged.
#   owned.sh install <draft> <target>   moves a file or a folder into place, and lists it in a file beside the target
#   owned.sh remove <target>            removes what `install` put there
#   owned.sh clear <list>               removes what a list names, within the list's folder
#   owned.sh set_aside <file>           moves it into .sikem4-kept beside it, and says so
#   owned.sh delete                     deletes the files named on its input, and the folders that this empties
set -eu
export LC_ALL=C

SHA256=sha256sum
command -v sha256sum >/dev/null || SHA256='shasum -a 256'

# Prints a line of a list for each name on its input. The digest of a link is not that of its target.
# shellcheck disable=SC2086 # a command and its options
digests() {
    while IFS= read -r name; do
        if [ -L "$name" ]; then
            digest=$(printf '\0link to %s' "$(readlink -- "$name")" | $SHA256)
            printf '%s  %s\n' "${digest%% *}" "$name" >&3
        elif [ -f "$name" ]; then
            printf '%s\0' "$name"
        fi
    done | xargs -0 $SHA256 -- /dev/null | sed 1d
} 3>&1

# Passes on the names that stay within this folder, through no link.
within() {
    while IFS= read -r name; do
        case /$name/ in *//* | */../*) continue ;; esac
        parent=$name
        while [ "$parent" != "${parent%/*}" ]; do
            parent=${parent%/*}
            [ ! -L "$parent" ] || continue 2
        done
        printf '%s\n' "$name"
    done
}

delete() {
    names=$(cat)
    [ -n "$names" ] || return 0
    printf '%s\n' "$names" | tr '\n' '\0' | xargs -0 rm -f --
    printf '%s\n' "$names" | sed -n 's|/[^/]*$||p' | sort -ru | tr '\n' '\0' | xargs -0 rmdir -p -- 2>/dev/null || true
}

clear() (
    list=./${1##*/}
    [ -f "$1" ] && [ ! -L "$1" ] || exit 0
    cd -- "$(dirname -- "$1")"
    cut -c 67- "$list" | within | digests | grep -Fxf "$list" | cut -c 67- | delete
    rm "$list"
)

set_aside() (
    parent=${2:-$(dirname -- "$1")} n=1
    mkdir -p "$parent/.sikem4-kept"
    while [ -e "$parent/.sikem4-kept/$n/${1##*/}" ] || [ -L "$parent/.sikem4-kept/$n/${1##*/}" ]; do n=$((n + 1)); done
    mkdir -p "$parent/.sikem4-kept/$n"
    mv -- "$1" "$parent/.sikem4-kept/$n"
    echo "$1 was not as we wrote it, and is now in $parent/.sikem4-kept/$n" >&2
)

list_of() {
    echo "$(dirname -- "$1")/.sikem4-built-${1##*/}"
}

remove() {
    clear "$(list_of "$1")"
}

install() {
    draft=$1 target=$2 parent=$(dirname -- "$2")
    mkdir -p "$parent"
    remove "$target"
    find "$draft" ! -type d | digests | sed "s|  $draft|  ${target##*/}|" >"$(list_of "$target")"
    # Each folder comes before its contents.
    find "$draft" | while IFS= read -r new; do
        place "$new" "$target${new#"$draft"}"
    done
    rm -r "$draft"
}

# place <new file or folder> <where it goes>
place() {
    if is_folder "$1" && is_folder "$2"; then
        return
    fi
    if [ -L "$2" ] || { [ -e "$2" ] && ! cmp -s "$1" "$2" 2>/dev/null; }; then
        set_aside "$2" "$parent"
    fi
    if is_folder "$1"; then mkdir "$2"; else cp -fP "$1" "$2"; fi
}

is_folder() {
    [ -d "$1" ] && [ ! -L "$1" ]
}

"$@"
