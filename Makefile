PYTHON ?= python3
BIN := .venv/bin
DATA ?= data

.PHONY: demo test test-vision docs bench

demo: .venv/installed
	$(BIN)/semory replicate

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

test-vision: .venv/installed-vision
	$(BIN)/pytest -m vision

docs: .venv/installed
	$(BIN)/python docs/api.py

# Semory is installed afresh, as a user would have it. ONLY names some of the benchmarks.
bench: .venv-bench/installed
	.venv-bench/bin/python -m pip install --quiet --force-reinstall --no-deps .
	.venv-bench/bin/python -m benchmarks "$(DATA)" $(ONLY)

.venv-bench/installed: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet ".[lab,vision]" --requirement benchmarks/requirements.txt
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed

# torch is pinned to the release that is tested. Install a CPU build of it first to save space.
.venv/installed-vision: .venv/installed-dev
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable ".[vision]"
	touch $@
