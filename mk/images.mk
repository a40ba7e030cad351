# The images and the archive of one implementation. All its objects lie under obj/N/.

OBJ := $(OUT)/obj/$(N)
ELF := $(OUT)/elf/$(N)
ARCHIVE := $(OUT)/obj/lib$(N).a

IMAGE_FILES := obj/lib$(N).a elf/$(N)_routines.elf \
    $(foreach p,$(PROGRAMS) kat,elf/$(N)_$p.elf bin/$(N)_$p.bin bin/$(N)_$p.hex)
OUTPUTS += $(addprefix $(OUT)/,$(IMAGE_FILES))

# Going through the alias lets a folder's config.mk set flags on elf/N_%.elf, as in pqm4.
ifneq ($(OUT),.)
$(foreach p,$(PROGRAMS) kat,$(eval bin/$(N)_$p.bin bin/$(N)_$p.hex: elf/$(N)_$p.elf))
endif
$(call alias,$(IMAGE_FILES))

objects = $(patsubst %,$(OBJ)/%.o,$1)

FOLDER_OBJECTS := $(SOURCES:$(FOLDER)/%=$(OBJ)/folder/%.o)
KECCAK_SOURCES := common/keccak/interleaved.c common/keccak/permute.S
RUNTIME_SOURCES := common/serial.c $(BOARD_SOURCES) \
    $(addprefix common/board/,frame.c timer.c fault.c fault_entry.S stack_mark.S abort.c heap.c)
LINKER_SCRIPTS := common/board/$(PLATFORM).ld common/board/sections.ld

