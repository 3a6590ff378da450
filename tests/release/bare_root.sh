#!/usr/bin/env bash
# Shows that an executable needs nothing installed: a minimal root that is read-only, an ordinary user, no network.
# Run it through `make bare-debian`, `make bare-busybox` or `make bare-arm64`.
set -euo pipefail
cd "$(dirname "$0")/../.."
kind=$1
root=$PWD/.build/roots/$kind
emulator=

need() {
  [[ -e $1 ]] || { echo "$1 is missing. Install $2." >&2; exit 1; }
}

install_busybox() {
  need /bin/busybox busybox-static
  rm -rf "$root"
  mkdir -p "$root"/{dev,proc,tmp,usr/bin,usr/local/bin}
  ln -s usr/bin "$root/bin"
  cp /bin/busybox "$root/usr/bin/"
  for name in $(/bin/busybox --list); do [[ $name == busybox ]] || ln -s busybox "$root/usr/bin/$name"; done
}

case $kind in
  debian)
    executable=dist/hanzo
    if [[ ! -e $root/.complete ]]; then
      need /usr/sbin/debootstrap debootstrap
      rm -rf "$root"
      mkdir -p "$root"
      debootstrap --variant=minbase bookworm "$root" >/dev/null
      touch "$root/.complete"
    fi
    ;;
  busybox)
    executable=dist/hanzo-linux-x64-musl
    install_busybox
    ;;
  arm64)
    executable=dist/hanzo-linux-arm64
    emulator=/usr/bin/qemu-aarch64-static
    need $emulator qemu-user-static
    need /usr/aarch64-linux-gnu/lib/libgcc_s.so.1 "libc6-arm64-cross and libgcc-s1-arm64-cross"
    install_busybox
    mkdir "$root/lib"
    cp -L /usr/aarch64-linux-gnu/lib/{ld-linux-aarch64.so.1,lib{c,m}.so.6,lib{dl.so.2,pthread.so.0,rt.so.1,gcc_s.so.1}} "$root/lib/"
    ;;
esac
install -m 755 "$executable" "$root/usr/local/bin/hanzo"
install -m 755 tests/release/inside.sh "$root/inside.sh"
rm -rf "$root/home/user"
mkdir -p "$root/home/user/work"

# The command becomes PID 1 of its own namespaces. Since Linux 6.7, an emulator can be registered for those alone.
# shellcheck disable=SC2016
enter='set -e
  root=$1 emulator=$2
  shift 2
  mount --bind "$root" "$root"
  mount --bind "$root/home" "$root/home"
  mount -o remount,bind,ro "$root"
  mount -t tmpfs tmp "$root/tmp"
  mount --rbind /dev "$root/dev"
  mount -t proc proc "$root/proc"
  if [ "$emulator" ]; then
    mount -t binfmt_misc binfmt "$root/proc/sys/fs/binfmt_misc"
    printf "%s" ":arm64:M:16:\x02\x00\xb7\x00:\xfe\xff\xff\xff:$emulator:F" >"$root/proc/sys/fs/binfmt_misc/register"
  fi
  exec env -i HOME=/home/user PATH=/usr/local/bin:/usr/bin:/bin EMULATED="$emulator" \
    unshare --map-user=1000 --map-group=1000 --root="$root" --wd=/home/user/work "$@"'
isolated=(unshare --map-root-user --mount --pid --net --fork --kill-child sh -c "$enter" sh "$root" "$emulator")

"${isolated[@]}" /inside.sh

work=$root/home/user/work
"${isolated[@]}" hanzo shell 'trap "echo forwarded > signal; exit 0" TERM; touch waiting; sleep 600 & wait' 2>/dev/null &
outer=$!
for _ in {1..1200}; do [[ -e $work/waiting ]] && break; sleep 0.1; done
kill -TERM "$(pgrep -P "$outer")"
status=0
wait "$outer" || status=$?
[[ $status == 143 && $(cat "$work/signal") == forwarded ]] || { echo "FAIL: as PID 1, exit $status"; exit 1; }
echo "ok: as PID 1, SIGTERM reaches the command"
