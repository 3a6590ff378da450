#!/usr/bin/env bash
# Shows that dist/hanzo needs nothing installed: a minimal Debian root, an ordinary user, no network.
# Run it as root, with debootstrap installed, through `make bare-debian`.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD/.build/debian

if [[ ! -e $root/.complete ]]; then
  rm -rf "$root"
  debootstrap --variant=minbase bookworm "$root" >/dev/null
  touch "$root/.complete"
fi
install -m 755 dist/hanzo "$root/usr/local/bin/hanzo"
install -m 755 tests/release/inside.sh "$root/inside.sh"
rm -rf "$root/home/user"
install -d -o 1000 -g 1000 "$root/home/user" "$root/home/user/work"

# Replaces itself with the command, which is then PID 1 in its own mount, PID and network namespaces.
enter='mount --bind "$0" "$0" && mount --rbind /dev "$0/dev" && mount -t proc proc "$0/proc" &&
  exec env -i HOME=/home/user PATH=/usr/local/bin:/usr/bin:/bin "$(command -v chroot)" --userspec=1000:1000 "$0" \
    env -C /home/user/work "$@"'
isolated=(unshare --mount --pid --net --fork --kill-child sh -c "$enter" "$root")

"${isolated[@]}" /inside.sh

work=$root/home/user/work
"${isolated[@]}" hanzo shell 'trap "echo forwarded > signal; exit 0" TERM; touch waiting; sleep 60 & wait' &
outer=$!
for _ in {1..300}; do [[ -e $work/waiting ]] && break || sleep 0.1; done
kill -TERM "$(pgrep -P "$outer")"
status=0
wait "$outer" || status=$?
[[ $status == 143 && $(cat "$work/signal") == forwarded ]] || { echo "FAIL: as PID 1, exit $status"; exit 1; }
echo "ok: as PID 1, SIGTERM reaches the command"
