PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin

.PHONY: demo test lint format

demo: .venv/installed
	$(BIN)/snakemake --cores $(CORES)

test: .venv/installed-dev .venv-mace/installed
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --disable-error-code name-defined scripts
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

format: .venv/installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

.venv/installed: pyproject.toml envs/sevennet.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint envs/sevennet.txt --editable '.[sevennet]'
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint envs/sevennet.txt --editable '.[chgnet,dev]'
	touch $@

# MACE and SevenNet cannot share an environment.
.venv-mace/installed: envs/mace.txt
	$(PYTHON) -m venv .venv-mace
	.venv-mace/bin/python -m pip install --quiet --constraint envs/mace.txt mace-torch
	touch $@
