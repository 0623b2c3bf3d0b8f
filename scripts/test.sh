#!/usr/bin/env bash
# Installs what is missing, builds everything in build/ and runs the tests. Those that need a GPU, or an optional
# program, report themselves skipped without it. Any arguments are passed to CMake, such as -DPTXTUNE_WERROR=ON.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/setup.sh

need_build_tools
need_test_tools
configure build -DPTXTUNE_TESTS=ON "$@"
compile build
say "Testing"
# More at once than there are cores, since many wait for a time limit.
run_tests build "$(($(build_jobs) * 3 / 2))"
