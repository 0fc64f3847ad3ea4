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

take() {
  sleep 1
  import -window root -strip "$root/docs/images/$1.png"
  kill "$window"
  wait "$window" || true
}

start transformer
take overview

start transformer --select encoder/layer_2/mlp/up/kernel/Adam_1 --tab 'Heat map'
take heat-map

start transformer
press ctrl+i Down
take findings

start transformer/model.ckpt-200 --with transformer/model.ckpt-300
take compare

start recommender/run_a --with recommender/run_b --select items/embedding --tab Rows
sleep 2
take embeddings

start convnet
press ctrl+f Tab Down alt+f
take export

start transformer --page history
take history

start transformer --page warm-start --with new_task
xdotool mousemove 679 640 click 1 sleep 1 mousemove 1279 799 # Accept the rename
take warm-start

start transformer --select pooler
press Delete
press ctrl+p && enter encoder
press F2 && enter backbone
press alt+e o Return
take editing
