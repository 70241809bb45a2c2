PYTHON ?= python3
# With EXTRAS=dev,vision the tests of video run too.
EXTRAS ?= dev
WORKERS ?= auto
BIN := .venv/bin
INSTALLED := .venv/installed-$(EXTRAS)

.PHONY: demo test lint bench

demo: $(INSTALLED)
	$(BIN)/hyster demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses $(WORKERS) --maxprocesses 4 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.scaling

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$(EXTRAS)]"
	touch $@
