#!/usr/bin/env bash
# `locate` tells the action what to cache. `install` builds hanzo, unless the cache had it, and puts it on PATH.
set -euo pipefail
[[ $RUNNER_OS != Windows ]] || { echo "::error::hanzo runs on Linux and macOS. On Windows, use WSL."; exit 1; }
source=$(cd "$(dirname "$0")/../../.." && pwd)
prefix=$RUNNER_TEMP/hanzo

case $1 in
  locate)
    # An action is downloaded without .git, so its files are hashed.
    hash=$(cd "$source" && find Makefile deno.json deno.lock cli core tools -type f | LC_ALL=C sort |
      git hash-object --stdin-paths | git hash-object --stdin)
    printf '%s\n' "source=$hash" "bin=$prefix/bin" "tasks=${HANZO_HOME:-$HOME/.hanzo}/cache" >>"$GITHUB_OUTPUT"
    ;;
  install)
    [[ -x $prefix/bin/hanzo ]] || make -C "$source" --no-print-directory install PREFIX="$prefix"
    "$prefix/bin/hanzo" --version
    echo "$prefix/bin" >>"$GITHUB_PATH"
    ;;
esac
