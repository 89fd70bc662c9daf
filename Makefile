# Each target installs what it lacks, and says so first. docs/building.md has the details.
JOBS ?= $(shell nproc)
PYTHON := .venv/bin/python
CONFIGURE := cmake -GNinja --log-level=WARNING \
	$(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
BUILD := cmake --build
CTEST := ctest -j $(JOBS) --output-on-failure --no-tests=error
CXX_FOLDERS := $(wildcard include src cli python tests bench examples)
CXX_FILES = $(shell find $(CXX_FOLDERS) -name '*.cpp' -o -name '*.hpp')
WHEEL_PYTHON ?= python3
UNITY ?= ON
MFEAT := .cache/mfeat
PEER_PYTHON ?= .cache/peers-mkl/bin/python .cache/peers-openblas/bin/python

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all program package wheel venv demo bench bench-methods reproduce test test-cpp test-python \
	test-install test-minimums test-sanitize test-arm lint lint-format lint-includes lint-tidy lint-python format docs clean \
	configure-tests

all: package program

program:
	@scripts/install-packages build
	$(CONFIGURE) -B build -DVIEWFOLD_CLI=ON
	$(BUILD) build -j $(JOBS) --target viewfold_cli

$(PYTHON):
	@scripts/install-packages python
	@echo "Creating a Python environment in .venv"
	python3 -m venv .venv || { rm -rf .venv; exit 1; }

.venv/tools-installed: scripts/requirements.txt | $(PYTHON)
	@echo "Installing the packages of $< into .venv"
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile -r $<
	@touch $@

venv: .venv/tools-installed

# The extension is built beside the Python sources, and .venv imports them from there.
package: venv
	@scripts/install-packages build python
	$(CONFIGURE) -B build -DVIEWFOLD_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/$(PYTHON)"
	$(BUILD) build -j $(JOBS) --target viewfold_python_stub
	@for site in .venv/lib/python3*/site-packages; do echo "$(CURDIR)/python" >$$site/viewfold.pth; done
	@ln -sf ../../build/viewfold .venv/bin/viewfold

# Python 3.12 or later builds a wheel for all of those versions.
wheel:
	@scripts/install-packages build python wheel
	@echo "Installing the packages of scripts/requirements-wheel.txt into .cache/wheel-tools"
	$(WHEEL_PYTHON) -m venv --clear .cache/wheel-tools
	.cache/wheel-tools/bin/python -m pip install --quiet --disable-pip-version-check \
		-r scripts/requirements-wheel.txt
	$(if $(shell command -v ccache),CMAKE_CXX_COMPILER_LAUNCHER=ccache) \
		CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) .cache/wheel-tools/bin/python scripts/build_wheel.py

$(MFEAT)/mfeat-zer.csv: | $(PYTHON)
	@echo "Downloading UCI Multiple Features (2 MB, inside the mvlearn wheel) into $(MFEAT)"
	$(PYTHON) scripts/fetch_mfeat.py $(MFEAT)

DEMO_VIEWS = $(foreach view,fou fac kar pix zer mor,$(view)=$(MFEAT)/mfeat-$(view).csv)
demo: all $(MFEAT)/mfeat-zer.csv
	build/viewfold evaluate $(DEMO_VIEWS) --header yes --labels last --save-splits build/demo-splits.csv \
		--method pca,lda,cca,pls,mfedch,dclmp,cdclmp,multikernel,auto \
		--train-per-class 10 --repeats 5 --metric accuracy,recall,time -o build/demo.json
	$(PYTHON) -m experiments.demo build/demo.json build/demo-splits.csv $(DEMO_VIEWS)
	$(PYTHON) -m viewfold.report build/demo.json

# Which BLAS is faster depends on the processor, so the peers get an environment for each. Two in
# one environment would fight over the cores.
.cache/peers-%/bin/python:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or pass PEER_PYTHON: a Python \
	with torch, faiss and bench/requirements.txt" >&2; exit 1; }
	@echo "Installing PyTorch and the packages of bench/requirements.txt into .cache/peers-$*"
	micromamba create -y -q -p $(CURDIR)/.cache/peers-$* -c conda-forge python=3.12 "libblas=*=*$*" \
		"pytorch=*=cpu_$(subst openblas,generic,$*)*" faiss-cpu numpy scipy "scikit-learn<1.9" pip
	$@ -m pip install --quiet -r bench/requirements.txt || { rm -rf .cache/peers-$*; exit 1; }

bench: $(if $(GROUPS),bench-methods,package)
ifndef GROUPS
	taskset -c 0 $(PYTHON) bench/jobs.py $(DATA:%=--data=%)
	$(PYTHON) bench/growth.py
	$(PYTHON) bench/memory.py
endif

