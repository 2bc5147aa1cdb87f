# `make run` and `make test` set up whatever is missing first.

UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin
KERNELS := $(shell grep -rl '^import cython$$' engine --include='*.py'; find engine -name '*.pxd')
KERNEL_TESTS := core damage grammar dialects extract methods search sentences phrase_search itg

.PHONY: run test test-bounds lint setup wheel benchmark constraints clean

run: setup
	$(BIN)/espalier

test: setup
	$(BIN)/python -m workbench.cli.qt_check
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

# The kernels' own tests again, on a second build that checks every index.
test-bounds: setup
	ESPALIER_BOUNDS_CHECKS=1 $(BIN)/python setup.py --quiet build --build-base build/checked \
		--build-lib build/checked/lib
	PYTHONPATH=$(CURDIR)/build/checked/lib $(BIN)/pytest -n auto --maxprocesses 4 \
		$(foreach name,$(KERNEL_TESTS),$(shell find tests -name test_$(name).py))

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

wheel: setup
	$(UV) build --wheel --python $(BIN)/python

benchmark: setup
	$(BIN)/python benchmarks/run.py $(ARGS)

# Two passes, since installing also compiles.
setup:
	@$(MAKE) --silent .venv/installed
	@$(MAKE) --silent .venv/compiled
	@$(BIN)/python -m compileall -q engine workbench

# Any Python can install uv. Outside the project, pyenv does not insist on .python-version.
.tools/bin/uv:
	@cd / && sh "$(CURDIR)/scripts/require.sh" venv
	cd / && python3 -m venv "$(CURDIR)/.tools"
	.tools/bin/pip install --quiet uv

# uv finds the interpreter that .python-version names, or downloads it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --no-project --clear .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	@sh scripts/require.sh compiler
	@sh scripts/require.sh headers $(BIN)/python
	$(UV) pip install --python $(BIN)/python --compile-bytecode \
		-c constraints.txt -r pyproject.toml --extra dev
	$(UV) pip install --python $(BIN)/python --no-deps --no-build-isolation --editable .
	touch $@ .venv/compiled

.venv/compiled: setup.py $(KERNELS)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

constraints: | $(UV)
	$(UV) pip compile --quiet --upgrade --universal --no-header --no-annotate \
		--python-version $$(cat .python-version) --extra dev pyproject.toml -o constraints.txt

clean:
	rm -rf .venv .tools build dist *.egg-info
	find engine -name '*.so' -delete
