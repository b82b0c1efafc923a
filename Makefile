PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: install demo test lint benchmark

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# INPUT reaches the shell as a variable, so no character of a file's name is read as code.
unexport INPUT
demo: export DEMO_INPUT := $(value INPUT)
demo: $(INSTALLED)
	$(BIN)/crossgate demo $${DEMO_INPUT:+-- "$$DEMO_INPUT"}

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest

benchmark: $(INSTALLED)
	$(BIN)/python benchmarks/cached_question.py
	$(BIN)/python benchmarks/decode_memory.py
