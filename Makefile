PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo dist test quick fuzz stubs manifest surface bench platforms versions windows

demo: .venv/installed
	$(BIN)/elevators run tournament.yaml

# Compiled first, as the tests start the command hundreds of times and Python may be told to keep no bytecode.
test: .venv/dev-installed
	$(BIN)/python -m compileall -q referee sdk/python
	$(BIN)/pytest -n 4 --dist worksteal

# With no Docker, browser or cargo.
quick: .venv/dev-installed
	$(BIN)/python -m compileall -q referee sdk/python
	$(BIN)/pytest -q -n 2 --dist worksteal -m "not docker and not browser and not slow"

# Every property test and fuzzer, at random and for SECONDS each. ONLY=tests/fuzz/test_http2.py runs some.
# Under the limit, a reader that runs away fails with MemoryError and does not take the machine down.
fuzz: .venv/dev-installed
	ulimit -v 8000000; $(BIN)/pytest -v -m hypothesis --fuzz $(or $(SECONDS),60) $(ONLY)

stubs: .venv/dev-installed
	$(BIN)/python scripts/stubs.py
	$(BIN)/python scripts/rust_messages.py

# Lists the files that the site's wheel holds. Run it after `git add` or `git rm`.
manifest: | $(BIN)/python
	$(BIN)/python scripts/manifest.py

# Lists the names, flags, keys and fields that are new in the manual. It never removes one.
surface: .venv/dev-installed
	$(BIN)/python -m tests.released.surface

dist: .venv/dev-installed
	rm -rf dist
	$(BIN)/hatchling build

# OpenSpiel gets an environment of its own, and the libraries that take gigabytes another. A part installs only its own.
needed_by = $(if $(ONLY),$(if $(filter $(1),$(ONLY)),$(2)),$(2))
bench: .venv/installed $(call needed_by,speed,.venv-bench/installed)
bench: $(call needed_by,kaggle simulator ppo,.venv-heavy/installed)
	$(BIN)/python -m benchmarks $(ONLY)

# Other engines, in a virtual machine: see platforms/README.md.
platforms: .venv/dev-installed
	$(BIN)/python -m platforms $(ONLY)

# The lowest allowed dependencies, and the newest Python. ONLY=lowest or ONLY=newest runs one.
versions: .venv/installed
	$(BIN)/python scripts/versions.py $(ONLY)

# The tests that need no Docker, on a Windows Python under Wine. ONLY=tests/play runs some.
windows: .venv/installed
	$(BIN)/python scripts/windows.py $(ONLY)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed

.venv-bench/installed: benchmarks/peers.txt
.venv-heavy/installed: benchmarks/heavy.txt
.venv-bench/installed .venv-heavy/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $^
	@touch $@
