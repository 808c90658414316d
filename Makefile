PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Without bytecode, each of the commands that tests and benchmarks start would compile the package.
unexport PYTHONDONTWRITEBYTECODE

SITE_SCRIPTS := $(patsubst %,static/js/%.js,scheme overview problem steps share trail highlight embed)
SERVER_SCRIPTS := $(patsubst %,gallery/server/browser/%.js,reload review)
BUNDLES := static/bundles gallery/server/browser/bundles
# Browsers refuse modules on file://, so each entry point becomes one classic script.
ESBUILD := node_modules/.bin/esbuild --bundle --format=iife --minify --log-level=warning \
	--log-override:import-is-undefined=error
# Writes the bundles under the folder $(1).
bundle = $(ESBUILD) $(SITE_SCRIPTS) --outdir=$(1)/static/bundles && \
	$(ESBUILD) $(SERVER_SCRIPTS) --outdir=$(1)/gallery/server/browser/bundles

.PHONY: site test lint scripts lint-scripts bench

site: $(VENV)/.base
	$(BIN)/gallery build samples/ site/

test: $(VENV)/.dev
	$(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/.dev lint-scripts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

scripts: node_modules/.installed
	rm -rf $(BUNDLES)
	$(call bundle,.)

lint-scripts: node_modules/.installed
	node_modules/.bin/eslint static gallery
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && $(call bundle,"$$fresh") && \
	for folder in $(BUNDLES); do \
		diff -rq $$folder "$$fresh/$$folder" || { echo 'The bundles are stale. Run `make scripts`.'; exit 1; }; \
	done

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(INPUT) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml hatch_build.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.dev: pyproject.toml hatch_build.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ $(VENV)/.base

node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
