#!/bin/sh
# ckpt in one file. The rest of the file is an archive, which the first run unpacks into the cache.
set -eu

unpack() {
  tail -n +"$(awk '/^exit # The archive/ { print NR + 1; exit }' "$0")" "$0" | tar -xzof - -C "$1" || {
    rm -rf "$1"
    echo "ckpt: cannot unpack $0 into $1: the file is cut short, or the disk is full" >&2
    exit 2
  }
}

all=${CKPT_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}/ckptscope}/programs
own=$all/@BUILD@
if [ ! -e "$own/ckpt" ] && mkdir -p "$all" 2>/dev/null && new=$(mktemp -d "$own.XXXXXX" 2>/dev/null); then
  unpack "$new"
  # Many jobs may start at once, and the first to finish wins.
  mv -T "$new" "$own" 2>/dev/null || rm -rf "$new"
fi
if [ -x "$own/loader" ]; then
  exec "$own/loader" --library-path "$own" "$own/ckpt" "$@"
fi

# The cache cannot be written, or does not let programs run.
own=$(mktemp -d)
trap 'rm -rf "$own"' EXIT
trap 'exit 130' INT TERM HUP
unpack "$own"
"$own/loader" --library-path "$own" "$own/ckpt" "$@"
exit # The archive follows.
