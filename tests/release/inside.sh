#!/bin/sh
# The checks that bare_root.sh runs inside the minimal root.
set -eu

# expect NAME TEXT COMMAND...: the command succeeds and prints the text.
expect() {
  name=$1 text=$2
  shift 2
  if "$@" >/tmp/output.$$ 2>&1 && grep -qF -- "$text" /tmp/output.$$; then echo "ok: $name"; else
    echo "FAIL: $name"
    cat /tmp/output.$$
    exit 1
  fi
}

expect "no Node, Deno, ripgrep or jq, and not root" bare \
  sh -c 'for it in node deno rg jq bwrap; do command -v $it && exit 1; done; [ "$(id -u)" != 0 ] && echo bare'
echo 'export function greet(name: string) { return name; }' >a.ts
expect "fs search" "greet" hanzo fs search 'gr..t'
expect "dag" "second" hanzo dag 'echo first' '{ echo second & echo third }'
echo 'tasks: { copy: { run: cp a.ts b.txt, inputs: [a.ts], outputs: [b.txt] } }' >hanzo.yaml
expect "run" "restored" sh -c 'hanzo run copy && rm b.txt && hanzo run copy && cmp a.ts b.txt'
expect "jq" 3 hanzo jq -n '[1, 2] | add'
expect "editor outline" "greet" hanzo editor outline a.ts
expect "editor find" "a.ts" hanzo editor find 'return $A' .
expect "commands see none of hanzo's libraries" "own" \
  hanzo shell '! env | grep ^LD_ && ! grep -q /.cache/hanzo/ /proc/self/maps && echo own'
hanzo memory store "tests run with pytest" >/dev/null
expect "memory" "pytest" hanzo memory recall "how to run tests"
if [ "$EMULATED" ]; then
  # QEMU passes on neither Landlock nor seccomp.
  expect "without a sandbox, a confined command is refused" "no sandbox works here" \
    sh -c '! hanzo sandbox --sandbox workspace-write -- true'
  export MCP_FLAGS="--sandbox danger-full-access"
else
  expect "the sandbox" "confined" hanzo sandbox --sandbox workspace-write -- \
    sh -c 'touch inside && ! touch ../outside 2>/dev/null && echo confined'
fi
cat >requests <<'END'
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"shell","arguments":{"command":"echo $((6 * 7))x"}}}
END
expect "mcp" "42x" sh -c '
  { cat requests; for _ in $(seq 120); do grep -qs "\"id\":2" replies || sleep 1; done; } |
    hanzo mcp ${MCP_FLAGS-} >replies
  cat replies'
