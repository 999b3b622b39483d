PYTHON ?= python3
BIN := .venv/bin
CONDA := $(firstword $(foreach client,micromamba mamba conda,$(shell command -v $(client))))
# OpenFOAM is installed only where there is a conda client and no installation has been named.
OPENFOAM := $(if $(CLOSURE_OPENFOAM),,$(if $(CONDA),.openfoam/bin/simpleFoam))

.PHONY: run test lint lock

run: .venv/installed
	$(BIN)/closure discover

test: lint $(OPENFOAM)
	$(BIN)/pytest -n 2 -ra

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Pin whatever .venv holds now.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[mpich,dev]'
	touch $@

.openfoam/bin/simpleFoam:
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/.openfoam --override-channels --channel conda-forge openfoam=2412
