# `make clean`.

.PHONY: clean
clean:
	$(Q)sh mk/clean.sh $(OUT) $(EXTRAS)
	$(Q)[ -L $(TIDY_FIELD) ] || sh mk/owned.sh clear $(TIDY_FIELD)/.sikem4-files
	@rmdir $(TIDY_FIELD) $(filter build,$(EXTRAS)) 2>/dev/null || true
