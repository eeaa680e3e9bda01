# Each target installs what it needs into .venv. The build is not isolated and its folder is kept,
# so that it is incremental and clang-tidy can find the headers.
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
RUN := PATH="$(BIN):$$PATH"
BUILD := build/core
CPP := $(shell find cpp -name '*.?pp')
DATA ?= ../shared/data
FUZZ_SECONDS ?= 300

.PHONY: demo install test lint format quality reproduce bench bench-defaults bench-learning bench-pipelines fuzz clean
.PHONY: bench-digits bench-cluster test-interruptions test-installs test-asan test-ubsan test-tsan test-arm test-old-x86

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

# Where PYTHONDONTWRITEBYTECODE is set, each command that a test runs would compile the package.
test: install $(VENV)/.has-test
	$(RUN) python -m compileall -q python
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install $(VENV)/.has-lint
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports --no-cache
	$(RUN) python scripts/check_includes.py
	$(RUN) python scripts/command_reference.py | diff - docs/commands.md || { echo "Run: make format"; false; }
	$(RUN) clang-format --dry-run --Werror $(CPP) $(wildcard benchmarks/*.cpp tests/*/*.cpp)
	$(RUN) python scripts/clang_tidy.py $(BUILD)

format: install $(VENV)/.has-lint
	$(RUN) python scripts/command_reference.py > docs/commands.md
	$(RUN) ruff check --select I --fix
	$(RUN) ruff format
	$(RUN) clang-format -i $(CPP) $(wildcard benchmarks/*.cpp tests/*/*.cpp)

test-installs:
	python=$$(sh scripts/find_tools.sh) && sh scripts/check_installs.sh "$$python" "$(DATA)/faces/train"

# Builds tests/kernels in build/TARGET with these CMake options, and runs it. Eigen's assertions are on.
check = export $(RUN) && \
	cmake -S . -B build/$@ -G Ninja -DRBM_CHECKS=ON -DPython_EXECUTABLE="$(BIN)/python" $(1) && \
	cmake --build build/$@ && ctest --test-dir build/$@ --output-on-failure
sanitize = $(call check,-DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=$(1) -fno-sanitize-recover=all")

test-asan: $(VENV)/.has-build
	$(call sanitize,address)

test-ubsan: $(VENV)/.has-build
	$(call sanitize,undefined)

test-tsan: $(VENV)/.has-build
	$(call sanitize,thread)

# These two need Debian's qemu-user, and the first g++-aarch64-linux-gnu.
test-arm: $(VENV)/.has-build
	$(call check,-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
		-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CXX_FLAGS="-O3 -static" \
		-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64)

# OPENBLAS_CORETYPE, where a site sets it, would make NumPy use instructions that this processor lacks.
OLD_X86 = env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu Nehalem "$(BIN)/python" -m rbmcli
test-old-x86: install
	$(OLD_X86) --version | grep baseline
	$(OLD_X86) train --demo --size 16x16 --layers auto,40,20 --updates 50 --out build/old-x86.safetensors
	$(OLD_X86) sample --model build/old-x86.safetensors --steps 20 --out build/old-x86.gif

quality: install
	$(RUN) python benchmarks/faces_quality.py "$(DATA)/faces"

reproduce: install $(VENV)/.has-test
	$(RUN) python benchmarks/reproduce.py "$(DATA)" build/reproduced $(RECIPES)

bench-defaults: install
	$(RUN) python benchmarks/defaults.py "$(DATA)"

bench-learning: install build/peers/.made
	$(RUN) python benchmarks/time_to_quality.py "$(DATA)" build/time-to-quality.png

bench: bench-learning $(VENV)/.has-test
	$(RUN) python benchmarks/speed.py "$(DATA)" $(SECTIONS)

bench-digits: install $(VENV)/.has-test
	$(RUN) python benchmarks/digits_pipeline.py

bench-pipelines: install $(VENV)/.has-test
	$(RUN) python benchmarks/pipelines.py "$(DATA)"

bench-cluster: install $(VENV)/.has-test
	$(RUN) python benchmarks/cluster.py "$(DATA)" $(SECTIONS)

test-interruptions: install $(VENV)/.has-test
	$(RUN) python benchmarks/interruptions.py

# A failing input is saved in build/, and its path is printed.
fuzz: install $(VENV)/.has-fuzz
	$(RUN) PYTHONPATH=tests python tests/fuzz/fuzz_readers.py build/corpus -artifact_prefix=build/ \
		-max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=4097 -verbosity=0 -print_final_stats=1

clean:
	rm -rf $(VENV) build demo

build/peers/.made: benchmarks/peers.txt $(VENV)/.made
	$(RUN) python -m venv build/peers
	build/peers/bin/pip install --quiet --disable-pip-version-check -r benchmarks/peers.txt
	@touch $@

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
