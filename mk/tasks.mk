# The commands of daily use. Building firmware needs none of them, and no Python.

VENV := .venv/bin

# Our tools run make themselves, and must not inherit this run's variables.
ALONE := env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL -u MAKEOVERRIDES

SIDE_BY_SIDE := --keep-going --output-sync --jobs=$$(nproc)

.PHONY: help setup setup-bench setup-dev bench kernels figures check check-full check-ct lint lint-python lint-generated

help:
	@echo 'make setup       install the toolchain if it is missing, and sikem4 with its plots into .venv'
	@echo 'make bench       measure the assembly implementations on the emulator (ARGS= goes to `sikem4 bench`)'
	@echo 'make kernels     measure the field arithmetic'
	@echo 'make check       linters and tests; check-full adds the slow tests'
	@echo 'make check-ct    the constant-time check of every implementation'
	@echo 'make figures     renew the committed figures, and the docs that show them'
	@echo 'make lint        linters only'
	@echo 'make all         every image, under bin/ and elf/'
	@echo 'make clean       remove what was built, and keep all results'
	@echo 'With IMPLEMENTATION_PATH=crypto_kem/<scheme>/<implementation>:'
	@echo 'make flash       write one image to the board (PROGRAM=speed)'
	@echo 'make lib         an archive and headers for your own firmware (SYMBOL_PREFIX=)'
	@echo 'With TARGET=<back end>:'
	@echo 'make lib         libraries for another processor (docs/ports.md)'
	@echo 'make versus-circl TARGET=native   time SIKE beside CIRCL (needs Go)'

setup:
	@CROSS_PREFIX='$(CROSS_PREFIX)' sh mk/setup.sh plot

setup-bench:
	@CROSS_PREFIX='$(CROSS_PREFIX)' sh mk/setup.sh

setup-dev:
	@CROSS_PREFIX='$(CROSS_PREFIX)' sh mk/setup.sh dev
	@# The tests start sikem4 hundreds of times, and PYTHONDONTWRITEBYTECODE would have it compiled anew each time.
	@$(VENV)/python -m compileall -q sikem4

# Ignoring these would give figures for other options than the user asked for.
ifneq ($(filter bench kernels,$(MAKECMDGOALS)),)
$(foreach name,PLATFORM IMPLEMENTATION_PATH DEBUG OPT_SIZE LTO AIO MUPQ_ITERATIONS BENCH_CLOCK EXTRA_CFLAGS \
    TARGET_CC FLOAT_ABI CPU SEED RAM_CODE PQM4_COMMON TARGET,\
    $(if $(filter command,$(origin $(name))),\
        $(error $(name) does not reach bench or kernels; give sikem4's own options, as in ARGS="-o size sikep434")))
endif

bench: setup-bench
	$(Q)$(ALONE) $(VENV)/sikem4 bench --assembly $(ARGS)

kernels: setup-bench
	$(Q)$(ALONE) $(VENV)/sikem4 kernels $(ARGS)

figures: setup-dev
	$(ALONE) $(VENV)/sikem4 figures --measure

check-ct: setup-dev
	$(ALONE) $(VENV)/pytest -n auto tests/guards/test_constant_time.py $(ARGS)

check: lint
	$(ALONE) $(VENV)/pytest -n auto --dist worksteal -m 'not full' $(ARGS)

check-full: lint
	$(ALONE) $(VENV)/pytest -n auto --dist worksteal $(ARGS)

lint: setup-dev
	@$(MAKE) $(SIDE_BY_SIDE) lint-generated lint-python tidy-each

lint-python:
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	$(VENV)/lint-imports

lint-generated:
	$(VENV)/sikem4 generate --check
