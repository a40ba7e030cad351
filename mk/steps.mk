# How an output is made, and how it is known to be up to date.
#
# Each step leaves a record: the checksums of its output and of all that it read. Before anything is built, every
# output whose inputs do not match its record is removed. That covers edits whatever their dates, links that now point
# elsewhere, and builds that were killed. An output that is not as we wrote it may be someone's work: it stays until
# it is needed, and is then set aside and made anew.

RECORDS := $(OUT)/obj/$(N)/records

# The results of whole builds, within OUT.
RESULTS :=
NOT_OURS :=

# $(call results,files): each file of rules declares its own, before anything is built. A dry run removes nothing.
results = $(eval RESULTS += $1)$(call alias,$1)$(if $(DRY_RUN),,$(call distrust,$(shell sh mk/records.sh prune $(OUT) $(N) $1)))
distrust = $(foreach file,$1,$(eval NOT_OURS += $(file))$(eval $(OUT)/$(file): FORCE))
DRY_RUN := $(findstring n,$(filter-out -%,$(firstword $(MAKEFLAGS))))

within_out = $(patsubst $(OUT)/%,%,$1)
record_of = $(RECORDS)/$(subst /,=,$(within_out))

# $(call run,label,command): a failure takes the old results with it, so that none is run by mistake.
# One shell does it all, with records.sh's functions: starting processes can take longer than compiling a small file.
define run
$(if $(filter $(NOT_OURS),$(call within_out,$@)),@sh mk/owned.sh set_aside $@)
@$(if $(Q),echo "  $1 $@",$(call echo,$2)); . mk/records.sh; record=$(call record_of,$@); \
    [ -d $(@D) ] && [ -d $(RECORDS) ] || mkdir -p $(@D) $(RECORDS); : >$$record || exit; \
    $2 || fail $$record $@ $(OUT) $(N) $(RESULTS); \
    write $$record $@ $(filter-out FORCE,$^)
endef

# $(call shared,note with the compiler's version): goes before a command that compiles the same for every folder.
shared = $(if $(CACHE),share $(CACHE) $1 $(call record_of,$@) $@ '$(filter-out FORCE,$^)')

# $(call listing,compiler and flags): a command that compiles, for any compiler, and lists all that the assembler read.
# GNU as lists that as it goes, unless LTO puts it off. -Wa would split a path at its commas.
listing = $(if $(or $(filter --target=% -flto%,$1),$(call lacks_gnu_as,$(firstword $1))),listing $@ $< $1,\
    $1 -MD -MF $@.d -pipe -Xassembler --MD -Xassembler $@.as.d -c $< -o $@)

# $(call lacks_gnu_as,compiler): each is asked once.
lacks_gnu_as = $(if $(ASSEMBLER_OF.$1),,$(eval ASSEMBLER_OF.$1 := is $(shell \
    $1 -Wa,--version -c -xassembler /dev/null -o /dev/null 2>/dev/null | grep -o '^GNU')))$(filter is,$(lastword $(ASSEMBLER_OF.$1)))

# $(call note,shell commands): rewrites the target only if their output differs from it. Whatever
# depends on such a note is rebuilt when flags, the compiler or the folder's files change.
note = @mkdir -p $(@D) $(RECORDS); new=$$($1); [ "$$new" = "$$(cat $@ 2>/dev/null)" ] && [ -s $(call record_of,$@) ] || \
    { printf '%s\n' "$$new" > $@ && cksum $@ > $(call record_of,$@); }

RULES_STATE = cksum $(sort $(MAKEFILE_LIST))

# A new file can hide one that was included before.
FOLDER_NAMES := find -L $(FOLDER) -type f 2>/dev/null | sort

# $(call require,command,how to get it)
require = @command -v $(firstword $1) >/dev/null || { echo "$(firstword $1) is not installed; $2" >&2; exit 1; }

# $(call alias,outputs): pqm4's names for files under BUILD.
alias = $(if $(filter-out .,$(OUT)),$(foreach file,$1,$(eval .PHONY: $(file))$(eval $(file): $(OUT)/$(file))$(eval $(file): ; @:)))

.PHONY: FORCE
FORCE:
