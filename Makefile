# Each target sets up what it needs, in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet

.PHONY: test lint

test: $(VENV)/.test
	$(BIN)/python -m pytest -q

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	touch $@

$(VENV)/.test: pyproject.toml $(VENV)/.created
	$(PIP) --editable ".[langchain,llamaindex,notebook,audit]" --group test
	touch $@

$(VENV)/.lint: pyproject.toml $(VENV)/.created
	$(PIP) --group lint
	touch $@
