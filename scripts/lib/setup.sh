# shellcheck shell=bash
# Sourced, from the checkout's root, by the scripts that build: installs what is missing, and says so.

say() { printf '\n==> %s\n' "$*" >&2; }

fail() {
  say "$*"
  exit 3
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "This needs root, and there is no sudo. Run it as root, then start again: $*"
  fi
}

has_package() { [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]; }

update_package_lists() {
  [[ -z ${package_lists_updated:-} ]] || return 0
  as_root apt-get update -qq || say "Some package lists could not be updated; going on with those that are here."
  package_lists_updated=yes
}

is_packaged() { command -v apt-get >/dev/null && update_package_lists && apt-cache show "$1" &>/dev/null; }

need_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu, so nothing is installed. The build needs the equivalents of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do has_package "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  say "Installing with apt: ${missing[*]}"
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_python_packages REQUIREMENT...: in .venv/, which goes first on PATH.
need_python_packages() {
  if [[ ! -x .venv/bin/pip ]]; then
    need_packages python3 python3-venv ca-certificates
    python3 -m venv .venv
  fi
  export PATH=$PWD/.venv/bin:$PATH
  if ! pip install --quiet --no-index --disable-pip-version-check "$@" 2>/dev/null; then
    say "Installing with pip into .venv/: $*"
    pip install --quiet --disable-pip-version-check "$@"
  fi
}

need_compiler() {
  [[ -z ${CXX:-} ]] || return 0
  need_packages g++
  local version
  version=$(g++ -dumpversion)
  if ((${version%%.*} < 12)); then
    need_packages g++-12
    export CXX=g++-12
  fi
}

# Older releases have no package of toml++.
need_toml() {
  [[ ! -d /usr/include/toml++ && ! -d .toolkit/tomlplusplus ]] || return 0
  if is_packaged libtomlplusplus-dev; then
    need_packages libtomlplusplus-dev
  else
    need_packages git ca-certificates
    say "Fetching toml++, which this distribution does not package, into .toolkit/"
    git -c advice.detachedHead=false clone --quiet --depth 1 --branch v3.4.0 \
      https://github.com/marzer/tomlplusplus .toolkit/tomlplusplus
  fi
}

# The same places, in the same order, as cmake/Dependencies.cmake.
has_toolkit() {
  local root nvcc
  for root in .toolkit/nvidia/cu13 "${CUDAToolkit_ROOT:-}" "${CUDA_HOME:-}" /usr/local/cuda; do
    for nvcc in "$root/bin/nvcc" "$root/../../bin/nvcc"; do
      [[ -n $root && -x $nvcc ]] && break 2
    done
    nvcc=nvcc
  done
  [[ $("$nvcc" --version 2>/dev/null) =~ release\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 12))
}

# install_wheels FOLDER REQUIREMENT...: renamed into place, so that an interrupted download is not taken for whole.
install_wheels() {
  need_python_packages pip
  rm -rf .toolkit/partial
  pip install --quiet --disable-pip-version-check --target .toolkit/partial "${@:2}"
  mkdir -p "$1"
  mv .toolkit/partial/nvidia "$1"
  rm -rf .toolkit/partial
}

need_toolkit() {
  if has_toolkit; then return; fi
  say "There is no CUDA toolkit 12 or 13. Installing NVIDIA's compiler wheels into .toolkit/ (no driver, no root)."
  install_wheels .toolkit nvidia-{cuda-nvcc,cuda-crt,nvvm,cuda-nvrtc,cuda-runtime,cuda-cccl}'==13.0.*'
}

# CUDA 13 makes no code for a CUDA 12 driver, nor for a GPU before sm_75. ptxtune turns to this NVRTC by itself.
need_nvrtc_for_this_gpu() {
  local capability newest=12.9
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sort -n | head -n 1) || true
  if [[ $(nvidia-smi 2>/dev/null) =~ CUDA\ Version:\ (12\.[0-9]+) ]]; then
    newest=${BASH_REMATCH[1]}
  elif [[ $capability != 7.[02] ]]; then
    return 0
  fi
  [[ -z ${PTXTUNE_NVRTC:-} && ! -d .toolkit/$newest/nvidia ]] || return 0
  say "This GPU or its driver needs CUDA 12. Installing NVRTC $newest into .toolkit/"
  install_wheels ".toolkit/$newest" nvidia-cuda-{nvrtc,runtime,cccl,nvcc}"-cu12<12.$((${newest#12.} + 1))"
}

# Packages and the wheel load on this glibc: that of Rocky Linux 8.
readonly oldest_glibc=2.28
readonly portable_tools=$PWD/.toolkit/glibc-$oldest_glibc

# Makes later builds use conda-forge's GCC and that glibc. Fails where there is no conda program to fetch them.
use_oldest_glibc() {
  local compiler conda multiarch
  compiler=$portable_tools/bin/$(uname -m)-conda-linux-gnu-g++
  if [[ ! -x $compiler ]]; then
    conda=$(command -v micromamba mamba conda | head -n 1) || true
    [[ -n $conda ]] || return 1
    local platform=linux-64
    [[ $(uname -m) == x86_64 ]] || platform=linux-$(uname -m)
    say "Installing GCC and glibc $oldest_glibc from conda-forge into .toolkit/"
    "$conda" create --quiet -y -p "$portable_tools" --override-channels -c conda-forge "gxx_$platform=12" \
      "sysroot_$platform=$oldest_glibc" >/dev/null || fail "$conda could not install them."
  fi
  # The libraries that are compiled in still come from this system, but their folders must not hide that glibc's.
  multiarch=$(gcc -print-multiarch)
  # The multiarch one also has headers that only a newer glibc has, and libstdc++ would use those.
  mkdir -p "$portable_tools/multiarch"
  ln -sfn "/usr/include/$multiarch/openssl" "$portable_tools/multiarch/openssl"
  export CXX=$compiler CXXFLAGS="-idirafter /usr/include -idirafter $portable_tools/multiarch"
  export CMAKE_LIBRARY_PATH=/usr/lib/$multiarch CMAKE_PREFIX_PATH=/usr/lib/$multiarch/cmake
  # GCC's built-in rules; conda's would point every program at its own folder of libraries.
  "$compiler" -dumpspecs >"$portable_tools/no-rpath.specs"
  export LDFLAGS=-specs=$portable_tools/no-rpath.specs
}

need_build_tools() {
  need_packages cmake ninja-build libcli11-dev libfmt-dev libjs-chart.js libminizip-dev libspdlog-dev libssl-dev \
    libxxhash-dev nlohmann-json3-dev zlib1g-dev
  need_compiler
  need_toml
  need_toolkit
  need_nvrtc_for_this_gpu
}

need_test_tools() {
  need_packages libgtest-dev libgmock-dev librapidcheck-dev libvalijson-dev dpkg-dev file python3 python3-numpy
}

# One compiler for each core, as far as there are 2 GB of memory for each.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemTotal:/ { fit = int($2 / 2000000); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$1" --log-level=WARNING "${@:2}" >/dev/null
}

# compile FOLDER [BUILD_OPTION...]
compile() {
  say "Building in $1/"
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(build_jobs)}" "${@:2}" >&2
}

# run_tests FOLDER TESTS_AT_ONCE [CTEST_OPTION...]
run_tests() {
  ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel "$2" "${@:3}"
}
