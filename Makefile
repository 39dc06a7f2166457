# Every target does its own set-up, in .venv, with the tested versions of constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
EXTRAS := translate,lora,judge,trees,wordnet,arpa,cluster,serve,optuna,dev

.PHONY: demo test lint pytest lowest paper bench

demo: $(VENV)/.core
	rm -rf runs/demo
	$(BIN)/cemt train hydra.run.dir=runs/demo
	$(BIN)/python -m experiments.demo runs/demo
	@echo "To see the curves: $(BIN)/tensorboard --logdir runs/demo, then open http://localhost:6006"

test: $(VENV)/.all
	$(MAKE) --jobs 2 lint pytest

lint: $(VENV)/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

pytest: $(VENV)/.all
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The tests, in an environment of their own, with the lowest version of each package that setup.cfg allows.
lowest:
	$(PYTHON) -m venv --clear build/lowest
	sed -n 's/^    \([a-z0-9-]*\)>=\([0-9.]*\).*/\1==\2/p' setup.cfg > build/lowest/constraints.txt
	build/lowest/bin/python -m pip install --quiet --constraint build/lowest/constraints.txt --editable '.[$(EXTRAS)]'
	OMP_NUM_THREADS=1 build/lowest/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# ARGS are Hydra overrides, such as ARGS="data=wmt22".
paper: $(VENV)/.core
	$(BIN)/python -m experiments.paper $(ARGS)

bench: $(VENV)/.all
	$(BIN)/python -m experiments.bench $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.all: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$(EXTRAS)]'
	touch $@ $(VENV)/.core
