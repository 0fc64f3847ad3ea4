#!/usr/bin/env bash
# package.sh BUILD OUT: makes every package from a release build. Use it through `dev.sh package`.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=packaging/conda.sh
source "$root/packaging/conda.sh"

build=$1
out=$2
version=$("$build/bin/ckpt" --version | cut -d' ' -f2)
platform=linux-$(uname -m)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

libraries_of() { ldd "$@" | awk '$2 == "=>" { print $3 } $1 ~ /^\// && $2 ~ /^\(0x/ { print $1 }' | sort -u; }

# bundle FOLDER FILE...: copies the files there, and the licences of their Debian packages.
bundle() {
  local folder=$1 file package
  mkdir -p "$folder/licences"
  cp --dereference "${@:2}" "$folder"
  for file in "${@:2}"; do
    realpath "$file" | sed -E 's,^(/usr)?/,*/,'
  done | xargs dpkg-query --search | cut -d: -f1 | sort -u | while read -r package; do
    cp "/usr/share/doc/$package/copyright" "$folder/licences/$package"
  done
}

pack() { tar --create --gzip --owner=0 --group=0 --sort=name "$@"; }

# The C and C++ runtimes stay the system's, since it loads its own modules into the program.
make_archive() {
  local name=ckptscope-$version-$platform plugins plugin libraries
  local top=$stage/$name
  cmake --install "$build" --prefix "$top" --strip >/dev/null
  plugins=$(qtpaths6 --plugin-dir)
  for plugin in "$plugins"/{iconengines/libqsvgicon,imageformats/libqsvg}.so \
    "$plugins"/platforms/libq{offscreen,xcb,wayland*}.so \
    "$plugins"/{platforminputcontexts/*,wayland-decoration-client/*,wayland-shell-integration/libxdg-shell.so}; do
    [[ $plugin == *-egl.so ]] || install -D -m 644 "$plugin" "$top/plugins/${plugin#"$plugins"/}"
  done
  mapfile -t libraries < <(libraries_of "$top"/bin/* "$top"/plugins/*/* |
    grep -vE '/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so')
  bundle "$top/lib" "${libraries[@]}"
  bundle "$top/fonts" /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf \
    "$(find /usr/share/fonts -name DejaVuSansMono.ttf -print -quit)"
  # Unlike a RUNPATH, an RPATH also serves the libraries' and the plug-ins' own needs.
  patchelf --remove-rpath "$top"/lib/*.so* "$top"/plugins/*/*
  # shellcheck disable=SC2016
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$top"/bin/*
  printf '[Paths]\nPrefix = ..\nPlugins = plugins\n' >"$top/bin/qt.conf"
  cp "$root/packaging/archive/fonts.conf" "$top/fonts"
  cp "$root/packaging/archive/ckptscope" "$root/LICENSE" "$top"
  ln -s bin/ckpt share/doc/ckptscope/{README.md,docs} "$top"
  ln -s share/ckptscope/samples "$top"
  pack --file "$out/$name.tar.gz" --directory "$stage" "$name"
}

# Debian has no static ISA-L or Highway. So the file carries every library, and even the loader.
make_single_file() {
  local top=$stage/single file=$out/ckpt-$version-$platform libraries
  mapfile -t libraries < <(libraries_of "$build/bin/ckpt")
  bundle "$top" "${libraries[@]}"
  mv "$top"/ld-linux* "$top/loader"
  strip -o "$top/ckpt" "$build/bin/ckpt"
  cp "$root/LICENSE" "$top/licences/ckptscope"
  pack --file "$top.tar.gz" --directory "$top" .
  sed -e "s/@BUILD@/$version-$(sha256sum <"$top.tar.gz" | cut -c1-12)/" \
    -e "s/@FILES@/$(find "$top" -mindepth 1 -maxdepth 1 | wc -l)/" "$root/packaging/single_file.sh" |
    cat - "$top.tar.gz" >"$file"
  chmod +x "$file"
}

make_debian_packages() {
  (cd "$build" && cpack -B "$stage/debian" >/dev/null)
  mv "$stage"/debian/*.deb "$out"
}

# make_wheel PYTHON_VERSION
make_wheel() {
  wheel_env "$1"
  local programs=$cache/wheel-$1/bin
  "$programs/python" -m pip wheel --quiet --no-index --no-build-isolation --no-deps \
    --config-settings build-dir="$root/build/wheel-$1" \
    --config-settings cmake.define.CKPTSCOPE_WERROR="${CKPTSCOPE_WERROR:-OFF}" \
    --wheel-dir "$stage/wheel-$1" "$root"
  PATH=$programs:$PATH auditwheel repair --wheel-dir "$out" "$stage/wheel-$1"/*.whl 2>"$stage/log" ||
    { cat "$stage/log" >&2 && exit 1; }
}

rm -rf "$out"
mkdir -p "$out"
make_archive
make_single_file
make_debian_packages
# Those of Debian 12 and 13. Each compiles the core again.
for python in ${CKPTSCOPE_WHEELS-3.11 3.13}; do make_wheel "$python"; done
(cd "$out" && sha256sum -- * >"$stage/sums" && mv "$stage/sums" SHA256SUMS && ls -sh1)
