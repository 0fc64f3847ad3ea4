#!/usr/bin/env bash
# check_clean_root.sh packages|source [SUITE]...: tries the project in a bare Debian, by default in
# bookworm and trixie. Run it as root. Pictures of the window are left in build/roots.
#
#   packages   runs each package that `dev.sh package` has made, on its main job
#   source     follows the README from a clone of HEAD
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=packaging/conda.sh
source "$project/packaging/conda.sh"
"$project/packaging/dev.sh" install clean-root
pictures=$project/build/roots
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
mkdir -p "$pictures"

# Each call starts from a bare root.
fresh_root() {
  if [[ ! -d $cache/debian-$suite ]]; then
    debootstrap --variant=minbase "$suite" "$work/bare" >/dev/null
    mv "$work/bare" "$cache/debian-$suite"
  fi
  rm -rf --one-file-system "$work/root"
  cp -a "$cache/debian-$suite" "$work/root"
}

# inside USER_ID SCRIPT: the mounts end with it.
inside() {
  unshare --mount --pid --fork --mount-proc=/proc --root="$work/root" --wd=/tmp \
    /usr/bin/setpriv --reuid="$1" --regid="$1" --clear-groups \
    /usr/bin/env -i HOME=/tmp/home LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
    bash -euxo pipefail -c "get() { apt-get install -y -qq --no-install-recommends \"\$@\" >/dev/null; }; $2"
}

root_with_packages() {
  fresh_root
  cp -r "$project"/build/packages/* "$project/resources/samples/recommender/run_a" "$work/root/tmp"
}

keep_picture() { cp "$work/root/tmp/window.png" "$pictures/$suite-$1.png"; }

check_packages() {
  root_with_packages
  inside 65534 '
    ./ckpt-*-linux-* edit run_a --strip-optimizer -o small.safetensors --format safetensors
    rm home/.cache/ckptscope/programs/*/libisal*
    ./ckpt-*-linux-* check small.safetensors
    XDG_CACHE_HOME=/tmp/a:b ./ckpt-*-linux-* ls run_a
    HOME=/nowhere ./ckpt-*-linux-* stats run_a
    mkdir "a folder" && tar -xzf ckptscope-*.tar.gz -C "a folder" --strip-components=1
    "a folder/ckpt" check run_a
    "a folder/ckptscope" "a folder/samples/transformer" --screenshot window.png'
  keep_picture archive

  inside 0 '
    apt-get update -qq
    get python3-numpy python3-pip
    pip install --quiet --no-index --no-deps --target site --find-links . ckptscope
    PYTHONPATH=site python3 -c "
import ckptscope
assert ckptscope.open(\"run_a\")[\"items/embedding\"][:2].shape[0] == 2"'

  # The Debian packages depend on the libraries of the system that made them.
  grep -qx "VERSION_CODENAME=$suite" /etc/os-release || return 0
  root_with_packages
  # shellcheck disable=SC2016
  inside 0 '
    apt-get update -qq
    get ./ckpt_*.deb
    if dpkg-query -W "libqt*"; then exit 1; fi
    ckpt edit run_a --strip-optimizer -o small/model
    ckpt check small
    get ./ckptscope_*.deb desktop-file-utils libglib2.0-bin man-db
    ckptscope /usr/share/ckptscope/samples/recommender/run_bad --page history --screenshot window.png
    [[ $(man ckpt) == *"warm-start audit"* ]]
    source /usr/share/bash-completion/completions/ckpt
    desktop-file-validate /usr/share/applications/ckptscope.desktop
    [[ $(gio info small/model.index) == *x-tensorflow-checkpoint* ]]
    grep -x "application/x-tensorflow-checkpoint=ckptscope.desktop;" /usr/share/applications/mimeinfo.cache'
  keep_picture debian
}

check_source() {
  fresh_root
  git clone --quiet --bare "$project" "$work/root/tmp/ckptscope.git"
  # Only the compiler's cache is kept between checks.
  mkdir -p "$cache/ccache-$suite" "$work/root/tmp/home/.cache"
  cp -a "$cache/ccache-$suite" "$work/root/tmp/home/.cache/ccache"
  local status=0
  inside 0 '
    apt-get update -qq
    get git
    git clone --quiet file:///tmp/ckptscope.git
    cd ckptscope
    packaging/dev.sh run
    cp build/release/screenshot.png /tmp/window.png
    packaging/dev.sh test' || status=$?
  cp -a --update "$work/root/tmp/home/.cache/ccache/." "$cache/ccache-$suite"
  ((status == 0)) || exit "$status"
  keep_picture source
}

if [[ ${1:-} != packages && ${1:-} != source ]]; then
  sed -n '2,6s/^# \?//p' "${BASH_SOURCE[0]}" >&2
  exit 2
fi
suites=("${@:2}")
((${#suites[@]} > 0)) || suites=(bookworm trixie)
mkdir -p "$cache"
for suite in "${suites[@]}"; do "check_$1"; done
echo "All passed. The pictures are in build/roots."
