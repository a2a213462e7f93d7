PYTHON ?= python3
MODELS ?= scripted:careful,scripted:hasty
BIN := .venv/bin

.PHONY: demo test test-full test-live test-hosted lint bench

# Exit 1 means that a model failed a case, which is what the demo is there to show.
demo: .venv/.runtime
	$(BIN)/harness run --models $(MODELS) || test $$? -eq 1

test: .venv/.dev
	$(BIN)/pytest -n auto

# The slow tests, and those that read the public files in HARNESS_CORPUS.
test-full: .venv/.dev
	$(BIN)/pytest -n auto -m '(slow or corpus) and not live'

test-live: .venv/.dev
	$(BIN)/python -m tests.live.local_model $(BIN)/pytest -m live

# Spends a few cents of ANTHROPIC_API_KEY.
test-hosted: .venv/.dev
	$(BIN)/python -m tests.hosted.assumptions

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.scale

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

INSTALL = $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
	--constraint constraints.txt --editable

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.[dev]'
	touch $@ .venv/.runtime
