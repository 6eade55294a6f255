# Each target does its own set-up. It needs a C compiler and Python 3.11 or later, and builds the
# CUDA plugin if nvcc is there.
#
#   make demo       the main job on simulated payments
#   make test       all tests; those of the GPU skip where there is none
#   make test-gpu   the same, but no GPU is a failure, and the C tests run on it too
#   make test-long  all tests, with the long ones at full length
#   make test-install  every way of installing, outside the checkout
#   make sanitize-gpu  the C tests on the card under compute-sanitizer
#   make dist       an sdist, and a wheel for every card, in dist/
#   make fuzz       each fuzzer for FUZZ_SECONDS; needs clang and its libFuzzer
#   make bench      the benchmarks beside their peers; without a GPU, those of the CPU
#   make docs       the manual's references and the README's chart, from their sources
#   make lint       formatting, types, static checks and the layering of src/

PYTHON ?= python3
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

export PYTHONPATH := $(abspath $(BUILD))/python$(if $(PYTHONPATH),:$(PYTHONPATH))

# A target uses $(PYTHON) itself if that can import its MODULES, and otherwise installs its EXTRA.
# Only the log imports orjson, so `demo` and `test-gpu` need no network for want of it or of the
# rest of SERVE. The tests that need them skip.
RUNTIME = scipy_openblas32 cffi numpy pyarrow sklearn duckdb rich typer
SERVE = orjson fastapi prometheus_client uvicorn
REPORT = jinja2 matplotlib
EXTRA = none
MODULES = $(RUNTIME)
RUN = $(PYTHON) tools/with_packages.py $(EXTRA) "$(MODULES)"
TESTS = OFF

.PHONY: demo test test-gpu test-long test-install sanitize-gpu dist fuzz bench docs lint build clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

demo: build
	@$(RUN) python -m risq demo

define compile
@$(RUN) cmake -S . -B $(BUILD) --log-level=NOTICE -DRISQ_TESTS=$(TESTS) $(CMAKE_ARGS)
@$(RUN) cmake --build $(BUILD) --parallel $(JOBS)
endef

build:
	$(compile)

test test-gpu: EXTRA = test
test test-gpu sanitize-gpu lint: TESTS = ON
test: MODULES += pytest pynvml distributed networkx pandas polars selenium xgboost $(REPORT) $(SERVE)
# Tests run side by side, and OpenMP threads that spin while they wait would starve each other.
test test-gpu: export OMP_WAIT_POLICY = passive
test-gpu: MODULES += pytest $(REPORT)
test-gpu: export RISQ_TEST_GPU = 1
test test-gpu:
	$(compile)
	@$(RUN) ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure
	@$(RUN) python -m pytest -q $(PYTEST_ARGS)

test-long: export RISQ_LONG_TESTS = 1
test-long: test

SANITIZERS ?= memcheck initcheck racecheck

sanitize-gpu: build
	@$(RUN) tools/sanitize_gpu $(BUILD) $(SANITIZERS)

dist test-install: EXTRA = dist
dist test-install: MODULES += build auditwheel

test-install: build
	@$(RUN) tests/install/run $(BUILD)

# Machine code for each generation from Turing on, and PTX for those to come.
dist: export CUDAARCHS ?= 75-real;80-real;90-real;100-real;120
dist:
	@$(RUN) tools/make_dist . dist

FUZZ_SECONDS ?= 600

fuzz:
	@$(RUN) cmake -S . -B $(BUILD)-fuzz --log-level=NOTICE -DCMAKE_C_COMPILER=clang -DRISQ_CUDA=OFF \
	    -DRISQ_TESTS=ON -DRISQ_SANITIZE=ON -DRISQ_FUZZ=ON $(CMAKE_ARGS)
	@$(RUN) cmake --build $(BUILD)-fuzz --parallel $(JOBS) --target fuzzers
	@tests/fuzz/run $(BUILD)-fuzz/tests/fuzz $(FUZZ_SECONDS)

BENCHMARKS = windows frames grouping graph trees predict forest main_job live serve
BENCHMARKS += preprocessing linear clusters embed search $(if $(BENCH_ARGS),,credit growth)
BENCHMARKS += scaling factors mining backtests options out_of_core

bench: EXTRA = bench
bench: MODULES += $(SERVE) distributed igraph KunQuant networkit polars xgboost lightgbm umap pandas $(REPORT) $(if $(shell command -v nvidia-smi),cupy torch)
bench:
	$(compile)
	@failed=0; for name in $(BENCHMARKS); do \
	    $(RUN) python bench/$$name.py $(BENCH_ARGS) || failed=1; \
	done; exit $$failed

docs: EXTRA = test
docs: MODULES += distributed $(REPORT) $(SERVE)
docs:
	$(compile)
	@$(RUN) python tools/write_references.py
	@$(RUN) python bench/chart.py

C_FILES = $(shell git ls-files --cached --others --exclude-standard '*.[ch]' '*.cu' '*.cuh')

# clang-tidy reads the C files and every header. Released clangs lag behind CUDA's headers, so the
# .cu files are held to nvcc's warnings instead.
lint: EXTRA = dev
lint: MODULES += build auditwheel pytest distributed pandas polars xgboost mypy ruff xdist $(REPORT) $(SERVE)
lint:
	$(compile)
	clang-format --dry-run --Werror $(C_FILES)
	@$(RUN) python -m ruff check
	@$(RUN) python -m ruff format --check
	@$(RUN) python -m mypy
	@$(RUN) python tools/check_layers.py
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 1 clang-tidy -p $(BUILD) --quiet

clean:
	rm -rf $(BUILD)
