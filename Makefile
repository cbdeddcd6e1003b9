# Every target sets up its own environment in .venv, from the pinned constraints.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-all lint constraints

demo: .venv/.runtime  ## Summarise the example catalogue, and show the blurbs
	$(BIN)/scibrief summarize docs/examples/catalogue.jsonl -o runs/demo/blurbs.jsonl --overwrite
	@$(BIN)/python docs/examples/show_blurbs.py runs/demo/blurbs.jsonl

test: .venv/.dev  ## Run the tests
	$(BIN)/pytest

test-all: .venv/.dev  ## Also those on two nodes, and those that kill a sweep or a training run
	$(BIN)/pytest -m ''

lint: .venv/.dev  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

constraints: .venv/.dev  ## Pin the versions that .venv now holds
	{ echo '# The versions that the tests pass with. Written by `make constraints`.'; \
	  $(BIN)/python -m pip list --format=freeze --exclude-editable --exclude pip | sed 's/+.*//'; } > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("scibrief needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.runtime
