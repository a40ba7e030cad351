#!/bin/sh
# Usage: flash.sh stlink <chip> <its id> <image>
#        flash.sh openocd <chip> <its id> <image> <OpenOCD's options for the probe and the chip>...
# Writes the image only if the chosen probe's chip has this id. $MUPQ_ST_FLASH_ARGS holds the user's options.
set -f
flasher=$1 chip=$2 wanted=$3 image=$4
shift 4

refuse() {
    echo "$* Nothing was written." >&2
    exit 1
}

serial='' under_reset='' previous=''
for word in ${MUPQ_ST_FLASH_ARGS:-}; do
    [ "$previous" != --serial ] || serial=$word
    case $word in
    --serial=*) serial=${word#*=} ;;
    --connect-under-reset) under_reset=$word ;;
    esac
    previous=$word
done
case $serial in
*[!0-9A-Za-z]*) refuse "$serial is no serial number." ;;
esac

if [ "$flasher" = openocd ]; then
    [ -z "$serial" ] || set -- "$@" -c "adapter serial $serial"
    [ -z "$under_reset" ] || set -- "$@" -c 'reset_config srst_only srst_nogate connect_assert_srst'
    exec openocd "$@" -f mk/openocd-flash.tcl -c "prepare_chip $chip $wanted" -c "program $image verify reset exit"
fi

# One line for each chosen probe in st-info's report: its chip's id, and stlink's name for the chip.
chosen_chips() {
    echo "$report" | awk -v serial="${serial#0x}" '
        $1 == "serial:" { chosen = serial == "" || toupper($2) == toupper(serial) }
        chosen && $1 == "chipid:" { printf "%s%s", separator, $2; separator = "\n" }
        chosen && ($1 == "descr:" || $1 == "dev-type:") { $1 = ""; printf "%s", $0 }'
}

# A connection under reset leaves the core halted. st-flash 1.8.0 lets go of it only in a run with no reset.
release() {
    st-flash "$@" reset >/dev/null 2>&1
    st-flash "$@" --hot-plug read /dev/null 0x8000000 4 >/dev/null 2>&1
}

report=$(st-info --probe --hot-plug) # without that option, st-info resets every attached chip
if [ -n "$under_reset" ] && ! chosen_chips | grep -q '^0x0*[1-9a-f]'; then
    report=$(st-info --probe "$under_reset")
    for each in $(echo "$report" | awk '$1 == "serial:" { print $2 }'); do
        release --serial "$each"
    done
fi
chips=$(chosen_chips)

[ -n "$chips" ] || refuse "st-info finds no free ST-LINK${serial:+ with the serial number $serial}:" \
    "none is attached, another program holds it, or you lack the rights to it."
[ "$(echo "$chips" | wc -l)" -eq 1 ] ||
    refuse "Several ST-LINKs are attached. Choose one with MUPQ_ST_FLASH_ARGS='--serial <number>'."
case ${chips%% *} in
0x"${wanted#0x}" | 0x0"${wanted#0x}") ;;
*) refuse "The attached chip is no $chip ($wanted): st-info reports $chips." ;;
esac

# Left to itself, st-flash takes the last probe on the bus, which need not be the one that was checked.
[ -n "$serial" ] || set -- --serial "$(echo "$report" | awk '$1 == "serial:" { print $2 }')"
# shellcheck disable=SC2086 # a list of words
st-flash ${MUPQ_ST_FLASH_ARGS:-} "$@" --reset write "$image" 0x8000000 || exit
[ -z "$under_reset" ] || release ${serial:+--serial "$serial"} "$@" || true
