PYTHON ?= python3
BIN := .venv/bin
# More arguments for Snakemake, such as ARGS="--configfile workflow/quick.yaml".
ARGS ?=
SNAKEMAKE := $(BIN)/snakemake --cores all

.PHONY: study test lint figures publish report bench slurm-test lock

study: .venv/.installed
	$(SNAKEMAKE) $(ARGS)

test: .venv/.installed
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile workflow/rules workflow/template/Snakefile

figures: .venv/.installed
	$(SNAKEMAKE) redraw $(ARGS)

publish: .venv/.installed
	$(SNAKEMAKE) comparison publish --configfile workflow/gibbs.yaml
	$(SNAKEMAKE) all publish

report: study
	$(BIN)/snakemake --report report.html $(ARGS)

bench: .venv/.installed
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --requirement benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ARGS)

slurm-test: .venv/.installed
	.ci/slurm

lock: .venv/.installed
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.lock

.venv/.installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	-$(BIN)/python -m compileall -qq -j 0 .venv/lib  # on all cores, where pip uses one
	touch $@