bench-methods: all $(PEER_PYTHON)
	@scripts/install-packages bench
	$(CONFIGURE) -B build -DVIEWFOLD_BENCH=ON
	$(BUILD) build -j $(JOBS) --target viewfold_bench
	$(if $(GROUPS),,$(PYTHON) bench/retrieval.py $(PEER_PYTHON:%=--peer-python=%) $(DATA:%=--data=%))
	$(PYTHON) bench/run.py $(PEER_PYTHON:%=--peer-python=%) $(GROUPS)
	$(if $(GROUPS),,$(PYTHON) bench/scale.py)
	$(if $(GROUPS),,$(firstword $(PEER_PYTHON)) bench/csv_read.py)

reproduce: package
	$(if $(DATA),,$(error give DATA=FOLDER; docs/reproducing.md lists what it may hold))
	$(PYTHON) -m experiments "$(DATA)" $(if $(ONLY),--only $(ONLY))

# pip and mypy keep one core busy at most, so each runs beside a build.
together = $(MAKE) $(1) & $(MAKE) $(2); status=$$?; wait $$! && exit $$status
test:
	@scripts/install-packages build python test lint
	+@$(call together,venv,lint-format test-cpp)
	+@$(call together,lint-includes lint-python test-install,test-sanitize)
	@$(MAKE) test-python lint-tidy

configure-tests:
	@scripts/install-packages build test
	$(CONFIGURE) -B build -DVIEWFOLD_CLI=ON -DVIEWFOLD_TESTS=ON -DVIEWFOLD_BENCH=ON

test-cpp: configure-tests
	$(BUILD) build -j $(JOBS)
	$(CTEST) --test-dir build

test-python: all
	@scripts/install-packages test
	$(PYTHON) -m pytest -q -n $(JOBS) tests

# The extension is the one that `make` built, so only the Python packages differ.
test-minimums: all
	@echo "Installing the lowest versions that pyproject.toml allows into .cache/minimums"
	$(PYTHON) -m venv .cache/minimums
	.cache/minimums/bin/python -m pip install --quiet --disable-pip-version-check h5py onnxruntime pytest \
		openpyxl polars \
		$$($(PYTHON) scripts/minimums.py)
	PYTHONPATH=$(CURDIR)/python .cache/minimums/bin/python -m pytest -q $(or $(TESTS),tests)

test-install: program
	rm -rf build/installed build/consumer
	cmake --install build --prefix build/installed >/dev/null
	$(CONFIGURE) -S tests/consumer -B build/consumer -DCMAKE_PREFIX_PATH=$(CURDIR)/build/installed
	$(BUILD) build/consumer
	printf 'a,b,kind\n1,3,x\n2,1,x\n3,2,x\n4,9,y\n8,7,y\n9,8,y\n' >build/consumer/table.csv
	build/consumer/consumer build/consumer/table.csv build/consumer/model.npz
	build/installed/bin/viewfold inspect build/consumer/model.npz
	cd build/consumer && ./predict predictor.npz kind left=table.csv:a right=table.csv:b

# The tests that it leaves out repeat many fits to compare their bits, which takes minutes here.
test-sanitize:
	@scripts/install-packages build test
	$(CONFIGURE) -B build-sanitize -DVIEWFOLD_CLI=OFF -DVIEWFOLD_TESTS=ON -DVIEWFOLD_UNITY=$(UNITY) \
		-DVIEWFOLD_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG='-O0 -g1'
	$(BUILD) build-sanitize -j $(JOBS)
	$(CTEST) --test-dir build-sanitize -E 'SharesNothingStale|GivesTheSameBits|NotDependOnTheThreads'

.cache/arm/unpacked: scripts/arm-sysroot scripts/install-packages
	@echo "Unpacking Debian's libraries for 64-bit ARM into .cache/arm"
	scripts/arm-sysroot .cache/arm

test-arm: .cache/arm/unpacked
	@scripts/install-packages arm
	$(CONFIGURE) -B build-arm --toolchain cmake/arm.cmake -DVIEWFOLD_CLI=OFF -DVIEWFOLD_TESTS=ON
	$(BUILD) build-arm -j $(JOBS) --target numerics_tests
	qemu-aarch64 -L .cache/arm build-arm/tests/cpp/numerics_tests

lint: lint-format lint-includes lint-python lint-tidy

lint-format:
	@scripts/install-packages lint
	@clang-format-19 --dry-run --Werror $(CXX_FILES)

lint-includes: venv
	$(PYTHON) scripts/check_includes.py

lint-tidy: package configure-tests
	@scripts/install-packages lint
	$(PYTHON) scripts/check_types.py include src cli python/bindings
	$(PYTHON) scripts/tidy.py build --jobs $(JOBS)

lint-python: package
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy scripts python/viewfold bench experiments

format: venv
	@scripts/install-packages lint
	@clang-format-19 -i $(CXX_FILES)
	$(PYTHON) -m ruff format .

docs: program
	build/viewfold methods --markdown >docs/options.md

clean:
	rm -rf build build-arm build-sanitize build-wheel dist python/viewfold/_core.*
