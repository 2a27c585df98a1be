PYTHON ?= python3
SEEDS ?= 100
PYTHONS ?= python3.11 python3.13
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint docs bench conformance install-check robocasa-test-env lerobot-test-env physx torch constraints

demo: .venv/installed
	$(BIN)/trivet run debug-robocasa365 --sensors --videos all

test: lint
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(PYTEST_OPTIONS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: .venv/installed-for-docs
	$(BIN)/mkdocs build
	@echo "The manual is at site/index.html"

bench: .venv/installed-for-tests
	$(BIN)/python -m benchmarks $(ONLY)

conformance: .venv/installed-for-tests
	TRIVET_CONFORMANCE_SEEDS=$(SEEDS) $(BIN)/python -m pytest --numprocesses auto --timeout 0 -rP -k "$(ONLY)" tests/robocasa365/builtin/test_conformance.py

install-check:
	$(PYTHON) tools/check_install.py $(PYTHONS)

# FIXTURES is a folder or an archive of RoboCasa's appliance models. Without it, appliances are boxes.
robocasa-test-env:
	$(PYTHON) tools/robocasa_test_env/build.py .venv-robocasa $(FIXTURES)

lerobot-test-env: .venv-lerobot/installed

torch: .venv/installed-for-tests
	$(INSTALL) --no-compile --requirement examples/learned/requirements.txt

# ovphysx asks for an older `packaging` than hatchling does, so its own requirements are named here.
physx: .venv/installed-for-tests
	$(INSTALL) --no-deps ovphysx ovstage physx-usd-schemas

constraints: .venv/installed-for-tests
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-for-docs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[docs]'
	touch .venv/installed $@

.venv/installed-for-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[test]'
	touch .venv/installed .venv/installed-for-docs $@

.venv-lerobot/installed: pyproject.toml tests/lerobot_package/constraints.txt
	python=$$($(PYTHON) tools/find_python.py 3.12) && $$python -m venv .venv-lerobot
	.venv-lerobot/bin/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint tests/lerobot_package/constraints.txt \
		--editable . 'lerobot[dataset,training,diffusion]' pytest pytest-timeout
	touch $@
