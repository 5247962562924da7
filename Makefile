PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install

.PHONY: demo showcase test lint

demo: .venv/installed-demo
	$(BIN)/python train.py
	$(BIN)/python scripts/caption_examples.py

showcase: .venv/installed
	$(BIN)/python scripts/showcase.py

test: .venv/installed
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The package and the example photos.
.venv/installed-demo: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[examples]"
	touch $@

# Every extra and the development tools, which cover the demo too.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/installed-demo
