# The usual tasks, each with its own set-up. CMake builds: see docs/contributing/building.md.
BUILD ?= build
CUDA_HOME ?= /usr/local/cuda

NVCC := $(realpath $(shell command -v nvcc || echo $(CUDA_HOME)/bin/nvcc))
TOOLS := $(abspath $(BUILD))/tools
PYTHON := $(TOOLS)-python/bin/python
export PATH := $(PATH)$(if $(NVCC),:$(dir $(NVCC))):$(TOOLS)/bin:$(TOOLS)-lint/bin
# Huge pages save the compilers and clang-tidy 5 to 10% of their time.
HUGE_PAGES := GLIBC_TUNABLES=glibc.malloc.hugetlb=1

.PHONY: all configure configure-tests test demo package lint
.NOTPARALLEL:

all: configure
	$(HUGE_PAGES) cmake --build $(BUILD) --target warpglass warpglass_collect warpglass_counters

configure:
	@scripts/setup build
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja -DWARPGLASS_TESTS=OFF

configure-tests: configure
	@scripts/setup test $(TOOLS)
	@scripts/setup python $(TOOLS)-python
	cmake -S . -B $(BUILD) -DWARPGLASS_TESTS=ON -DWARPGLASS_PYTHON=$(PYTHON)

test: configure-tests
	$(HUGE_PAGES) cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $$(nproc)

demo: all
	@scripts/demo $(BUILD)

package: all
	cmake --build $(BUILD) --target transport imbalance bottlenecks
	@scripts/setup python $(TOOLS)-python
	WARPGLASS_BUILD=$(BUILD) $(PYTHON) -m pip wheel --quiet --no-build-isolation --no-deps --wheel-dir dist .
	@scripts/package $(BUILD) dist

lint: all configure-tests
	@scripts/setup lint $(TOOLS)-lint
	@$(HUGE_PAGES) scripts/lint $(BUILD)
