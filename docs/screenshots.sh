#!/usr/bin/env bash
# Makes the pictures in docs/images again, from the samples and the release build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ ${1:-} != --on-own-display ]]; then
  "$root/packaging/dev.sh" install screenshots
  exec xvfb-run --auto-servernum --server-args='-screen 0 1280x800x24' "$0" --on-own-display
fi

# The tool bar shows this path, so it is always the same.
runs=/tmp/runs
mkdir "$runs"
window=
trap 'kill $window 2>/dev/null || true; rm -rf "$runs"' EXIT
cp -r "$root"/resources/samples/*/ "$runs"
cd "$runs"
export XDG_CONFIG_HOME=$runs/.config QT_QPA_PLATFORM=xcb

start() {
  rm -rf "$XDG_CONFIG_HOME"
  "$root/build/release/bin/ckptscope" --theme light "$@" &
  window=$!
  xdotool search --sync --onlyvisible --pid "$window" --name ' ckptscope' windowfocus --sync mousemove 1279 799
  sleep 1
}

press() { xdotool key --delay 500 "$@"; }

enter() { xdotool type "$1" && sleep 0.5 && press Return; }

click() { xdotool mousemove "$1" "$2" click 1 sleep 1 mousemove 1279 799; }

take() {
  sleep 1
  import -window root -strip "$root/docs/images/$1.png"
  kill "$window"
  wait "$window" || true
}

start transformer
take overview

start diverged/model.ckpt-300 --select side_features/kernel
press alt+2
take heat-map

start diverged/model.ckpt-300
press ctrl+i Down
take findings

start keyed/model.ckpt-3 --with keyed/model.ckpt-300 --select encoder/embedding
click 575 195
take compare

start saved_model
press ctrl+f Tab Down alt+f
take export

start transformer --page history
take history

start baseline --page warm-start --with target
take warm-start

start baseline --select side_features
press Delete
press ctrl+p && enter encoder
press F2 && enter text_tower
press alt+e o Return
take editing
