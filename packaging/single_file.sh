#!/bin/sh
# ckpt in one file. The rest of the file is an archive, which the first run unpacks into the cache.
set -eu

new=
trap 'rm -rf "$new"' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

unpack() {
  tail -n +"$(awk '/^exit # The archive/ { print NR + 1; exit }' "$0")" "$0" | tar -xzmof - -C "$new" || {
    echo "ckpt: cannot unpack $0 into $new: the file is cut short, or the disk is full" >&2
    exit 2
  }
}

# A program that cleans the disk may have taken some of the files.
is_whole() {
  set -- "$1"/*
  [ $# = @FILES@ ]
}

all=${CKPT_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}/ckptscope}/programs
own=$all/@BUILD@
if ! is_whole "$own" && (umask 077 && mkdir -p "$all") 2>/dev/null &&
  new=$(mktemp -d "$own.XXXXXX" 2>/dev/null); then
  unpack
  # Many jobs may start at once, and the first to finish wins. Links mend a folder that is in use.
  mv -T "$new" "$own" 2>/dev/null || cp -Rln "$new/." "$own" 2>/dev/null || true
  rm -rf "$new"
fi
if ! is_whole "$own" || [ ! -x "$own/loader" ]; then
  # The cache cannot be written, or does not let programs run. The copy goes when ckpt has ended.
  new=$(mktemp -d)
  unpack
  own=$new
  (
    trap '' HUP INT TERM
    while kill -0 $$; do sleep 1; done
    rm -rf "$new"
  ) </dev/null >/dev/null 2>&1 &
fi
# shellcheck disable=SC2016 # The loader expands it, so the path may hold a colon.
exec "$own/loader" --library-path '$ORIGIN' "$own/ckpt" "$@"
exit # The archive follows.
