#!/usr/bin/env bash
# Builds the wheel, installs it outside the checkout, and tests it on the fake driver: with only what it requires,
# then with PyTorch and the oldest and newest Triton. Those take 5 GB in .toolkit/. Any arguments are passed to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/setup.sh
readonly checkout=$PWD torch=2.11.0 oldest_triton=3.6.0 newest_triton=3.9.0

# need_library FOLDER REQUIREMENT...: renamed into place, so that an interrupted download is not taken for whole.
need_library() {
  [[ ! -d .toolkit/$1 ]] || return 0
  say "Installing with pip into .toolkit/$1: ${*:2}"
  rm -rf .toolkit/partial
  "$outside/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir --target .toolkit/partial "${@:2}"
  mv .toolkit/partial ".toolkit/$1"
}

# run_pytest LIBRARIES FILE...
run_pytest() {
  say "Testing the wheel with: ${1:-only what it requires}"
  (cd "$outside" && PYTHONPATH=$1 bin/python -m pytest -q -p no:cacheprovider "${@:2}")
}

scripts/wheel.sh
need_build_tools
need_test_tools
configure build -DPTXTUNE_TESTS=ON
compile build --target fake_driver

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
python3 -m venv "$outside"
"$outside/bin/pip" install --quiet --disable-pip-version-check dist/ptxtune-*-py3-none-manylinux*.whl pytest
need_library "torch-$torch" "torch==$torch" "triton==$oldest_triton"
need_library "triton-$newest_triton" --no-deps "triton==$newest_triton"

export PATH=$outside/bin:$PATH TRITON_CACHE_DIR=$outside/triton TRITON_DEFAULT_FP_FUSION=1
export LD_LIBRARY_PATH=$checkout/build/tests/fake FAKE_CUDA_VERSION=13040
run_pytest "" "$checkout"/tests/python/test_{wheel,tune}.py "$@"
run_pytest "$checkout/.toolkit/torch-$torch" "$checkout/tests/python" "$@"
run_pytest "$checkout/.toolkit/triton-$newest_triton:$checkout/.toolkit/torch-$torch" \
  "$checkout"/tests/python/test_triton*.py "$@"
