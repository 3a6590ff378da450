#!/bin/sh
# The start of the packed form. Once unpacked, it uses only shell builtins.
hanzo_deno=
@FINDDENO@
hanzo_ready() {
  [ -O "$1" ] && [ -x "${hanzo_deno:-$1/@RUNTIME@/deno}" ] && [ -d "$1/@ASSETS@" ] && [ -f "$1/@APP@/main.js" ]
}

# Each part appears by one rename, so racing first runs see all of it or none.
hanzo_unpack() (
  PATH=$PATH:/usr/bin:/bin
  unset TAR_OPTIONS GZIP
  umask 077
  mkdir -p "$1" 2>/dev/null && [ -O "$1" ] && [ -w "$1" ] || exit 1
  draft=$(mktemp -d "$1/unpack.XXXXXX") || exit 1
  trap 'rm -rf "$draft"' EXIT
  trap 'exit 1' HUP INT TERM
  for part in @PARTS@; do
    name=${part%%:*} range=${part#*:}
    [ -d "$1/$name" ] && continue
    mkdir "$draft/$name" &&
      tail -c "+${range%:*}" "$0" 2>/dev/null | head -c "${range#*:}" | tar -xzof - -C "$draft/$name" || exit 1
    mv "$draft/$name" "$1/" 2>/dev/null
  done
  hanzo_ready "$1"
)

hanzo_cache=${HANZO_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}/hanzo}
# hanzo's own children start in other folders.
case $hanzo_cache in /*) ;; *) hanzo_cache=$PWD/$hanzo_cache ;; esac
if ! hanzo_ready "$hanzo_cache" && ! hanzo_unpack "$hanzo_cache" </dev/null; then
  hanzo_first=$hanzo_cache
  hanzo_cache=${TMPDIR:-/tmp}/hanzo-$(PATH=$PATH:/usr/bin:/bin; id -u)
  if [ -L "$hanzo_cache" ] || ! { hanzo_ready "$hanzo_cache" || hanzo_unpack "$hanzo_cache" </dev/null; }; then
    echo "error: hanzo could not unpack itself into $hanzo_first or $hanzo_cache." >&2
    echo "Set HANZO_CACHE_DIR to a folder of your own that has 250 MB free and allows programs to run." >&2
    exit 1
  fi
fi

# Variables that would change how Deno runs are put aside. Commands get them back.
set -f
for hanzo_name in $(export -p); do
  case $hanzo_name in
    DENO_CERT=* | NODE_EXTRA_CA_CERTS=*) continue ;;
    DENO_*=* | NODE_*=* | OTEL_DENO*=*) hanzo_name=${hanzo_name%%=*} ;;
    *) continue ;;
  esac
  case $hanzo_name in *[!A-Za-z0-9_]*) continue ;; esac
  eval "[ \"\${$hanzo_name+set}\" ] && export HANZO_USER_$hanzo_name=\"\$$hanzo_name\" && unset $hanzo_name"
done

# A read runs most of the little code that it loads, so it keeps a cache of its own with all of that compiled.
hanzo_name=all
[ "${1-} ${2-}" = "fs read" ] && hanzo_name=read && export DENO_V8_FLAGS=--no-lazy
export DENO_DIR="$hanzo_cache/code/@APP@/$hanzo_name" DENO_NO_UPDATE_CHECK=1 DENO_NO_PACKAGE_JSON=1
export DENO_TLS_CA_STORE="${HANZO_USER_DENO_TLS_CA_STORE:-system,mozilla}"
export HANZO_EXECUTABLE="$0"
export HANZO_OWN_VARIABLES="HANZO_EXECUTABLE DENO_V8_FLAGS DENO_DIR DENO_NO_UPDATE_CHECK DENO_NO_PACKAGE_JSON DENO_TLS_CA_STORE"
exec "${hanzo_deno:-$hanzo_cache/@RUNTIME@/deno}" run @FLAGS@ "$hanzo_cache/@APP@/main.js" "$@"
exit 1
