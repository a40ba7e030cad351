#!/bin/sh
# Usage: clean.sh <the folder with bin/ and obj/> <the folder with lib/, native/ and sikem4's builds>
# Removes what make and sikem4 wrote there and nobody changed. Either may hold other things too, even our sources.
set -u
export LC_ALL=C
owned=$PWD/mk/owned.sh out=$1 extras=$2

# Prints the files in this folder that match their records (mk/records.sh), and the records.
recorded() {
    find bin bin-host elf obj obj-host -type f -exec cksum {} + 2>/dev/null | awk '
        function ends(text, end) { return substr(text, length(text) - length(end) + 1) == end }
        NF == 3 { state[$3] = $1 " " $2 }
        END {
            for (record in state) {
                if (record !~ "^obj/[^/]+/records/(bin|bin-host|elf|obj|obj-host)=[^/]+$") continue
                output = record
                sub(".*/", "", output)
                gsub("=", "/", output)
                split(output " " output ".d " output ".as.d", files, " ")
                was_killed = is_record = ends(state[record], " 0")
                while ((getline < record) > 0) {
                    is_record = is_record || ends($0, output)
                    for (i in files) if (ends($0, files[i])) written[files[i], $1 " " $2]
                }
                close(record)
                for (i in files) {
                    if (files[i] in state && (was_killed || (files[i], state[files[i]]) in written)) print files[i]
                }
                if (is_record) print record
            }
        }'
}

# Prints the whole entries of the object cache in this folder.
cached() {
    for state in [0-9]*-*.state; do
        entry=${state%.state}
        [ -f "$entry.o" ] && grep -qsxF "$(cksum <"$entry.o")" "$state" && printf '%s\n' "$entry.o" "$state"
    done
}

remove_recorded() (
    cd "$1" 2>/dev/null && recorded | sh "$owned" delete
)

remove_recorded "$out"
cd "$extras" 2>/dev/null || exit 0

# Prints the folders within this one that hold builds. In a user's own folder, only those count that we chose.
builds() {
    find . -mindepth 1 -maxdepth 2 -type d | while IFS= read -r folder; do
        case $folder in
        ./native/*) [ -d "$folder/obj" ] ;;
        ./*/*-*-*) [ -f "$folder/.lock" ] || { [ "$out" != "$extras" ] && [ -d "$folder/obj" ]; } ;;
        *) [ "$out" != "$extras" ] && [ -d "$folder/obj" ] ;;
        esac && printf '%s\n' "$folder"
    done
}

{
    find . -maxdepth 3 -type f -name .sikem4-built
    find ./lib ./native -type f -name '.sikem4-built-*' 2>/dev/null
} | while IFS= read -r list; do
    sh "$owned" clear "$list"
    printf '%s\n' "$list" | sh "$owned" delete
done

builds | while IFS= read -r folder; do
    remove_recorded "$folder"
    [ -s "$folder/.lock" ] || printf '%s\n' "$folder/.lock" | sh "$owned" delete
done

for cache in .objects native/cache; do
    [ -L "$cache" ] || [ -L "${cache%/*}" ] || (cd "$cache" 2>/dev/null && cached) | sed "s|^|$cache/|" | sh "$owned" delete
done
