# sikem4: SIKE for the Cortex-M4. `make help` lists the targets; docs/firmware.md has the variables.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

include mk/options.mk
include mk/flags.mk
include mk/tasks.mk
include mk/clean.mk
include mk/tidy.mk

ifneq ($(TARGET),)
-include mk/native.mk
else ifeq ($(FOLDER),)
include mk/every-folder.mk
else
include mk/folder.mk
include mk/images.mk
include mk/host.mk
include mk/lib.mk
include mk/flash.mk
endif
