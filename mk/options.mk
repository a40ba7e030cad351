# The variables that a user may set, and the flags that follow from them.
#
# `:=` gives way to the command line but not to the environment, and nothing is remembered
# between runs, so the command line alone decides the flags.

PLATFORM := stm32f4discovery
IMPLEMENTATION_PATH :=
BUILD := .
DEBUG :=
OPT_SIZE :=
LTO :=
AIO := 1
MUPQ_ITERATIONS := 1
MUPQ_NAMESPACE :=
ROUNDS := 10
BENCH_CLOCK := 24
KAT_VECTORS :=
EXTRA_CFLAGS :=
TARGET_CC :=
HOST_CC := cc
SANITIZE :=
FLOAT_ABI := hard
SYMBOL_PREFIX :=
PROGRAM := speed
ARGS :=
Q := @

# These say where things are installed, so the environment may give them.
CROSS_PREFIX ?= arm-none-eabi
OPENCM3_DIR ?=

# Checks ------------------------------------------------------------------------------------------

# $(call choice,VARIABLE,allowed values); $(call switch,VARIABLE); $(call count,VARIABLE)
choice = $(if $(and $(filter 1,$(words $($1))),$(filter $2,$($1))),,$(error $1 is "$($1)", but must be one of: $2))
switch = $(if $($1),$(call choice,$1,0 1))
count = $(if $(and $(filter-out 0%,$($1)),$(if $(call without,0 1 2 3 4 5 6 7 8 9,$($1)),,ok)),,\
    $(error $1 is "$($1)", but must be a positive number))

# $(call without,characters,text)
without = $(if $1,$(call without,$(wordlist 2,$(words $1),$1),$(subst $(firstword $1),,$2)),$2)

# $(call plain,text,what it is): make splits names at spaces, and gives them to the shell as they are.
SPECIAL := $$ \# : ; % = ' " ` \ * ? ! ( ) [ ] { } & | < >
plain = $(if $(or $(word 2,x$1x),$(strip $(foreach c,$(SPECIAL),$(findstring $c,$1)))),\
    $(error $2 "$1" has a space or a character that make cannot handle; use a relative path, a link or another name),$1)

# $(call path,VARIABLE): relative where it can be, so that a space above the checkout does no harm.
path = $(patsubst ./%,%,$(patsubst %/,%,$(call plain,$(subst ^,,$(subst ^$(CURDIR)/,,^$(value $1))),$1)))

$(call choice,PLATFORM,stm32f4discovery mps2-an386)
$(call choice,BENCH_CLOCK,24 168)
$(call choice,FLOAT_ABI,hard softfp soft)
$(foreach name,DEBUG OPT_SIZE LTO AIO SANITIZE,$(call switch,$(name)))
$(foreach name,MUPQ_ITERATIONS ROUNDS,$(call count,$(name)))

FOLDER := $(call path,IMPLEMENTATION_PATH)
OUT := $(or $(call path,BUILD),$(error BUILD is empty))
# What pqm4 has no name for stays out of the checkout's root.
EXTRAS := $(if $(filter .,$(OUT)),build,$(OUT))
KAT_FILE := $(call path,KAT_VECTORS)
OPENCM3 := $(call path,OPENCM3_DIR)

# Tools and flags ---------------------------------------------------------------------------------

CC := $(CROSS_PREFIX)-gcc
AR := $(CROSS_PREFIX)-gcc-ar
OBJCOPY := $(CROSS_PREFIX)-objcopy

on = $(filter 1,$($1))
WARNINGS := -Wall -Wextra -Wshadow
ARCH := -mcpu=cortex-m4 -mthumb -mfloat-abi=$(FLOAT_ABI)$(if $(filter soft,$(FLOAT_ABI)),, -mfpu=fpv4-sp-d16)
OPTIMISE := $(if $(call on,DEBUG),-O0,$(if $(call on,OPT_SIZE),-Os,-O3))

# pqm4's flags. Fat objects keep the archive's size meaningful under LTO.
CPPFLAGS := -DMUPQ -DPQM4
CFLAGS := -std=gnu99 $(OPTIMISE) $(if $(call on,LTO),-flto -ffat-lto-objects) -g3 $(WARNINGS) -fno-common $(ARCH)
LDFLAGS := -nostartfiles --specs=nosys.specs -Wl,-z,noexecstack
LDLIBS := -lm

HOST_CFLAGS := -O2 -g3 $(WARNINGS) -fno-common -fPIC \
    $(if $(call on,SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)

# What clang needs to compile for the board. Expanded only when it is used.
NEWLIB_HEADERS = $(dir $(filter %/newlib.h,$(shell $(CC) -include newlib.h -M -xc /dev/null)))
CLANG_TARGET = --target=arm-none-eabi -fshort-enums -isystem $(NEWLIB_HEADERS)

include mk/$(PLATFORM).mk
