PYTHON ?= python3
CORPUS ?= ../shared/corpus

BIN := .venv/bin
# Newer than the packaging files once the environment matches them.
STAMP := .venv/.installed

# uv does not read pip's configuration, so it is given pip's index, if one is set.
PIP_INDEX_URL ?= $(shell $(PYTHON) -m pip config get global.index-url 2>/dev/null)
ifneq ($(PIP_INDEX_URL),)
export UV_DEFAULT_INDEX ?= $(PIP_INDEX_URL)
endif
export UV_SYSTEM_CERTS ?= true

.PHONY: help setup demo lint test model

help:
	@echo "make demo                 crawl the demo bookshop and show its items"
	@echo "make test                 run the linter, the type checker and the tests"
	@echo "make lint                 run the linter and the type checker only"
	@echo "make model CORPUS=folder  retrain the weights in models/"
	@echo "make setup                create .venv; the others do this when needed"

setup: $(STAMP)

# With uv, whose cache then serves the second environment of tests/test_install.py.
$(STAMP): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --upgrade uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --upgrade -e ".[dev]"
	touch $@

demo: $(STAMP)
	$(BIN)/python example_project/demo.py

lint: $(STAMP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A file's tests share their crawls. Idle torch threads must not spin on the other core.
test: lint
	$(BIN)/python -m compileall -q scrapy_structor
	OMP_WAIT_POLICY=passive $(BIN)/python -m pytest -n 2 --dist loadfile

model: $(STAMP)
	$(BIN)/python -m pretraining "$(CORPUS)" -o models
	$(BIN)/python -m pretraining.listing "$(CORPUS)" -o models
