# Each target sets up what it needs, in $(VENV). Only Python 3.11+ and make are required.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
PYTEST := $(BIN)/python -m pytest -q
EXTRAS := langchain,llamaindex,notebook,audit,tables,documents,sql,otel
BENCH ?= current
DATALESS := handler handler_llamaindex hostile twins workspace

.PHONY: demo example test lint test-models test-browser test-install test-lowest docs bench

demo: $(VENV)/.demo
	$(BIN)/grounding demo

# A streaming chat service on http://127.0.0.1:8000. It needs no key.
example: $(VENV)/.example
	$(BIN)/python examples/chat_service.py $(ARGS)

test: $(VENV)/.test
	$(PYTEST)

lint: $(VENV)/.test $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Downloads small models from huggingface.co.
test-models: $(VENV)/.test $(VENV)/.models
	$(PYTEST) -m models

# Needs Chromium on PATH, or its path in CHROMIUM.
test-browser: $(VENV)/.test $(VENV)/.group-browser
	$(PYTEST) -m browser

# Installs the wheel and the last commit into fresh environments, with pip and with uv.
test-install: $(VENV)/.test $(VENV)/.group-install
	$(PYTEST) -m install

# The tests, on the lowest versions that pyproject.toml declares.
test-lowest: $(VENV)/.group-install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)-lowest
	$(BIN)/uv pip install --quiet --python $(VENV)-lowest --resolution lowest-direct \
		--editable ".[$(EXTRAS)]" --group test
	$(VENV)-lowest/bin/python -m pytest -q

# Rewrites the table of codes in docs/checks.md from the checks themselves.
docs: $(VENV)/.test
	$(BIN)/python -m tests.docs.code_table

bench: $(VENV)/.test $(VENV)/.group-bench
	@test -n "$(DATA)$(filter $(BENCH),$(DATALESS))" || \
		{ echo "Pass the folder with the data: make bench DATA=FOLDER"; exit 2; }
	$(BIN)/python -m benchmarks.$(BENCH) $(if $(filter $(BENCH),$(DATALESS)),,$(DATA)) $(ARGS)

$(VENV)/.created:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	@touch $@

$(VENV)/.demo: pyproject.toml $(VENV)/.created
	$(PIP) --editable ".[langchain]"
	@touch $@

$(VENV)/.example: pyproject.toml $(VENV)/.created
	$(PIP) --editable ".[langchain,otel]" --group example
	@touch $@

$(VENV)/.test: pyproject.toml $(VENV)/.created
	$(PIP) --editable ".[$(EXTRAS)]" --group test
	@touch $@

$(VENV)/.models: pyproject.toml $(VENV)/.created
	$(PIP) --editable ".[nli]" --group models
	@touch $@

$(VENV)/.group-%: pyproject.toml $(VENV)/.created
	$(PIP) --group $*
	@touch $@
