# Needs only Python 3.11+ and make. Everything else goes into .venv, at the versions in the lock file.
PYTHON ?= python3
BIN := .venv/bin
LOCK := requirements.lock
INSTALL := $(BIN)/python -m pip install --quiet --constraint $(LOCK)
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal

# The tests start many interpreters, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run check test lint benchmark browser lock

run: .venv/installed .venv/fetched
	$(BIN)/convlens serve $(ARGS)

check: lint
	$(PYTEST) -m "not live" $(ARGS)

test: lint browser
	$(PYTEST) $(ARGS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

benchmark: browser
	$(BIN)/python -m tests.benchmarks $(ARGS)

browser: .venv/installed-for-tests
	$(BIN)/python -m tests.support.install_browser

# Follows pyproject.toml and keeps the other versions as they are. ARGS=--upgrade moves them all.
lock: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra test --universal --python-version 3.11 --system-certs \
		--no-annotate --custom-compile-command "make lock" --quiet --output-file $(LOCK) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml $(LOCK) | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

# Tried once, so that a computer with no way to the model hub does not wait at every start.
.venv/fetched: | .venv/installed
	@$(BIN)/convlens fetch resnet18 || echo "Carrying on without ResNet-18."
	@touch $@

.venv/installed-for-tests: pyproject.toml $(LOCK) | $(BIN)/python
	$(INSTALL) --editable '.[test]'
	@touch $@ .venv/installed
