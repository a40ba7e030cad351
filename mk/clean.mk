# `make clean`.

.PHONY: clean

# Only what make and sikem4 put there: BUILD may be a folder that holds other things too.
clean:
	rm -rf $(foreach start,bin/ bin-host/ elf/ obj/ obj/lib obj-host/,$(PRIMITIVES:%=$(OUT)/$(start)%_*))
	rm -rf $(if $(filter build,$(EXTRAS)),build,$(PRIMITIVES:%=$(EXTRAS)/lib/%_*) $(EXTRAS)/native $(TIDY_FIELD))
	@rmdir $(addprefix $(OUT)/,bin bin-host elf obj obj-host) 2>/dev/null || true
