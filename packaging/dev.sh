#!/usr/bin/env bash
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build/release

# shellcheck source=packaging/conda.sh
source "$root/packaging/conda.sh"

usage() {
  cat <<'EOF'
usage: packaging/dev.sh COMMAND

  run [PATH]        install what is missing, build, and open PATH or a sample
  test              install what is missing, build, and run the tests
  package           make every package, in build/packages; the wheels need micromamba
  sanitize          run the tests under ASan and UBSan, and those of the core under TSan
  fuzz [LIMIT]      fuzz each parser; LIMIT is libFuzzer's, by default -max_total_time=120
  bench [GROUP]...  measure against the speed and memory goals; needs micromamba and 35 GB
  newest            build and test ckpt with the newest libraries of conda-forge
  install GROUP...  install what is missing from groups of packaging/packages.txt
EOF
}

say() { printf '==> %s\n' "$*"; }

die() {
  printf 'dev.sh: %s\n' "$*" >&2
  exit 2
}

packages_in() {
  awk -v wanted="[$1]" '/^\[/ { on = $0 == wanted; next } on && NF && !/^#/' \
    "$root/packaging/packages.txt"
}

# missing_among PACKAGE...
missing_among() {
  local package
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "${package%\?}" 2>/dev/null | grep -qx installed && continue
    if [[ $package != *\? ]] || apt-cache show "${package%\?}" 2>/dev/null | grep '^Filename:' >/dev/null; then
      echo "${package%\?}"
    fi
  done
}

install_groups() {
  local group all=() missing=() as_root=()
  for group in "$@"; do
    [[ -n $(packages_in "$group") ]] || die "packages.txt has no group \"$group\""
    mapfile -t -O "${#all[@]}" all < <(packages_in "$group")
  done
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu. Carrying on; the build needs the likes of: ${all[*]}"
    return
  fi
  mapfile -t missing < <(missing_among "${all[@]}")
  if ((${#missing[@]} == 0)); then
    say "All the packages are already installed"
    return
  fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing what is missing: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || say "Could not update every package list; trying anyway"
  mapfile -t missing < <(missing_among "${all[@]}")
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# compile ON|OFF: with or without the tests.
compile() {
  say "Building in $build"
  cmake -S "$root" --preset release -DCKPTSCOPE_TESTS="$1" --log-level=WARNING >/dev/null
  cmake --build "$build" --parallel "$(nproc)"
}

run() {
  (($# <= 1)) || die "run takes one PATH"
  local path=${1:-$build/share/ckptscope/samples/transformer}
  install_groups build
  compile OFF
  if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
    say "Opening $path"
    exec "$build/bin/ckptscope" -- "$path"
  fi
  local picture=$build/screenshot.png status=0
  "$build/bin/ckptscope" --screenshot "$picture" -- "$path"
  "$build/bin/ckpt" stats -- "$path" || status=$?
  say "There is no display, so the window was saved as a picture: $picture"
  return "$status"
}

package() {
  install_groups build package
  compile OFF
  "$root/packaging/package.sh" "$build" "$root/build/packages"
}

# build_preset NAME
build_preset() {
  say "Building in $root/build/$1"
  cmake -S "$root" --preset "$1" --log-level=WARNING >/dev/null
  (cd "$root" && cmake --build --preset "$1" --parallel "$(nproc)")
}

sanitize() {
  install_groups build test
  for preset in asan tsan; do
    build_preset "$preset"
    (cd "$root" && ctest --preset "$preset" --parallel "$(nproc)")
  done
}

fuzz() {
  install_groups build test fuzz
  compile ON
  build_preset fuzz
  "$root/tests/fuzz/run.sh" "$root/build/fuzz/bin/fuzzer" "$build/bin/ckpt" \
    "${1:--max_total_time=120}" "${@:2}"
}

bench() {
  install_groups build test bench
  compile ON
  tensorflow_env 2.19
  conda_env umap python=3.12 umap-learn
  peft_env
  remote_env
  export CKPTSCOPE_DASK_PYTHON=$cache/remote/bin/python
  export CKPTSCOPE_UMAP_PYTHON=$cache/umap/bin/python CKPTSCOPE_TORCH_PYTHON=$cache/peft/bin/python
  "$cache/tensorflow-2.19/bin/python" -B "$root/tests/bench/bench.py" "$build/bin" \
    "${CKPTSCOPE_BENCH_DATA:-$root/build/bench}" "$@"
}

newest() {
  install_groups build test
  newest_env
  local prefix=$cache/newest
  export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  # Only libcsv and hnswlib are Debian's. A folder of its own keeps Debian's other headers out of sight.
  mkdir -p "$root/build/newest/debian"
  cp -r /usr/include/{csv.h,hnswlib} /usr/lib/*/libcsv.a "$root/build/newest/debian"
  cmake -S "$root" --preset newest --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix;$root/build/newest/debian" \
    -DPython3_EXECUTABLE="$prefix/bin/python" >/dev/null
  cd "$root"
  cmake --build --preset newest --parallel "$(nproc)"
  ctest --preset newest --parallel "$(nproc)"
}

case ${1:-} in
  run) run "${@:2}" ;;
  test)
    install_groups build test
    compile ON
    cd "$root"
    ctest --preset release --parallel "$(nproc)"
    ;;
  package | sanitize | fuzz | bench | newest) "$@" ;;
  install) install_groups "${@:2}" ;;
  -h | --help) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
