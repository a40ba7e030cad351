# `make flash`: one image to a real board. Each flasher reads the chip's id first, and writes to no other chip.

$(call choice,PROGRAM,$(PROGRAMS) $(OWN_PROGRAMS))

FLASHED := bin/$(N)_$(PROGRAM)
flashed_file = $(patsubst ./%,%,$(OUT)/$<)

.PHONY: flash flash-with- flash-with-stlink flash-with-openocd
flash: flash-with-$(FLASHER)

flash-with-:
	$(error PLATFORM=$(PLATFORM) exists in QEMU only, and cannot be flashed)

flash-with-stlink: $(FLASHED).bin
	$(call require,st-info,Debian has it in stlink-tools)
	$(call require,st-flash,Debian has it in stlink-tools)
	$(Q)sh mk/flash.sh stlink $(CHIP) $(CHIP_ID) $(flashed_file)

flash-with-openocd: $(FLASHED).hex
	$(call require,openocd,Debian has it in openocd)
	$(Q)sh mk/flash.sh openocd $(CHIP) $(CHIP_ID) $(flashed_file) $(OPENOCD_SETUP)
