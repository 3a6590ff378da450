#!/bin/sh
# The start of the packed form. Once unpacked, it uses only shell builtins.
@ASSETS@
hanzo_deno=
@FINDDENO@

# A part's files all have the time of its .ok, so one that is newer has been written to since.
hanzo_whole() {
  hanzo_part=$1
  shift
  [ -f "$hanzo_part/.ok" ] || return 1
  for hanzo_name; do
    [ -s "$hanzo_part/$hanzo_name" ] && [ ! "$hanzo_part/$hanzo_name" -nt "$hanzo_part/.ok" ] || return 1
  done
}
hanzo_has_deno() {
  [ "$hanzo_deno" ] || { hanzo_whole "$1/@RUNTIME@" @RUNTIMEFILES@ && [ -x "$1/@RUNTIME@/deno" ]; }
}
# Checking every file here would slow each start. hanzo checks the others when something fails.
hanzo_has_app() {
  hanzo_whole "$1/@APP@" @APPFILES@
}
hanzo_ready() {
  [ -O "$1" ] && hanzo_has_deno "$1" && hanzo_has_app "$1"
}

# Each file appears by one rename, and .ok last, so racing first runs and a repair never show a part of one.
hanzo_unpack() (
  PATH=$PATH:/usr/bin:/bin
  unset TAR_OPTIONS GZIP
  umask 077
  mkdir -p "$1" 2>/dev/null && [ -O "$1" ] && [ -w "$1" ] || exit 1
  draft=$(mktemp -d "$1/unpack.XXXXXX" 2>/dev/null) || exit 1
  trap 'rm -rf "$draft"' EXIT
  trap 'exit 1' HUP INT TERM
  cache=$1
  bytes() { tail -c "+$1" "$0" 2>/dev/null | head -c "$2"; }
  extract() { mkdir -p "$draft/$1" "$cache/$1" && bytes "$2" "$3" | tar -xzof - -C "$draft/$1"; }
  place() { mv -f "$draft/$1"/* "$cache/$1/" && mv -f "$draft/$1/.ok" "$cache/$1/"; }
  # Deno is nearly all of the work, so its second half is a stream of its own, for a second core.
  extract_deno() {
    bytes @DENOHALFRANGE@ | gzip -d >"$draft/half" &
    extract @RUNTIME@ @RUNTIMERANGE@ && wait $! &&
      cat "$draft/half" >>"$draft/@RUNTIME@/deno" && touch -r "$draft/@RUNTIME@/.ok" "$draft/@RUNTIME@/deno"
  }
  hanzo_has_app "$1" || { extract @APP@ @APPRANGE@ && { hanzo_has_app "$1" || place @APP@; }; } &
  hanzo_has_deno "$1" || { extract_deno && { hanzo_has_deno "$1" || place @RUNTIME@; }; }
  wait
  hanzo_ready "$1"
)

hanzo_cache=${HANZO_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}/hanzo}
# hanzo's own children start in other folders.
case $hanzo_cache in /*) ;; *) hanzo_cache=$PWD/$hanzo_cache ;; esac
case $0 in /*) hanzo_self=$0 ;; *) hanzo_self=$PWD/$0 ;; esac
hanzo_unpacked=
if ! hanzo_ready "$hanzo_cache" && ! { hanzo_unpack "$hanzo_cache" </dev/null && hanzo_unpacked=1; }; then
  hanzo_first=$hanzo_cache
  hanzo_cache=${TMPDIR:-/tmp}/hanzo-$(PATH=$PATH:/usr/bin:/bin; id -u)
  if [ -L "$hanzo_cache" ] ||
    ! { hanzo_ready "$hanzo_cache" || { hanzo_unpack "$hanzo_cache" </dev/null && hanzo_unpacked=1; }; }; then
    echo "error: hanzo could not unpack itself into $hanzo_first or $hanzo_cache." >&2
    echo "Set HANZO_CACHE_DIR to a folder of your own that has 300 MB free and allows programs to run." >&2
    exit 1
  fi
fi

# Variables that would change how Deno runs are put aside. Commands get them back.
set -f
for hanzo_name in $(export -p); do
  case $hanzo_name in
    DENO_CERT=* | NODE_EXTRA_CA_CERTS=*) continue ;;
    DENO_*=* | NODE_*=* | OTEL_DENO*=*@MOREVARIABLES@) hanzo_name=${hanzo_name%%=*} ;;
    *) continue ;;
  esac
  case $hanzo_name in *[!A-Za-z0-9_]*) continue ;; esac
  eval "[ \"\${$hanzo_name+set}\" ] && export HANZO_USER_$hanzo_name=\"\$$hanzo_name\" && unset $hanzo_name"
done

# Deno reads ~/.npmrc, and does not start if a registry there is no URL. hanzo puts HOME back first thing.
if [ "${HOME+set}" ]; then export HANZO_USER_HOME="$HOME"; else unset HANZO_USER_HOME; fi
export HOME=/nonexistent/hanzo

# A read runs most of the little code that it loads, so it keeps a cache of its own with all of that compiled.
hanzo_name=all
[ "${1-} ${2-}" = "fs read" ] && hanzo_name=read && export DENO_V8_FLAGS=--no-lazy
export DENO_DIR="$hanzo_cache/code/@APP@/$hanzo_name" DENO_NO_UPDATE_CHECK=1 DENO_NO_PACKAGE_JSON=1
export DENO_TLS_CA_STORE="${HANZO_USER_DENO_TLS_CA_STORE:-system,mozilla}"
export HANZO_EXECUTABLE="$hanzo_self" HANZO_UNPACKED="$hanzo_unpacked"
export HANZO_OWN_VARIABLES="HANZO_EXECUTABLE HANZO_UNPACKED DENO_V8_FLAGS DENO_DIR DENO_NO_UPDATE_CHECK DENO_NO_PACKAGE_JSON DENO_TLS_CA_STORE"
exec @LOADER@"${hanzo_deno:-$hanzo_cache/@RUNTIME@/deno}" run @FLAGS@ "$hanzo_cache/@APP@/main.js" "$@"
exit 1
