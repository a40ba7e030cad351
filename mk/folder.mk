# What the board's and the host's builds of one implementation share.

# The last two parts of the path.
parts := $(subst /, ,$(abspath $(FOLDER)))
SCHEME := $(lastword $(wordlist 1,$(words $(parts)),x $(parts)))
IMPLEMENTATION := $(lastword $(parts))
N := crypto_kem_$(SCHEME)_$(IMPLEMENTATION)

SOURCES := $(sort $(wildcard $(FOLDER)/*.c $(FOLDER)/*.s $(FOLDER)/*.S))

problem := $(shell sh mk/check-folder.sh $(FOLDER))
$(if $(problem),$(error $(problem)))

PROGRAMS := test speed stack hashing testvectors
INCLUDES := -Icommon -I$(FOLDER)

API := crypto_kem_keypair crypto_kem_enc crypto_kem_dec \
    CRYPTO_PUBLICKEYBYTES CRYPTO_SECRETKEYBYTES CRYPTO_CIPHERTEXTBYTES CRYPTO_BYTES
PROGRAM_FLAGS := -DMUPQ_ITERATIONS=$(MUPQ_ITERATIONS) -DROUNDS=$(ROUNDS) \
    $(if $(MUPQ_NAMESPACE),$(foreach name,$(API),-D$(name)=$(MUPQ_NAMESPACE)$(name)))
KAT_FLAGS = -DKAT_VECTORS='"$(or $(KAT_FILE),$(error The kat program needs KAT_VECTORS=<file>))"'

# $(call note,shell commands): rewrites the target only if their output differs from it. Whatever
# depends on such a note is rebuilt when flags, the compiler or the folder's files change.
note = @mkdir -p $(@D); new=$$($1); [ "$$new" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$new" > $@
echo = printf '%s\n' '$(subst ','\'',$(strip $1))'

# By content, which also covers the assembler's .include and a link that now points elsewhere.
FOLDER_STATE := cksum $(FOLDER)/* 2>/dev/null

# $(call run,label,command): a failure takes the old outputs with it, so that none is run by mistake.
define run
$(if $(Q),@echo "  $1 $@")
@mkdir -p $(@D)
$(Q)$2 || { rm -f $(OUTPUTS); exit 1; }
endef

# $(call require,command,how to get it)
require = @command -v $(firstword $1) >/dev/null || { echo "$(firstword $1) is not installed; $2" >&2; exit 1; }

# $(call alias,outputs): pqm4's names for files under BUILD.
alias = $(if $(filter-out .,$(OUT)),$(foreach file,$1,$(eval .PHONY: $(file))$(eval $(file): $(OUT)/$(file))$(eval $(file): ; @:)))

OUTPUTS :=

.PHONY: FORCE print-config
FORCE:

print-config:
	@echo "compiler=$$($(FOLDER_CC) --version | head -n 1)"
	@$(call echo,flags=$(CFLAGS) $(CPPFLAGS) $(EXTRA_CFLAGS))
	@echo "host-compiler=$$($(HOST_CC) --version | head -n 1)"
	@$(call echo,host-flags=$(HOST_CFLAGS) $(EXTRA_CFLAGS))
	@echo "board-layer=$(BOARD_LAYER)"

-include $(wildcard $(FOLDER)/config.mk mk/$(N).mk)
