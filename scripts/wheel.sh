#!/usr/bin/env bash
# Installs what is missing, and builds the Python wheel into dist/. Its tag names the oldest glibc that it runs on.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/setup.sh

need_build_tools
need_python_packages auditwheel patchelf scikit-build-core
say "Building the wheel in build-wheel/"
rm -rf build-wheel/untagged dist/ptxtune-*.whl
CMAKE_BUILD_PARALLEL_LEVEL=$(build_jobs) pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
  --config-settings build-dir=build-wheel/cmake --wheel-dir build-wheel/untagged .
auditwheel repair --wheel-dir dist build-wheel/untagged/*.whl
