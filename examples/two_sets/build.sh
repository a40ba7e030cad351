#!/bin/sh
# Builds two_sets.bin for the STM32F4 Discovery into the folder given, or build/. Run it from the checkout's root.
set -eu
out=${1:-build}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make lib BUILD="$out" IMPLEMENTATION_PATH=crypto_kem/sikep434/m4fspeed SYMBOL_PREFIX=p434_
make lib BUILD="$out" IMPLEMENTATION_PATH=crypto_kem/sikep503/m4fstack SYMBOL_PREFIX=p503_

arm-none-eabi-gcc -O2 -Wall -Wextra -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 \
    -I"$out/lib" examples/two_sets/main.c \
    "$out/lib/crypto_kem_sikep434_m4fspeed/libcrypto_kem_sikep434_m4fspeed.a" \
    "$out/lib/crypto_kem_sikep503_m4fstack/libcrypto_kem_sikep503_m4fstack.a" \
    -Icommon common/board/startup.c common/board/stm32f407.c \
    -T common/board/stm32f4discovery.ld -T common/board/sections.ld \
    -nostartfiles -Wl,--gc-sections -o "$work/two_sets.elf"
arm-none-eabi-objcopy -O binary "$work/two_sets.elf" "$work/two_sets.bin"

# As mv, but it keeps any file of yours that is in the way.
for file in two_sets.elf two_sets.bin; do
    sh mk/owned.sh install "$work/$file" "$out/$file"
done
