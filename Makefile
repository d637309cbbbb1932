# Needs only Python 3.11+ and make. Everything else goes into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint benchmark browser

run: .venv/installed
	$(BIN)/convlens serve $(ARGS)

test: lint browser
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: browser
	$(BIN)/python -m tests.benchmarks $(ARGS)

browser: .venv/installed-for-tests
	$(BIN)/python -m tests.support.install_browser

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	@touch $@ .venv/installed
