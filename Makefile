PYTHON ?= python3
# With EXTRAS=dev,vision the tests of video run too.
EXTRAS ?= dev
WORKERS ?= auto
BIN := .venv/bin
FOR_USERS := .venv/installed
FOR_DEVELOPERS := .venv/installed-$(EXTRAS)
# Most of the libraries' modules are never imported, so Python compiles the others as it meets them, and keeps them.
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench

demo: $(FOR_USERS)
	$(BIN)/hyster demo

test: $(FOR_DEVELOPERS)
	$(BIN)/pytest --numprocesses $(WORKERS) --maxprocesses 4 --dist loadfile

lint: $(FOR_DEVELOPERS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(FOR_DEVELOPERS)
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.scaling

$(FOR_USERS): pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

$(FOR_DEVELOPERS): pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) ".[$(EXTRAS)]"
	touch $@ $(FOR_USERS)
