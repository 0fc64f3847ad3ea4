#!/usr/bin/env bash
# check_clean_root.sh [MIRROR]: in a bare Debian 12, installs and runs each package that
# `dev.sh package` has built, and then follows the README from a clone of HEAD. Run it as root.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$project/packaging/dev.sh" install clean-root
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT

# inside ROOT SCRIPT: the mounts end with it.
inside() {
  unshare --mount --pid --fork --mount-proc=/proc --root="$work/$1" \
    /usr/bin/env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
    bash -euxc "$2"
}

debootstrap --variant=minbase bookworm "$work/packages" "$@" >/dev/null
cp -a "$work/packages" "$work/source"

cp "$project"/build/release/ckpt{,scope}_*.deb "$work/packages/tmp"
cp -r "$project/resources/samples/recommender/run_a" "$work/packages/tmp"
inside packages '
  install() { apt-get install -y -qq --no-install-recommends "$@" >/dev/null; }
  apt-get update -qq
  install /tmp/ckpt_*.deb
  if dpkg-query -W "libqt*"; then exit 1; fi
  ckpt edit /tmp/run_a --strip-optimizer -o /tmp/small/model
  ckpt check /tmp/small
  install /tmp/ckptscope_*.deb
  ckptscope /usr/share/ckptscope/samples/recommender/run_bad --page history --screenshot /tmp/window.png'
cp "$work/packages/tmp/window.png" "$project/build/release/installed.png"

git clone --quiet --bare "$project" "$work/source/tmp/ckptscope.git"
inside source '
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends git >/dev/null
  git clone --quiet file:///tmp/ckptscope.git /root/ckptscope
  cd /root/ckptscope
  packaging/dev.sh run
  packaging/dev.sh test'
echo "All passed. The installed window is pictured in build/release/installed.png"
