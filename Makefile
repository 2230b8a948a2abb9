PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
# Between them, these use every dependency.
LOWEST_TESTS := tests/apis tests/formats tests/locations tests/pgp tests/quality tests/query tests/values \
	tests/databases/test_load.py tests/databases/test_mongo.py tests/engine/test_workers.py

.PHONY: demo test test-lowest lint reference benchmark benchmark-matrix

demo: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH"; \
	gratum csv examples/orders.csv | gratum filter 'amount > 500' | gratum add-field 'total=qty * amount' | \
	gratum group-by city 'total=sum(total)' | gratum sort total:desc | gratum save cities.csv
	@cat cities.csv

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile

test-lowest: .venv/installed-dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install -q --python $(LOWEST) --resolution lowest-direct -r pyproject.toml --extra all -e .
	$(BIN)/uv pip install -q --python $(LOWEST) pandas pytest pytest-xdist
	$(LOWEST)/bin/pytest -q -n auto --dist loadfile --ignore tests/quality/test_frictionless.py $(LOWEST_TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: .venv/installed
	$(BIN)/python -m gratum_cli.cli.reference

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/run.py $(ARGS)

benchmark-matrix: .venv/installed-dev
	$(BIN)/python benchmarks/matrix.py $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
