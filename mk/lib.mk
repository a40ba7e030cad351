# `make lib`: one implementation and the hashes that it calls as an archive, with its headers, for other firmware.

.PHONY: lib
lib: $(FOLDER_OBJECTS) $(OBJ)/common.a
	$(Q)CROSS_PREFIX=$(CROSS_PREFIX) FLOAT_ABI=$(FLOAT_ABI) PREPROCESSOR_FLAGS=$(call quote,$(ARCH) $(CPPFLAGS) $(LIBRARY_INCLUDES)) \
	    sh mk/pack-library.sh $(FOLDER) $(EXTRAS)/lib/$(N) '$(SYMBOL_PREFIX)' $^

ifneq ($(filter lib,$(MAKECMDGOALS)),)
$(if $(call on,LTO),$(error `make lib` cannot rename or hide symbols under LTO=1))
prefix := $(call plain,$(value SYMBOL_PREFIX),SYMBOL_PREFIX)

# Then SIKE wipes more stack than it was measured to use: core/kem/depths.h.
CPPFLAGS += $(if $(EXTRA_CFLAGS)$(filter-out cortex-m4 hard,$(CPU) $(FLOAT_ABI)),-DUNUSUAL_OPTIONS)
endif
