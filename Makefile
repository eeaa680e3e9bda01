# Each target installs what it needs into .venv. The build is not isolated and its folder is kept,
# so that it is incremental and clang-tidy can find the headers.
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
RUN := PATH="$(BIN):$$PATH"
BUILD := build/core
CPP := $(shell find cpp -name '*.?pp')
FACES ?= ../shared/data/faces

.PHONY: demo install test lint format test-installs quality bench clean

demo: install
	mkdir -p demo
	cd demo && $(RUN) rbm train --demo --layers 4096,529,361,225 --k 13 --out model.safetensors
	cd demo && $(RUN) rbm sample --temperature 0.8 --out states.gif
	cd demo && $(RUN) rbm kernels --depth 3
	@echo
	@echo "What it draws:    $(CURDIR)/demo/states.gif"
	@echo "What it learned:  $(CURDIR)/demo/kernels.png"
	@echo "To use rbm yourself:  . $(VENV)/bin/activate"

install: $(VENV)/.has-rbm

test: install $(VENV)/.has-test
	$(RUN) pytest

lint: install $(VENV)/.has-lint
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) clang-format --dry-run --Werror $(CPP) $(wildcard benchmarks/*.cpp tests/*/*.cpp)
	$(RUN) python scripts/clang_tidy.py $(BUILD)

format: $(VENV)/.has-lint
	$(RUN) ruff check --select I --fix
	$(RUN) ruff format
	$(RUN) clang-format -i $(CPP) $(wildcard benchmarks/*.cpp tests/*/*.cpp)

test-installs:
	python=$$(sh scripts/find_tools.sh) && sh scripts/check_installs.sh "$$python" "$(FACES)/train"

quality: install
	$(RUN) python benchmarks/faces_quality.py "$(FACES)"

bench: install
	$(RUN) python benchmarks/against_the_article.py "$(FACES)"

clean:
	rm -rf $(VENV) build demo

$(VENV)/.made:
	@python=$$(sh scripts/find_tools.sh) && "$$python" -m venv $(VENV)
	@touch $@

.PRECIOUS: $(VENV)/.has-%
$(VENV)/.has-%: $(VENV)/.made pyproject.toml
	@echo "Installing the $* requirements"
	@$(RUN) python scripts/requirements.py $* > $@.txt
	@$(RUN) python -m pip install --quiet --disable-pip-version-check -r $@.txt
	@touch $@

$(VENV)/.has-rbm: $(VENV)/.has-build $(VENV)/.has-run $(CPP) CMakeLists.txt extern/eigen/CMakeLists.txt
	@echo "Compiling the core, which takes a minute or two"
	@$(RUN) python -m pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps \
		--config-settings=build-dir=$(BUILD) --editable .
	@touch $@
