#!/usr/bin/env bash
# Builds the packages, and checks that their programs and those of the wheel in dist/ really run on glibc 2.28.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/setup.sh

scripts/package.sh
sysroot=$portable_tools/$(uname -m)-conda-linux-gnu/sysroot
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
tar -xf dist/ptxtune-*.tar.gz -C "$unpacked"
dpkg-deb --extract dist/ptxtune_*.deb "$unpacked/deb"
[[ $(dpkg-deb --field dist/ptxtune_*.deb Depends) == "libc6 (>= $oldest_glibc)" ]] || fail "The .deb needs more than that glibc."
wheel=(dist/ptxtune-*.whl)
[[ ${wheel[0]} =~ manylinux_2_([0-9]+) ]] || fail "${wheel[0]} has no manylinux tag."
((BASH_REMATCH[1] <= ${oldest_glibc#2.})) || fail "${wheel[0]} is tagged for a newer glibc."
python3 -m zipfile -e "${wheel[0]}" "$unpacked/wheel"

on_oldest_glibc() { env LD_BIND_NOW=1 "$sysroot"/lib64/ld-linux*.so.? --inhibit-cache --library-path "$sysroot/lib64" "$@"; }

on_oldest_glibc "$sysroot/lib64/libc.so.6" | grep -F "version $oldest_glibc" >/dev/null || fail "$sysroot holds another glibc."
mapfile -t programs < <(find "$unpacked" -type f \( -path '*/bin/ptxtune*' -o -path '*.data/scripts/ptxtune*' \))
((${#programs[@]} == 6)) || fail "Expected two programs in each of three packages, and found: ${programs[*]}"
for program in "${programs[@]}"; do
  if readelf --dynamic "$program" | grep -E 'RPATH|RUNPATH'; then fail "$program looks for libraries in a folder of this build."; fi
  if [[ $program == *-runner ]]; then
    on_oldest_glibc "$program" --version >/dev/null
  else
    on_oldest_glibc "$program" validate examples/foreign_ptx/row_sums.toml >/dev/null
  fi
done
mapfile -t recorders < <(find "$unpacked" -path '*/lib/ptxtune/libptxtune-recorder.so')
((${#recorders[@]} == 3)) || fail "Expected the recorder in each of three packages, and found: ${recorders[*]}"
for recorder in "${recorders[@]}"; do
  on_oldest_glibc --list "$recorder" >/dev/null || fail "$recorder does not load on glibc $oldest_glibc."
done
say "All six programs run on glibc $oldest_glibc."
