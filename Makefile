PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
TYPES = build/types

.PHONY: setup demo test lint types

setup: $(VENV)/.ready

# torch goes first, by version, so that a CPU build is taken where the machine offers one.
$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/wellkept demo

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy does not follow package-dir, so it gets the folders linked as the wheel lays them out.
types: setup
	rm -rf $(TYPES) && mkdir -p $(TYPES)/wellkept
	ln -s $(addprefix $(CURDIR)/,$(filter-out %__pycache__,$(wildcard memory/*)) extractors policies evals) $(TYPES)/wellkept
	MYPYPATH=$(TYPES) $(BIN)/mypy --strict -p wellkept -p training
