# A short way into CMake. docs/building.md has the rest.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
DEVICES ?= cpu opencl
CMAKE_FLAGS ?=
VENV ?= $(abspath $(BUILD))/venv
# Tests that only CI's other stages have time for.
SKIP ?= ^mock\.(conformance|faults|misuse|survival)|^soak\.|^unit\.opencl_failures|^faults\..*opencl|phone\.opencl

MAKEFLAGS += --no-print-directory
space := $() $()
configure = cmake -S . -B "$(BUILD)" --log-level=WARNING \
	"-DFERRULE_TEST_DEVICES=$(subst $(space),;,$(strip $(DEVICES)))" $(CMAKE_FLAGS)
build = cmake --build "$(BUILD)" --parallel $(JOBS)

.PHONY: all python demo test install deb clean
.NOTPARALLEL:

all:
	@scripts/require build
	$(configure)
	$(build) --target ferrule ferrule_static ferrule_tool kmeans train_digits

python:
	@scripts/require build python
	$(configure)
	$(build) --target ferrule_python

demo: all
	"$(BUILD)/examples/kmeans" examples/data/digits.npy 10 "$(BUILD)/digits-labels.npy"

test:
	@scripts/require build test python $(if $(filter opencl%,$(DEVICES)),opencl)
	@scripts/require vendor-libraries loops mpi || echo "Going on; the tests of those libraries are skipped."
	[ -x "$(VENV)/bin/pip" ] || python3 -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: \
		--requirement tests/python/requirements.txt
	$(configure) "-DFERRULE_TEST_PYTHON=$(VENV)/bin/python"
	$(build)
	cd "$(BUILD)" && ctest --parallel $(JOBS) --output-on-failure --no-tests=error --exclude-regex "$(SKIP)"
	@grep -aE '^(skip|SKIPPED) ' "$(BUILD)/Testing/Temporary/LastTest.log" | \
		grep -vE 'FERRULE_TEST_LEVEL|no float64, and refuses it' | \
		sed -E 's/^SKIPPED [^ ]* [^ ]*\/([^:]*):[0-9]*:/skip \1:/' | sort -u

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

deb: all
	@scripts/require deb
	cd "$(BUILD)" && cpack -G DEB

clean:
	if [ -f "$(BUILD)/CMakeCache.txt" ]; then cmake --build "$(BUILD)" --target clean; fi