ifneq ($(findstring clang,$(TARGET_CC)),)
$(if $(call on,LTO),$(error LTO=1 needs gcc: its linker cannot read clang's intermediate code))
FOLDER_CC := $(TARGET_CC) $(CLANG_TARGET)
else
FOLDER_CC := $(or $(TARGET_CC),$(CC))
endif

# Compiling ---------------------------------------------------------------------------------------

$(OBJ)/flags: FORCE
	$(call require,$(CC),'make setup' installs it)
	$(call note,$(CC) --version; $(call echo,$(PLATFORM) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $(BOARD_FLAGS) $(AIO)); cksum mk/*)

$(OBJ)/folder.flags: FORCE | $(OBJ)/flags
	$(call require,$(FOLDER_CC),choose another TARGET_CC)
	$(call note,$(FOLDER_CC) --version; $(call echo,$(EXTRA_CFLAGS)); $(FOLDER_STATE))

$(OBJ)/program.flags: FORCE
	$(call note,$(call echo,$(PROGRAM_FLAGS) $(BENCH_CLOCK)))

$(OBJ)/kat.flags: FORCE
	$(call note,cksum $(KAT_FILE) </dev/null)

# $(call compile,compiler and its own flags,flags that come last)
compile = $(call run,CC     ,$1 $(CFLAGS) $(CPPFLAGS) $2 -MMD -MP -c $< -o $@)

# Unlike the folder's code, ours gets a section for each function, so that images hold only what they use.
COMMON_CC := $(CC) -Icommon -ffunction-sections -fdata-sections

$(OBJ)/folder/%.c.o: $(FOLDER)/%.c $(OBJ)/flags $(OBJ)/folder.flags
	$(call compile,$(FOLDER_CC) $(INCLUDES),$(EXTRA_CFLAGS))

$(OBJ)/folder/%.o: $(FOLDER)/% $(OBJ)/flags $(OBJ)/folder.flags
	$(call compile,$(CC) $(INCLUDES),$(EXTRA_CFLAGS))

$(OBJ)/common/programs/%.o: common/programs/% $(OBJ)/flags $(OBJ)/folder.flags $(OBJ)/program.flags
	$(call compile,$(CC) $(INCLUDES) $(PROGRAM_FLAGS),$(EXTRA_CFLAGS))

$(OBJ)/common/%.o: common/% $(OBJ)/flags
	$(call compile,$(COMMON_CC) $(BOARD_FLAGS))

$(OBJ)/common/board/frame.c.o: common/board/frame.c $(OBJ)/flags $(OBJ)/program.flags
	$(call compile,$(COMMON_CC) -DBENCH_CLOCK=$(BENCH_CLOCK))

$(OBJ)/common/programs/kat_records.S.o: common/programs/kat_records.S $(KAT_FILE) $(OBJ)/flags $(OBJ)/kat.flags
	$(call compile,$(CC) $(KAT_FLAGS))

$(OBJ)/profiled/%.o: % $(OBJ)/flags
	$(call compile,$(COMMON_CC) -DPROFILE_HASHING)

$(OBJ)/name/%.o: common/board/name.c $(OBJ)/flags
	$(call compile,$(COMMON_CC) -DIMAGE_NAME='"$(N)_$*"')

# Linking -----------------------------------------------------------------------------------------

archive = $(call run,AR     ,rm -f $@ && $(AR) rcs $@ $^)
link = $(call run,LD     ,$(CC) $(CFLAGS) $(LDFLAGS) $1 $(addprefix -T ,$(LINKER_SCRIPTS)) -o $@ \
    $(filter %.o,$^) -Xlinker --start-group $(filter %.a,$^) $(LDLIBS) -Xlinker --end-group)

$(ARCHIVE): $(FOLDER_OBJECTS)
	$(archive)

# As archives, these give way to a KEM that brings its own Keccak.
$(OBJ)/fips202.a: $(call objects,common/fips202.c $(KECCAK_SOURCES))
	$(archive)
$(OBJ)/fips202-profiled.a: $(call objects,profiled/common/fips202.c $(KECCAK_SOURCES))
	$(archive)

$(foreach p,test speed stack hashing,$(ELF)_$p.elf): $(call objects,$(RANDOM_SOURCE))
$(ELF)_testvectors.elf: $(call objects,common/random/surf.c)
$(ELF)_kat.elf: $(call objects,common/programs/kat_records.S)
$(foreach p,test speed stack testvectors kat,$(ELF)_$p.elf): $(OBJ)/fips202.a
$(ELF)_hashing.elf: $(OBJ)/fips202-profiled.a

$(foreach p,$(PROGRAMS) kat,$(ELF)_$p.elf): $(ELF)_%.elf: $(BOARD_LIBRARY) $(OBJ)/common/programs/%.c.o \
        $(if $(call on,AIO),$(FOLDER_OBJECTS),$(ARCHIVE)) $(call objects,$(RUNTIME_SOURCES)) $(OBJ)/name/%.o $(LINKER_SCRIPTS)
	$(call link,-Xlinker --gc-sections)

# Never booted: the emulator calls its functions directly, so nothing is discarded or, under LTO, hidden.
ROUTINES_FLAGS := -Wl,--export-dynamic,--entry=0,--defsym=no_stack=1 -u shake256 -u KeccakF1600_StatePermute

# A KEM's images drop its dead code, which may refer to functions that do not exist.
ifneq ($(wildcard $(FOLDER)/api.h),)
ROUTINES_FLAGS += -Wl,--warn-unresolved-symbols
endif

$(ELF)_routines.elf: $(FOLDER_OBJECTS) $(call objects,common/random/replay.c common/board/heap.c) $(OBJ)/fips202.a \
        $(LINKER_SCRIPTS)
	$(call link,$(ROUTINES_FLAGS))

$(OUT)/bin/%.bin: $(OUT)/elf/%.elf
	$(call run,OBJCOPY,$(OBJCOPY) -O binary $< $@)

$(OUT)/bin/%.hex: $(OUT)/elf/%.elf
	$(call run,OBJCOPY,$(OBJCOPY) -O ihex $< $@)

# pqm4's groups -----------------------------------------------------------------------------------

.PHONY: all tests tests-bin tests-hex libs $(SCHEME) $(SCHEME)-bin $(SCHEME)-hex
all: tests tests-bin tests-hex libs
tests $(SCHEME): $(PROGRAMS:%=elf/$(N)_%.elf)
tests-bin $(SCHEME)-bin: $(PROGRAMS:%=bin/$(N)_%.bin)
tests-hex $(SCHEME)-hex: $(PROGRAMS:%=bin/$(N)_%.hex)
libs: obj/lib$(N).a

# Flashing ----------------------------------------------------------------------------------------

$(call choice,PROGRAM,$(PROGRAMS) kat)

.PHONY: flash
flash: bin/$(N)_$(PROGRAM).bin
	$(if $(filter stm32f4discovery,$(PLATFORM)),,$(error Only PLATFORM=stm32f4discovery can be flashed))
	$(call require,st-flash,Debian has it in stlink-tools)
	st-flash $$MUPQ_ST_FLASH_ARGS --reset write $(patsubst ./%,%,$(OUT)/$<) 0x8000000

-include $(wildcard $(OBJ)/*/*.d $(OBJ)/*/*/*.d)
