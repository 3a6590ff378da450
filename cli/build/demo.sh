#!/bin/sh
# Real work on this checkout, with a home of its own so that the demo leaves nothing behind.
set -eu
HANZO_HOME=$(mktemp -d)
export HANZO_HOME PATH="$PWD/dist:$PATH"
trap 'rm -rf "$HANZO_HOME"' EXIT

show() {
  printf '\n$ %s\n' "$1"
  sh -c "$1"
}

show 'hanzo fs read core/call/invoke.ts --offset 18 --limit 8 -n'
show "hanzo fs search 'export class \\w+Error' core"
show "hanzo dag -f - <<'END'
- echo counting lines
- parallel:
    - {id: core, run: cat core/*/*.ts | wc -l}
    - {id: tools, run: cat tools/*/*.ts | wc -l}
    - {id: version, tool: jq, input: {filter: .version, file: deno.json}}
- echo done
END"
show "hanzo mcp <<'END'
"'{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"demo","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read","arguments":{"path":"LICENSE","limit":3}}}
END'
